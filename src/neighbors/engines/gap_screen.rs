//! Screening across gaps, with one byte a cell.
//!
//! Its bounds are lower bounds only. The points that pass are measured during the scan, a panel at a time, and their
//! exact keys close the gate.

use std::ops::Range;

use super::byte_screen::scatter;
use super::gap_rounding::{GapRounded, GapRounding};
use super::ledger::Ledger;
use super::query_tiles::QueryTiles;
use super::scan::{Engine, Scan, scattered_blocks};
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::planner;
use crate::neighbors::points::Points;
use crate::neighbors::query::{Query, Searcher};
use crate::numeric::power_of_two;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, ByteLanes, GAP_GROUP, GAP_ROWS, GapGate, GapGroup, GapScan, Lanes, PANEL, gap_place};

/// Covers the float32 steps of the kernel's test, and the rounding of weights and costs in float64.
const TEST_ERROR: f64 = power_of_two(-19);

/// The queries that share one pass over a panel: as many as every level has registers for.
const QUERIES: usize = 4;

pub struct GapScreen {
    rounding: GapRounding,
    /// The groups of columns in a panel.
    groups: usize,
    panels: Vec<ByteLanes>,
    residuals: Vec<f32>,
    weights: Vec<f32>,
}

impl GapScreen {
    pub fn new(points: &Points, context: &Context) -> Result<Option<Self>> {
        let Some(rounding) = GapRounding::new(points)? else { return Ok(None) };
        let (groups, places) = (rounding.bytes() / GAP_GROUP, points.count().next_multiple_of(GAP_ROWS));
        let mut panels: Vec<ByteLanes> = memory::zeroed_grid(places / GAP_ROWS, groups)?;
        let (mut residuals, mut weights) = (memory::zeroed(places)?, memory::zeroed(places)?);
        let step = items_per_task(rounding.bytes() * 2).next_multiple_of(GAP_ROWS);
        let blocks = ranges(points.count(), step).zip(panels.chunks_mut(step / GAP_ROWS * groups));
        let floats = residuals.chunks_mut(step).zip(weights.chunks_mut(step));
        context.for_each(blocks.zip(floats), |((block, panels), (residuals, weights))| {
            let (mut coordinates, (mut vector, mut codes)) = (vec![0.0; points.width()], rounding.scratch());
            Backend::current().vectorize(
                #[inline(always)]
                || {
                    for (slot, point) in block.enumerate() {
                        points.coordinates(point, &mut coordinates);
                        let row = rounding.round(&coordinates, &mut vector, &mut codes);
                        (residuals[slot], weights[slot]) = (widened(row.residual.into()), row.weight);
                        let panel = &mut panels[slot / GAP_ROWS * groups..][..groups];
                        scatter::<GAP_GROUP>(&codes, 0, gap_place(slot % GAP_ROWS), panel);
                    }
                },
            );
            Ok(())
        })?;
        Ok(Some(Self { rounding, groups, panels, residuals, weights }))
    }

    fn gate(&self, query: &Query, own: &GapRounded) -> GapGate {
        let GapRounding { geometry, scale, weight_step, .. } = self.rounding;
        let slack = widened(own.residual.into());
        let reach = widened(geometry.root(query.proxy.gate(query.collector.limit()) * scale * weight_step));
        if reach.is_finite() { GapGate { reach, slack, weight: own.weight } } else { GapGate::OPEN }
    }
}

#[inline(always)]
fn widened(bound: f64) -> f32 {
    (bound * (1.0 + TEST_ERROR)) as f32
}

impl Engine for GapScreen {
    fn prepare(&self, searcher: &Searcher, queries: &[Query]) -> Result<Box<dyn Scan + '_>> {
        let mut tiles = QueryTiles::for_either_kernel(queries.len(), self.groups, QUERIES)?;
        let mut ledger = Ledger::allowing(planner::gap_allowance, searcher, queries)?;
        let mut rounded = memory::with_capacity(queries.len())?;
        let (mut vector, mut codes) = self.rounding.scratch();
        for (at, query) in queries.iter().enumerate() {
            let own = self.rounding.round(query.coordinates, &mut vector, &mut codes);
            tiles.set(at, self.rounding.groups(&codes));
            rounded.push(own);
            // A query without values ties with every point.
            if own.weight == 0.0 {
                ledger.give_up(at);
            }
        }
        let waiting = memory::zeroed(queries.len())?;
        let survivors = Survivors { waiting, panel: memory::zeroed(searcher.points.width())?, ledger };
        Ok(Box::new(Prepared { screen: self, tiles, rounded, survivors }))
    }
}

struct Prepared<'a> {
    screen: &'a GapScreen,
    tiles: QueryTiles<GapGroup>,
    rounded: Vec<GapRounded>,
    survivors: Survivors,
}

impl Scan for Prepared<'_> {
    fn scan(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        if planner::scans_singly(chosen.len()) {
            self.scan_in_tiles::<1>(searcher, queries, chosen, range)?;
        } else {
            self.scan_in_tiles::<QUERIES>(searcher, queries, chosen, range)?;
        }
        for &at in chosen {
            searcher.spend(PANEL)?;
            self.survivors.measure(searcher, at, &mut queries[at]);
        }
        Ok(())
    }

    fn settle(&self, _: &mut Searcher, position: usize, _: &mut Query) -> Result<bool> {
        self.survivors.ledger.any_open(&[position])
    }
}

impl Prepared<'_> {
    fn scan_in_tiles<const Q: usize>(
        &mut self,
        searcher: &mut Searcher,
        queries: &mut [Query],
        chosen: &[usize],
        range: Range<usize>,
    ) -> Result<()> {
        let Self { screen, tiles, rounded, survivors } = self;
        let (groups, tiles) = (screen.groups, tiles.select::<Q>(chosen)?);
        let gate_of = |at: usize, query: &Query, ledger: &Ledger| {
            if ledger.is_open(at) { screen.gate(query, &rounded[at]) } else { GapGate::SHUT }
        };
        let mut gates = vec![[GapGate::SHUT; Q]; chosen.len().div_ceil(Q)];
        for (gate, &at) in gates.as_flattened_mut().iter_mut().zip(chosen) {
            *gate = gate_of(at, &queries[at], &survivors.ledger);
        }
        for block in scattered_blocks(range, planner::byte_block_rows(screen.rounding.bytes(), GAP_ROWS), GAP_ROWS) {
            if !survivors.ledger.any_open(chosen)? {
                break;
            }
            let first = block.start / GAP_ROWS * GAP_ROWS;
            let kernel = GapScan {
                backend: searcher.backend,
                geometry: screen.rounding.geometry,
                number_groups: screen.rounding.number_groups,
                panels: &screen.panels[first / GAP_ROWS * groups..block.end.div_ceil(GAP_ROWS) * groups],
                residuals: &screen.residuals[first..],
                weights: &screen.weights[first..],
            };
            for ((members, columns), gates) in chosen.chunks(Q).zip(tiles.chunks_exact(groups)).zip(&mut gates) {
                if *gates == [GapGate::SHUT; Q] {
                    continue;
                }
                searcher.spend(block.len())?;
                // A shut gate lets nothing through, so a spare place never gets here.
                kernel.run(columns, gates, &mut |lane, slot, gate| {
                    let (at, point) = (members[lane], first + slot);
                    if block.contains(&point) && survivors.fills_panel(at, point) {
                        survivors.measure(searcher, at, &mut queries[at]);
                        *gate = gate_of(at, &queries[at], &survivors.ledger);
                    }
                });
            }
        }
        Ok(())
    }
}

/// The points that have passed a query's gate, until there are enough for the exact kernel.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Waiting {
    points: [u32; PANEL],
    count: usize,
}

struct Survivors {
    waiting: Vec<Waiting>,
    panel: Vec<Lanes>,
    ledger: Ledger,
}

impl Survivors {
    /// Adds a point to those of the query at `position`. If they fill a panel, they must be measured next.
    #[inline(always)]
    fn fills_panel(&mut self, position: usize, point: usize) -> bool {
        let waiting = &mut self.waiting[position];
        waiting.points[waiting.count] = point as u32;
        waiting.count += 1;
        waiting.count == PANEL
    }

    /// Offers the query its waiting points, with their exact keys.
    fn measure(&mut self, searcher: &Searcher, position: usize, query: &mut Query) {
        let Waiting { points, count } = &mut self.waiting[position];
        let points = &points[..std::mem::take(count)];
        if points.is_empty() {
            return;
        }
        let places = points.iter().map(|&point| point as usize);
        places.clone().for_each(|point| searcher.points.prefetch(point));
        let keys = query.gathered_keys((searcher.backend, searcher.points), places, &mut self.panel);
        for (&point, key) in points.iter().zip(keys) {
            if self.ledger.is_open(position) {
                self.ledger.offer(position, query, Candidate::exact(key, point));
            }
        }
    }
}
