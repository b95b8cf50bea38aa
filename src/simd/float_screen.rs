//! The float32 screening kernel: approximate scores, with the threshold test fused in.

use fearless_simd::prelude::*;

use super::bits::set_bits;
use super::geometry::Geometry;
use super::level::{Backend, with_simd};

/// The rows of a float32 panel.
pub const FLOAT_ROWS: usize = 64;
/// The queries that share one pass over a panel.
pub const FLOAT_QUERIES: usize = 6;

/// One column of a float32 panel.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct FloatLanes(pub [f32; FLOAT_ROWS]);

/// A panel has a column of starting scores, then the numeric columns, then one column for each of `mismatch_costs`.
/// Queries have the same columns but the first. A numeric column adds `query * row` to a Euclidean score, and
/// `max(query, row)` to a Manhattan one: one operation fewer than an absolute difference.
#[derive(Clone, Copy, Debug)]
pub struct FloatScan<'a> {
    pub backend: Backend,
    pub geometry: Geometry,
    pub mismatch_costs: &'a [f32],
}

impl FloatScan<'_> {
    /// Calls `hit(query, row, score)` for each score that is not above its query's gate. It returns the new gate.
    pub fn run(
        &self,
        queries: &[[f32; FLOAT_QUERIES]],
        gates: &mut [f32; FLOAT_QUERIES],
        panels: &[FloatLanes],
        hit: &mut dyn FnMut(usize, usize, f32) -> f32,
    ) {
        debug_assert!(panels.len().is_multiple_of(1 + queries.len()), "whole panels");
        let costs = self.mismatch_costs;
        with_simd!(self.backend, simd => match (self.geometry, lanes(simd)) {
            // 24 sums fit in the 32 registers of AVX-512, and 12 in the 16 of the others.
            (Geometry::Euclidean, 16) => scan::<_, true, 4>(simd, costs, queries, gates, panels, hit),
            (Geometry::Euclidean, _) => scan::<_, true, 2>(simd, costs, queries, gates, panels, hit),
            (Geometry::Manhattan, 16) => scan::<_, false, 4>(simd, costs, queries, gates, panels, hit),
            (Geometry::Manhattan, _) => scan::<_, false, 2>(simd, costs, queries, gates, panels, hit),
        });
    }
}

#[inline(always)]
fn lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

#[inline(always)]
fn load<S: Simd, const V: usize>(simd: S, column: &FloatLanes, first: usize) -> [S::f32s; V] {
    let mut vectors = [S::f32s::splat(simd, 0.0); V];
    for (vector, cells) in vectors.iter_mut().zip(column.0[first..][..V * lanes(simd)].chunks_exact(lanes(simd))) {
        *vector = S::f32s::from_slice(simd, cells);
    }
    vectors
}

#[inline(always)]
fn scan<S: Simd, const PRODUCT: bool, const V: usize>(
    simd: S,
    mismatch_costs: &[f32],
    queries: &[[f32; FLOAT_QUERIES]],
    gates: &mut [f32; FLOAT_QUERIES],
    panels: &[FloatLanes],
    hit: &mut dyn FnMut(usize, usize, f32) -> f32,
) {
    let (numbers, categories) = queries.split_at(queries.len() - mismatch_costs.len());
    for (index, panel) in panels.chunks_exact(1 + queries.len()).enumerate() {
        for first in (0..FLOAT_ROWS).step_by(V * lanes(simd)) {
            let mut scores = [load::<S, V>(simd, &panel[0], first); FLOAT_QUERIES];
            for (column, query) in panel[1..].iter().zip(numbers) {
                let rows = load::<S, V>(simd, column, first);
                for (scores, &value) in scores.iter_mut().zip(query) {
                    let value = S::f32s::splat(simd, value);
                    for (score, &rows) in scores.iter_mut().zip(&rows) {
                        *score = if PRODUCT { value.mul_add(rows, *score) } else { *score + value.max(rows) };
                    }
                }
            }
            for ((column, query), &cost) in panel[1 + numbers.len()..].iter().zip(categories).zip(mismatch_costs) {
                let rows = load::<S, V>(simd, column, first);
                for (scores, &code) in scores.iter_mut().zip(query) {
                    for (score, &rows) in scores.iter_mut().zip(&rows) {
                        *score = rows.simd_eq(code).select(*score, *score + cost);
                    }
                }
            }

            let mut passing = 0;
            for query in 0..FLOAT_QUERIES {
                let mut least = scores[query][0];
                for &score in &scores[query][1..] {
                    least = least.min(score);
                }
                passing |= least.simd_le(gates[query]).to_bitmask();
            }
            if passing != 0 {
                let mut cells = [[0.0; FLOAT_ROWS]; FLOAT_QUERIES];
                let mut masks = [0; FLOAT_QUERIES];
                for query in 0..FLOAT_QUERIES {
                    for (vector, score) in scores[query].iter().enumerate() {
                        let at = vector * lanes(simd);
                        score.store_slice(&mut cells[query][at..at + lanes(simd)]);
                        masks[query] |= score.simd_le(gates[query]).to_bitmask() << at;
                    }
                }
                report(&cells, masks, index * FLOAT_ROWS + first, gates, hit);
            }
        }
    }
}

#[inline(never)]
fn report(
    scores: &[[f32; FLOAT_ROWS]; FLOAT_QUERIES],
    masks: [u64; FLOAT_QUERIES],
    first_row: usize,
    gates: &mut [f32; FLOAT_QUERIES],
    hit: &mut dyn FnMut(usize, usize, f32) -> f32,
) {
    for (query, mask) in masks.into_iter().enumerate() {
        for lane in set_bits(mask) {
            if scores[query][lane] <= gates[query] {
                gates[query] = hit(query, first_row + lane, scores[query][lane]);
            }
        }
    }
}
