//! The gap screening kernel: exact integer sums over the bytes that two rows share, with the threshold test fused in.

use fearless_simd::prelude::*;

use super::bits::set_bits;
use super::byte_ops::{add_differences, total_differences};
use super::byte_screen::{ByteLanes, MOST_BYTE_COLUMNS};
use super::byte_squares::{LARGEST_SQUARED_BYTE, add_squares};
use super::geometry::Geometry;
use super::level::{Backend, with_simd};

/// The code of a gap, and of the columns that pad a group.
pub const GAP_CODE: u8 = 0;
/// The columns of a group: those that one lane of [`differences`] takes from a row.
pub const GAP_GROUP: usize = 8;
/// The rows of a panel.
pub const GAP_ROWS: usize = size_of::<ByteLanes>() / GAP_GROUP;

/// Where a row's columns start in each [`ByteLanes`]. Both geometries use the layout of [`differences`].
#[inline(always)]
pub fn gap_place(row: usize) -> usize {
    Geometry::Manhattan.place(row)
}

impl Geometry {
    /// The gap kernel counts any greater difference of two codes as this one.
    pub fn largest_difference(self) -> u8 {
        if self == Self::Euclidean { LARGEST_SQUARED_BYTE } else { u8::MAX }
    }
}

/// One group of a query's columns, a byte a column in each field.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct GapGroup {
    codes: u64,
    /// The codes, with 255 at a gap.
    ceilings: u64,
    /// 255, and 0 at a gap.
    present: u64,
    /// 0 at a gap, as are the costs.
    weights: u64,
    costs: u64,
}

impl GapGroup {
    /// `costs` are the differences that unequal categories stand for.
    pub fn new(codes: [u8; GAP_GROUP], weights: [u8; GAP_GROUP], costs: [u8; GAP_GROUP]) -> Self {
        let present = u64::from_le_bytes(codes.map(|code| if code == GAP_CODE { 0 } else { u8::MAX }));
        let [codes, weights, costs] = [codes, weights, costs].map(u64::from_le_bytes);
        Self { codes, ceilings: codes | !present, present, weights: weights & present, costs: costs & present }
    }
}

/// One query's test. With `shared` the weight of the columns that it shares with a row, and `root` the geometry's, the
/// row passes if `shared > 0` and `root(sum) <= reach * root(shared) + slack + residual`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GapGate {
    /// Finite.
    pub reach: f32,
    pub slack: f32,
    /// The root of the weight of the query's own columns.
    pub weight: f32,
}

impl GapGate {
    /// Every row passes, even one that shares nothing.
    pub const OPEN: Self = Self { reach: 0.0, slack: f32::INFINITY, weight: 0.0 };
    pub const SHUT: Self = Self { slack: f32::NEG_INFINITY, ..Self::OPEN };
}

/// Whole panels of rounded rows, with one of each float a row.
#[derive(Clone, Copy, Debug)]
pub struct GapScan<'a> {
    pub backend: Backend,
    pub geometry: Geometry,
    /// The groups of numbers, which come before those of categories.
    pub number_groups: usize,
    pub panels: &'a [ByteLanes],
    pub residuals: &'a [f32],
    /// The root of the weight of the row's own columns.
    pub weights: &'a [f32],
}

type Hit<'a> = &'a mut dyn FnMut(usize, usize, &mut GapGate);

impl GapScan<'_> {
    /// Calls `hit(query, row, gate)` for each row that passes.
    pub fn run<const Q: usize>(&self, queries: &[[GapGroup; Q]], gates: &mut [GapGate; Q], hit: Hit) {
        debug_assert!(self.panels.len().is_multiple_of(queries.len()), "whole panels");
        debug_assert!(queries.len() * GAP_GROUP <= MOST_BYTE_COLUMNS);
        match self.geometry {
            Geometry::Euclidean => with_simd!(self.backend, simd => self.scan::<_, true, Q>(simd, queries, gates, hit)),
            Geometry::Manhattan => {
                with_simd!(self.backend, simd => self.scan::<_, false, Q>(simd, queries, gates, hit))
            }
        }
    }

    #[inline(always)]
    fn scan<S: Simd, const SQUARES: bool, const Q: usize>(
        &self,
        simd: S,
        queries: &[[GapGroup; Q]],
        gates: &mut [GapGate; Q],
        hit: Hit,
    ) {
        let lanes = S::f32s::LEN;
        for (index, panel) in self.panels.chunks_exact(queries.len()).enumerate() {
            for vector in 0..GAP_ROWS / lanes {
                let (first, row) = (vector * lanes, index * GAP_ROWS + vector * lanes);
                let sums = self.sums::<S, SQUARES, Q>(simd, panel, first, queries);
                let residuals = S::f32s::from_slice(simd, &self.residuals[row..row + lanes]);
                let weights = S::f32s::from_slice(simd, &self.weights[row..row + lanes]);

                // Two rows share no more than either has. That rules out most rows, without a pass over the columns.
                let mut excesses = sums;
                for q in 0..Q {
                    excesses[q] = excess::<S, SQUARES>(sums[q], weights.min(gates[q].weight), residuals, &gates[q]);
                }
                let mut least = excesses[0];
                for q in 1..Q {
                    least = least.min(excesses[q]);
                }
                if !least.simd_le(0.0).any_true() {
                    continue;
                }

                let mut passed = [0; Q];
                for q in 0..Q {
                    if excesses[q].simd_le(0.0).any_true() {
                        let shared = shared_weights(simd, panel, first, queries, q);
                        let root = if SQUARES { shared.sqrt() } else { shared };
                        let is_near = excess::<S, SQUARES>(sums[q], root, residuals, &gates[q]).simd_le(0.0);
                        let is_open = gates[q].slack == GapGate::OPEN.slack;
                        passed[q] = if is_open { is_near } else { is_near & shared.simd_gt(0.0) }.to_bitmask();
                    }
                }
                if passed.iter().fold(0, |any, mask| any | mask) != 0 {
                    report(passed, row, gates, hit);
                }
            }
        }
    }

    /// For each query, the sums of one vector of rows over the columns that they share with it.
    #[inline(always)]
    fn sums<S: Simd, const SQUARES: bool, const Q: usize>(
        &self,
        simd: S,
        panel: &[ByteLanes],
        first: usize,
        queries: &[[GapGroup; Q]],
    ) -> [S::f32s; Q] {
        let numbers = self.number_groups.min(queries.len());
        let mut halves = [[S::u64s::splat(simd, 0); 2]; Q];
        for group in 0..numbers {
            let (rows, queries) = (load(simd, &panel[group], first), &queries[group]);
            for q in 0..Q {
                for odd in 0..2 {
                    halves[q][odd] = add_numbers::<S, SQUARES>(simd, halves[q][odd], rows[odd], &queries[q]);
                }
            }
        }
        for group in numbers..queries.len() {
            let (rows, queries) = (load(simd, &panel[group], first), &queries[group]);
            for q in 0..Q {
                for odd in 0..2 {
                    halves[q][odd] = add_categories::<S, SQUARES>(simd, halves[q][odd], rows[odd], &queries[q]);
                }
            }
        }
        let mut sums = [S::f32s::splat(simd, 0.0); Q];
        for q in 0..Q {
            sums[q] = interleave::<S, SQUARES>(halves[q]);
        }
        sums
    }
}

/// The even rows and the odd rows of one vector of sums.
#[inline(always)]
fn load<S: Simd>(simd: S, group: &ByteLanes, first: usize) -> [S::u8s; 2] {
    let even = S::u8s::from_slice(simd, &group.0[gap_place(first)..][..S::u8s::LEN]);
    [even, S::u8s::from_slice(simd, &group.0[gap_place(first + 1)..][..S::u8s::LEN])]
}

#[inline(always)]
fn repeat<S: Simd>(simd: S, bytes: u64) -> S::u8s {
    S::u64s::splat(simd, bytes).bitcast()
}

#[inline(always)]
fn differences<S: Simd>(simd: S, rows: S::u8s, query: u64) -> S::u64s {
    total_differences::<S>(add_differences(simd, None, S::u64s::splat(simd, 0), rows, query))
}

#[inline(always)]
fn add_numbers<S: Simd, const SQUARES: bool>(simd: S, sums: S::u64s, rows: S::u8s, query: &GapGroup) -> S::u64s {
    let (gaps, codes) = (rows.simd_eq(GAP_CODE), repeat(simd, query.codes));
    if SQUARES {
        // A gap spans all codes, so nothing lies above or below it.
        let above = rows.saturating_sub(repeat(simd, query.ceilings));
        let below = codes.saturating_sub(rows | gaps.to_vector().bitcast::<S::u8s>());
        add_squares(simd, sums.bitcast(), (above | below).min(LARGEST_SQUARED_BYTE)).bitcast()
    } else {
        // At a gap on either side, the row takes the query's code.
        sums + differences(simd, gaps.select(codes, rows & repeat(simd, query.present)), query.codes)
    }
}

#[inline(always)]
fn add_categories<S: Simd, const SQUARES: bool>(simd: S, sums: S::u64s, rows: S::u8s, query: &GapGroup) -> S::u64s {
    let is_free = rows.simd_eq(GAP_CODE) | rows.simd_eq(repeat(simd, query.codes));
    let costs = is_free.select(S::u8s::splat(simd, 0), repeat(simd, query.costs));
    if SQUARES { add_squares(simd, sums.bitcast(), costs).bitcast() } else { sums + differences(simd, costs, 0) }
}

/// The sums of even and odd rows, in the order of the rows. Squares are summed in both halves of a 64-bit lane.
#[inline(always)]
fn interleave<S: Simd, const SQUARES: bool>([even, odd]: [S::u64s; 2]) -> S::f32s {
    const LOW: u64 = u32::MAX as u64;
    let sums = if SQUARES { (even + (even >> 32)) & LOW | (odd + (odd << 32)) & !LOW } else { even | odd << 32 };
    sums.bitcast::<S::i32s>().to_float()
}

#[inline(always)]
fn shared_weights<S: Simd, const Q: usize>(
    simd: S,
    panel: &[ByteLanes],
    first: usize,
    queries: &[[GapGroup; Q]],
    q: usize,
) -> S::f32s {
    let mut halves = [S::u64s::splat(simd, 0); 2];
    for group in 0..queries.len() {
        let (rows, weights) = (load(simd, &panel[group], first), repeat(simd, queries[group][q].weights));
        for odd in 0..2 {
            halves[odd] += differences(simd, rows[odd].simd_eq(GAP_CODE).select(S::u8s::splat(simd, 0), weights), 0);
        }
    }
    interleave::<S, false>(halves)
}

/// How far each sum is above what the gate allows for these roots of the shared weight.
#[inline(always)]
fn excess<S: Simd, const SQUARES: bool>(sums: S::f32s, roots: S::f32s, residuals: S::f32s, gate: &GapGate) -> S::f32s {
    let farthest = roots.mul_add(gate.reach, residuals + gate.slack);
    // The square keeps the sign of a shut gate.
    sums - if SQUARES { farthest * farthest.abs() } else { farthest }
}

#[inline(never)]
fn report<const Q: usize>(passed: [u64; Q], first_row: usize, gates: &mut [GapGate; Q], hit: Hit) {
    for q in 0..Q {
        set_bits(passed[q]).for_each(|lane| hit(q, first_row + lane, &mut gates[q]));
    }
}
