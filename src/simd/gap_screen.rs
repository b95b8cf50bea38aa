//! The gap screening kernel: exact integer sums over the bytes that two rows share, with the threshold test fused in.

use fearless_simd::prelude::*;

use super::bits::set_bits;
use super::byte_ops::differences;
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
/// row passes if `root(sum) <= reach * root(shared) + slack + residual`. One that shares nothing passes only an infinite
/// reach.
#[derive(Clone, Copy, Debug)]
pub struct GapGate {
    pub reach: f32,
    pub slack: f32,
    /// The root of the weight of the query's own columns.
    pub weight: f32,
    pub is_open: bool,
}

impl GapGate {
    pub const SHUT: Self = Self { reach: 0.0, slack: 0.0, weight: 0.0, is_open: false };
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
        let (residuals, weights) = (self.residuals.as_chunks::<GAP_ROWS>().0, self.weights.as_chunks::<GAP_ROWS>().0);
        let panels = self.panels.chunks_exact(queries.len()).zip(residuals).zip(weights);
        for (index, ((panel, residuals), weights)) in panels.enumerate() {
            for first in (0..GAP_ROWS).step_by(lanes) {
                let sums = self.sums::<S, SQUARES, Q>(simd, panel, first, queries);
                let residuals = S::f32s::from_slice(simd, &residuals[first..][..lanes]);
                let weights = S::f32s::from_slice(simd, &weights[first..][..lanes]);

                // Two rows share no more than either has. That rules out most rows, without a pass over the columns.
                let mut likely = 0u32;
                for q in 0..Q {
                    let passed = test::<S, SQUARES>(sums[q], weights.min(gates[q].weight), residuals, &gates[q]);
                    likely |= u32::from(gates[q].is_open & (passed != 0)) << q;
                }
                if likely == 0 {
                    continue;
                }
                let mut cells = [[0.0; GAP_ROWS]; Q];
                for q in 0..Q {
                    sums[q].store_slice(&mut cells[q][..lanes]);
                }
                for q in set_bits(likely.into()) {
                    let shared = shared_weights(simd, panel, first, queries, q);
                    let (sums, gate) = (S::f32s::from_slice(simd, &cells[q][..lanes]), &mut gates[q]);
                    let mut passed =
                        test::<S, SQUARES>(sums, if SQUARES { shared.sqrt() } else { shared }, residuals, gate);
                    if gate.reach.is_finite() {
                        passed &= shared.simd_gt(0.0).to_bitmask();
                    }
                    for lane in set_bits(passed) {
                        hit(q, index * GAP_ROWS + first + lane, gate);
                    }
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
        let (numbers, categories) = panel.split_at(self.number_groups);
        let mut halves = [[S::u64s::splat(simd, 0); 2]; Q];
        for (group, queries) in numbers.iter().zip(queries) {
            let rows = load(simd, group, first);
            for q in 0..Q {
                for odd in 0..2 {
                    halves[q][odd] = add_numbers::<S, SQUARES>(simd, halves[q][odd], rows[odd], &queries[q]);
                }
            }
        }
        for (group, queries) in categories.iter().zip(&queries[numbers.len()..]) {
            let rows = load(simd, group, first);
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
    for (group, queries) in panel.iter().zip(queries) {
        let (rows, weights) = (load(simd, group, first), repeat(simd, queries[q].weights));
        for odd in 0..2 {
            halves[odd] += differences(simd, rows[odd].simd_eq(GAP_CODE).select(S::u8s::splat(simd, 0), weights), 0);
        }
    }
    interleave::<S, false>(halves)
}

/// The rows that pass. An infinite reach times a weight of 0 is not a number, which passes too.
#[inline(always)]
fn test<S: Simd, const SQUARES: bool>(sums: S::f32s, weights: S::f32s, residuals: S::f32s, gate: &GapGate) -> u64 {
    let farthest = weights.mul_add(gate.reach, residuals + gate.slack);
    (!sums.simd_gt(if SQUARES { farthest * farthest } else { farthest })).to_bitmask()
}
