//! Screening with one byte a cell, kept beside the rows.

use super::Ledger;
use super::rounding::{Rounded, Rounding};
use crate::error::Result;
use crate::neighbors::collector::Candidate;
use crate::neighbors::points::{Points, scattered_blocks};
use crate::neighbors::query::{Query, Searcher};
use crate::numeric::power_of_two;
use crate::runtime::{Context, items_per_task, memory, ranges};
use crate::simd::{Backend, ByteGate, ByteLanes, ByteScan, Gaps, Geometry, Level};

/// Covers the float32 steps of the kernel's test, relative to the magnitudes in it.
const TEST_ERROR: f64 = power_of_two(-19);

/// The queries that share one pass over a panel.
const QUERIES: usize = 6;

pub struct ByteScreen {
    rounding: Rounding,
    /// The groups of columns in a panel.
    groups: usize,
    panels: Vec<ByteLanes>,
    bases: Vec<f32>,
    steps: Vec<f32>,
    residuals: Vec<f32>,
    squares: Vec<u32>,
}

impl ByteScreen {
    pub fn new(points: &Points, context: &Context) -> Result<Option<Self>> {
        let Some(rounding) = Rounding::new(points) else { return Ok(None) };
        let geometry = rounding.geometry;
        let (groups, panel_rows) = (rounding.columns.div_ceil(geometry.group_columns()), geometry.panel_rows());
        let places = points.count().next_multiple_of(panel_rows);
        let mut panels: Vec<ByteLanes> = memory::zeroed_grid(places / panel_rows, groups)?;
        let mut all = memory::filled(Rounded::default(), places)?;
        let step = items_per_task(rounding.columns * 2).next_multiple_of(panel_rows);
        let blocks =
            ranges(points.count(), step).zip(panels.chunks_mut(step / panel_rows * groups)).zip(all.chunks_mut(step));
        context.for_each(blocks, |((block, panels), all)| {
            let (mut coordinates, mut vector) = (vec![0.0; points.width()], vec![0.0; rounding.padded_columns()]);
            let mut codes = vec![0; vector.len()];
            Backend::current().vectorize(
                #[inline(always)]
                || {
                    for (slot, point) in block.enumerate() {
                        points.coordinates(point, &mut coordinates);
                        all[slot] = rounding.round(&coordinates, 127.0, &mut vector, &mut codes);
                        let (panel, place) =
                            (&mut panels[slot / panel_rows * groups..][..groups], geometry.place(slot % panel_rows));
                        match geometry {
                            // The kernel multiplies unsigned bytes by signed ones, so 128 is added to each.
                            Geometry::Euclidean => scatter::<4>(&codes, 0x80, place, panel),
                            Geometry::Manhattan => scatter::<8>(&codes, 0, place, panel),
                        }
                    }
                },
            );
            Ok(())
        })?;
        let base = |row: &Rounded| {
            let residual = f64::from(row.residual);
            (Rounded::size(row.step, row.squares) * (1.0 - TEST_ERROR) - residual * residual * (1.0 + TEST_ERROR))
                as f32
        };
        Ok(Some(Self {
            bases: memory::collect(all.iter().map(base))?,
            steps: memory::collect(all.iter().map(|row| row.step))?,
            // A positive residual keeps an infinite gate from making NaN.
            residuals: memory::collect(all.iter().map(|row| row.residual.max(f32::MIN_POSITIVE)))?,
            squares: memory::collect(all.iter().map(|row| row.squares))?,
            rounding,
            groups,
            panels,
        }))
    }

    /// In narrow rows the test outweighs the sums, but float32 must first round the rows, which only many queries repay.
    pub fn beats_floats(&self, backend: Backend, queries: usize) -> bool {
        backend.level > Level::Portable && (self.rounding.columns >= 24 || queries < 512)
    }

    /// Leaves bounded candidates in the collectors of the queries that the ledger keeps open.
    pub fn scan(&self, searcher: &Searcher, ledger: &mut Ledger) -> Result<()> {
        if ledger.queries.len() <= 2 {
            self.scan_in_tiles::<1>(searcher, ledger)
        } else {
            self.scan_in_tiles::<QUERIES>(searcher, ledger)
        }
    }

    fn scan_in_tiles<const Q: usize>(&self, searcher: &Searcher, ledger: &mut Ledger) -> Result<()> {
        let (backend, geometry, count) = (searcher.backend, self.rounding.geometry, ledger.queries.len());
        let mut tiles = memory::zeroed_grid::<[u64; Q]>(count.div_ceil(Q), self.groups)?;
        let mut gates = vec![[ByteGate::SHUT; Q]; count.div_ceil(Q)];
        let mut rounded = Vec::with_capacity(count);
        let (mut vector, mut codes) =
            (vec![0.0; self.rounding.padded_columns()], vec![0; self.rounding.padded_columns()]);
        for at in 0..count {
            let query = &ledger.queries[at];
            let own = backend.vectorize(
                #[inline(always)]
                || self.rounding.round(query.coordinates, backend.largest_query_code(), &mut vector, &mut codes),
            );
            rounded.push(own);
            for (group, bytes) in tiles[at / Q * self.groups..][..self.groups]
                .iter_mut()
                .zip(codes.chunks_exact(geometry.group_columns()))
            {
                group[at % Q] = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            }
            if query.gaps == Gaps::Absent && (own.residual + own.step).is_finite() && query.proxy.gate(0.0).is_finite()
            {
                gates[at / Q][at % Q] = self.gate(query, &own);
            } else {
                ledger.give_up(at);
            }
        }

        let (points, panel_rows) = (searcher.points.count(), geometry.panel_rows());
        // A block's panels stay in cache while every query passes over them.
        let block_rows = ((1 << 17) / self.rounding.columns).clamp(panel_rows, 1024) / panel_rows * panel_rows;
        for block in scattered_blocks(points, block_rows) {
            searcher.context.check()?;
            if !ledger.any_open()? {
                break;
            }
            let kernel = ByteScan {
                backend,
                geometry,
                panels: &self.panels
                    [block.start / panel_rows * self.groups..block.end.div_ceil(panel_rows) * self.groups],
                bases: &self.bases[block.start..],
                steps: &self.steps[block.start..],
                residuals: &self.residuals[block.start..],
            };
            for (tile, (groups, gates)) in tiles.chunks_exact(self.groups).zip(&mut gates).enumerate() {
                if gates.iter().all(|gate| gate.limit.is_nan()) {
                    continue;
                }
                kernel.run(groups, gates, &mut |lane, slot, sum, gate| {
                    let (at, point) = (tile * Q + lane, block.start + slot);
                    if point < points && ledger.is_open(at) {
                        let limit = ledger.queries[at].collector.limit();
                        ledger.offer(at, self.candidate(&ledger.queries[at], &rounded[at], point, sum));
                        if !ledger.is_open(at) {
                            *gate = ByteGate::SHUT;
                        } else if ledger.queries[at].collector.limit() < limit {
                            *gate = self.gate(&ledger.queries[at], &rounded[at]);
                        }
                    }
                });
            }
        }
        Ok(())
    }

    /// A row passes if the rounded vectors are within `reach` of each other, plus its own residual.
    #[inline(always)]
    fn gate(&self, query: &Query, own: &Rounded) -> ByteGate {
        let geometry = self.rounding.geometry;
        let reach =
            geometry.root(query.proxy.gate(query.collector.limit()) * self.rounding.scale) + f64::from(own.residual);
        match geometry {
            Geometry::Manhattan => ByteGate { limit: (reach * (1.0 + TEST_ERROR) + 0.01) as f32, ..ByteGate::SHUT },
            Geometry::Euclidean => ByteGate {
                start: -128 * own.sum,
                sum_factor: -2.0 * own.step,
                residual_factor: (-2.0 * reach) as f32,
                limit: (reach * reach * (1.0 + TEST_ERROR) - Rounded::size(own.step, own.squares) * (1.0 - TEST_ERROR))
                    as f32,
            },
        }
    }

    #[inline(always)]
    fn candidate(&self, query: &Query, own: &Rounded, point: usize, sum: i32) -> Candidate {
        let (geometry, step) = (self.rounding.geometry, self.steps[point]);
        let (apart, clipped) = match geometry {
            Geometry::Manhattan => (f64::from(sum), f64::from(own.step) + f64::from(step)),
            Geometry::Euclidean => {
                let sizes = Rounded::size(own.step, own.squares) + Rounded::size(step, self.squares[point]);
                ((sizes - 2.0 * f64::from(own.step) * f64::from(step) * f64::from(sum)).max(0.0).sqrt(), 0.0)
            }
        };
        let residuals = f64::from(own.residual) + f64::from(self.residuals[point]);
        let sum_of_terms = |distance: f64| geometry.power(distance.max(0.0)) / self.rounding.scale;
        Candidate {
            least: query.proxy.least_key(sum_of_terms(apart - residuals)),
            greatest: query.proxy.greatest_key(sum_of_terms(apart + residuals + clipped)),
            point: point as u32,
        }
    }
}

#[inline(always)]
fn scatter<const COLUMNS: usize>(codes: &[u8], flip: u8, place: usize, panel: &mut [ByteLanes]) {
    for (group, codes) in panel.iter_mut().zip(codes.as_chunks::<COLUMNS>().0) {
        group.0[place..place + COLUMNS].copy_from_slice(&codes.map(|code| code ^ flip));
    }
}
