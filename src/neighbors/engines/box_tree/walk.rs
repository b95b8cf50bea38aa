//! The state of one batch of queries in a box tree.

use super::basis::Basis;
use super::lattice::{Fidelity, Placement};
use super::long_categories::QueryCodes;
use super::tree::BoxTree;
use super::word_rows::WordRows;
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::engines::screening::can_be_bounded;
use crate::neighbors::query::{Query, Searcher};
use crate::neighbors::{costs, planner};
use crate::runtime::memory;
use crate::simd::words::{Block, OPEN_GATE, VECTOR_WORDS, WordLanes, own_part, padding};
use crate::simd::{Geometry, with_simd};

/// The stages that a point must pass, as places among a query's gates: two heads, the whole lattice row, and the boxes.
pub const SHORT: usize = 0;
pub const LONG: usize = 1;
pub const WHOLE: usize = 2;
pub const BOXED: usize = 3;

/// The gates of a query that the tree has given up.
pub const SHUT: [i32; 4] = [-1; 4];
/// Those of one whose mates are nearer than any other point can be.
const SATISFIED: [i32; 4] = [-2; 4];

/// What the walk reads of a query at every step: two cache lines.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Scout {
    /// As the kernel takes it.
    pub short: WordLanes,
    pub boxed: Block,
    /// No point is a neighbour whose sum of terms, at any stage, is above that stage's gate.
    pub gates: [i32; 4],
    /// Its own part in the sums of each stage that has one.
    pub own_parts: [i32; 3],
    /// What its survivors may yet cost.
    pub allowance: f32,
    /// The panels of its own leaf that it took first.
    pub first_panels: u16,
}

impl Scout {
    #[inline(always)]
    pub fn spend(&mut self, cost: f32) {
        self.allowance -= cost;
        if self.allowance < 0.0 {
            self.gates = SHUT;
        }
    }
}

/// What it reads only where points are offered.
pub struct Progress<'a> {
    pub placement: Placement,
    pub codes: QueryCodes<'a>,
    /// The survivors that have no upper bound, and wait to be measured together.
    pub unmeasured: Vec<Candidate>,
    /// With this many candidates held, their bounds are too wide to be worth keeping.
    pub crowd: usize,
}

/// A row of the current leaf that a query has not ruled out, and their latest sum of terms.
#[derive(Clone, Copy, Default)]
pub struct Survivor {
    pub query: u32,
    pub slot: u32,
    pub sum: i32,
}

pub struct Walk<'a, 's, 'q, const EUCLIDEAN: bool> {
    pub tree: &'a BoxTree,
    pub searcher: &'a mut Searcher<'s>,
    pub queries: &'a mut [Query<'q>],
    pub scouts: Vec<Scout>,
    pub progress: Vec<Progress<'a>>,
    pub long_heads: WordRows,
    pub rows: WordRows,
    /// A stack of packets: the queries that may have a neighbour in a node, each with its sum of terms to the box.
    pub packets: Vec<(u32, i32)>,
    /// Scratch space for one leaf.
    pub visits: Vec<u32>,
    pub masks: Vec<(u32, u16)>,
    pub survivors: Vec<Survivor>,
}

impl<'a, 's, 'q, const EUCLIDEAN: bool> Walk<'a, 's, 'q, EUCLIDEAN> {
    pub const GEOMETRY: Geometry = if EUCLIDEAN { Geometry::Euclidean } else { Geometry::Manhattan };

    pub fn new(
        tree: &'a BoxTree,
        searcher: &'a mut Searcher<'s>,
        queries: &'a mut [Query<'q>],
        allowance: f64,
    ) -> Result<Self> {
        let (Basis { shape, lattice, boxed, short, long }, count) = (&*tree.basis, queries.len());
        let mut rows = WordRows::zeroed(count, shape.columns.next_multiple_of(VECTOR_WORDS))?;
        let mut long_heads = WordRows::zeroed(count, shape.heads.long)?;
        let (mut scouts, mut progress) = (memory::zeroed::<Scout>(count)?, memory::with_capacity(count)?);
        let mut rounder = lattice.rounder();
        searcher.charge(
            count as f64 * (costs::BOX_QUERY + costs::of_words(searcher.backend, shape.columns, shape.heads.total())),
        )?;
        with_simd!(searcher.backend, simd => {
            for (at, query) in queries.iter().enumerate() {
                let placed = rounder.round(simd, query.coordinates, rows.row_mut(at)).filter(|_| can_be_bounded(query));
                scouts[at].gates = if placed.is_some() { [OPEN_GATE; 4] } else { SHUT };
                scouts[at].allowance = allowance as f32;
                let placement = placed.unwrap_or(Placement { residual: f64::INFINITY, fidelity: Fidelity::Clipped });
                let codes = tree.long_categories.codes_of(query.coordinates, query.wanted.k());
                let crowd = planner::crowd(query.wanted.k(), 0);
                progress.push(Progress { placement, codes, unmeasured: Vec::new(), crowd });
            }
            boxed.project(simd, &rows, count, #[inline(always)] |at, head| {
                scouts[at].boxed[..head.len()].copy_from_slice(head);
            });
            short.project(simd, &rows, count, #[inline(always)] |at, head| {
                let factor = if EUCLIDEAN { -2 } else { 1 };
                scouts[at].short.iter_mut().zip(head).for_each(|(out, word)| *out = word * factor);
                scouts[at].own_parts[SHORT] = own_part(Self::GEOMETRY, head);
            });
            if let Some(long) = long {
                long.project(simd, &rows, count, #[inline(always)] |at, head| {
                    long_heads.row_mut(at).copy_from_slice(head);
                    scouts[at].own_parts[LONG] = own_part(Self::GEOMETRY, head);
                });
            }
            for (at, scout) in scouts.iter_mut().enumerate() {
                let (words, rest) = rows.row_mut(at).split_at_mut(shape.columns);
                scout.own_parts[WHOLE] = own_part(Self::GEOMETRY, words);
                rest.fill(padding(Self::GEOMETRY));
            }
        });
        let (packets, visits, masks, survivors) = Default::default();
        Ok(Self { tree, searcher, queries, scouts, progress, long_heads, rows, packets, visits, masks, survivors })
    }

    pub fn is_open(&self, at: u32) -> bool {
        self.scouts[at as usize].gates != SHUT
    }

    /// Lowers a query's gates to its collector's limit.
    #[inline(always)]
    pub fn tighten(&mut self, at: usize) {
        let (Basis { lattice, boxed, short, long, .. }, query) = (&*self.tree.basis, &self.queries[at]);
        let Progress { placement, codes, .. } = &self.progress[at];
        let sum = query.proxy.gate(query.collector.limit()) - codes.least_mismatch;
        if sum < 0.0 && self.is_open(at as u32) {
            self.scouts[at].gates = SATISFIED;
            return;
        }
        let reach = Self::GEOMETRY.root(sum.max(0.0) * lattice.scale) + (placement.residual + self.tree.residual);
        let [boxed, short, long] =
            [boxed, short, long.as_ref().unwrap_or(short)].map(|head| head.reach_of_heads(reach));
        for (gate, reach) in self.scouts[at].gates.iter_mut().zip([short, long, reach, boxed]) {
            // Sums of words are whole numbers, so a gate is rounded down.
            *gate = Self::GEOMETRY.power(reach).min(f64::from(*gate)) as i32;
        }
    }
}
