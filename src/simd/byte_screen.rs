//! The byte screening kernel: exact integer sums over rounded rows, with the threshold test fused in.

use fearless_simd::prelude::*;

use super::bits::set_bits;
use super::byte_ops::{add_differences, add_products, shifts_rows, total_differences};
use super::dot_products::DotProducts;
use super::geometry::Geometry;
use super::level::{Backend, Level, with_simd};

/// With no more columns than this, no sum can overflow 31 bits.
pub const MOST_BYTE_COLUMNS: usize = 1 << 15;

const MOST_ROWS: usize = 64;

/// A few columns of all the rows of a panel.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct ByteLanes(pub [u8; 256]);

/// How a geometry lays its bytes out.
impl Geometry {
    /// The columns that one instruction takes from a row.
    pub fn group_columns(self) -> usize {
        if self == Self::Euclidean { 4 } else { 8 }
    }

    pub fn panel_rows(self) -> usize {
        size_of::<ByteLanes>() / self.group_columns()
    }

    /// Where a row's columns start in each [`ByteLanes`].
    #[inline(always)]
    pub fn place(self, row: usize) -> usize {
        match self {
            Self::Euclidean => 4 * row,
            // Even and odd rows go to separate vectors, whose 64-bit sums then interleave as 32-bit ones.
            Self::Manhattan => row / 16 * 128 + row % 2 * 64 + row % 16 / 2 * 8,
        }
    }
}

impl Backend {
    /// The largest magnitude of a query's byte in the Euclidean kernel.
    pub fn largest_query_code(self) -> f32 {
        match self.level {
            Level::DotProd | Level::AvxVnni | Level::Avx512 => 127.0,
            // These add pairs of products in 16 bits.
            Level::Portable | Level::Avx2 => 63.0,
        }
    }
}

/// One query's test. A row passes if `base + residual_factor * residual + sum_factor * (step * sum) <= limit`;
/// in the Manhattan geometry, where `sum_factor` weighs the base instead, if `sum - residual + sum_factor * base <= limit`.
#[derive(Clone, Copy, Debug)]
pub struct ByteGate {
    /// The sum before any column is added.
    pub start: i32,
    pub sum_factor: f32,
    pub residual_factor: f32,
    pub limit: f32,
}

impl ByteGate {
    pub const SHUT: Self = Self { start: 0, sum_factor: 0.0, residual_factor: 0.0, limit: f32::NAN };
}

/// Whole panels of rounded rows, with one of each float a row.
#[derive(Clone, Copy, Debug)]
pub struct ByteScan<'a> {
    pub backend: Backend,
    pub geometry: Geometry,
    pub panels: &'a [ByteLanes],
    pub bases: &'a [f32],
    pub steps: &'a [f32],
    pub residuals: &'a [f32],
}

type Hit<'a> = &'a mut dyn FnMut(usize, usize, i32, &mut ByteGate);

impl ByteScan<'_> {
    /// Calls `hit(query, row, sum, gate)` for each row that passes. `queries` holds the bytes of each group of columns.
    pub fn run<const Q: usize>(&self, queries: &[[u64; Q]], gates: &mut [ByteGate; Q], hit: Hit) {
        debug_assert!(self.panels.len().is_multiple_of(queries.len()), "whole panels");
        debug_assert!(queries.len() * self.geometry.group_columns() <= MOST_BYTE_COLUMNS);
        match self.backend.dot_products {
            Some(dot) => dot.vectorize(
                #[inline(always)]
                |simd| self.scan(simd, Some(dot), queries, gates, hit),
            ),
            None => with_simd!(self.backend, simd => self.scan(simd, None, queries, gates, hit)),
        }
    }

    #[inline(always)]
    fn scan<S: Simd, const Q: usize>(
        &self,
        simd: S,
        dot: Option<DotProducts>,
        queries: &[[u64; Q]],
        gates: &mut [ByteGate; Q],
        hit: Hit,
    ) {
        // Six queries make 24 sums, or 12. Only AVX-512 and NEON have the 32 registers for the larger tile, and on NEON
        // only the dot products leave enough of them free.
        let is_avx512 = S::i32s::LEN == 16;
        let is_dotprod = cfg!(target_arch = "aarch64") && dot.is_some();
        match self.geometry {
            Geometry::Euclidean if is_avx512 || is_dotprod => self.products::<S, Q, 4>(simd, dot, queries, gates, hit),
            Geometry::Euclidean => self.products::<S, Q, 2>(simd, dot, queries, gates, hit),
            Geometry::Manhattan if is_avx512 => self.differences::<S, Q, 2>(simd, dot, queries, gates, hit),
            Geometry::Manhattan => self.differences::<S, Q, 1>(simd, dot, queries, gates, hit),
        }
    }

    #[inline(always)]
    fn products<S: Simd, const Q: usize, const V: usize>(
        &self,
        simd: S,
        dot: Option<DotProducts>,
        queries: &[[u64; Q]],
        gates: &mut [ByteGate; Q],
        hit: Hit,
    ) {
        let lanes = S::i32s::LEN;
        let excess = if shifts_rows(dot) { sums_of_zeros(simd, dot, queries) } else { [0; Q] };
        for (index, panel) in self.panels.chunks_exact(queries.len()).enumerate() {
            // Counting tiles, unlike `step_by`, lets the compiler drop the inner loop's bounds checks.
            for tile in 0..MOST_ROWS / (V * lanes) {
                let first = tile * V * lanes;
                let mut sums = [[S::i32s::splat(simd, 0); V]; Q];
                for q in 0..Q {
                    sums[q] = [S::i32s::splat(simd, gates[q].start - excess[q]); V];
                }
                for (group, query) in panel.iter().zip(queries) {
                    let mut rows = [S::u8s::splat(simd, 0); V];
                    for v in 0..V {
                        rows[v] = S::u8s::from_slice(simd, &group.0[4 * (first + v * lanes)..][..4 * lanes]);
                    }
                    for q in 0..Q {
                        for v in 0..V {
                            sums[q][v] = add_products(simd, dot, sums[q][v], rows[v], query[q] as i32);
                        }
                    }
                }
                self.test::<S, Q, V, true>(simd, sums, index * MOST_ROWS + first, gates, hit);
            }
        }
    }

    #[inline(always)]
    fn differences<S: Simd, const Q: usize, const V: usize>(
        &self,
        simd: S,
        dot: Option<DotProducts>,
        queries: &[[u64; Q]],
        gates: &mut [ByteGate; Q],
        hit: Hit,
    ) {
        let (lanes, panel_rows) = (S::i32s::LEN, Geometry::Manhattan.panel_rows());
        for (index, panel) in self.panels.chunks_exact(queries.len()).enumerate() {
            for tile in 0..panel_rows / (V * lanes) {
                let first = tile * V * lanes;
                let mut halves = [[[S::u64s::splat(simd, 0); 2]; V]; Q];
                for (group, query) in panel.iter().zip(queries) {
                    let mut rows = [[S::u8s::splat(simd, 0); 2]; V];
                    for v in 0..V {
                        for odd in 0..2 {
                            let place = Geometry::Manhattan.place(first + v * lanes + odd);
                            rows[v][odd] = S::u8s::from_slice(simd, &group.0[place..][..4 * lanes]);
                        }
                    }
                    for q in 0..Q {
                        for v in 0..V {
                            for odd in 0..2 {
                                halves[q][v][odd] =
                                    add_differences(simd, dot, halves[q][v][odd], rows[v][odd], query[q]);
                            }
                        }
                    }
                }
                let mut sums = [[S::i32s::splat(simd, 0); V]; Q];
                for q in 0..Q {
                    for v in 0..V {
                        let [even, odd] = halves[q][v];
                        sums[q][v] = (total_differences::<S>(even) | total_differences::<S>(odd) << 32).bitcast();
                    }
                }
                self.test::<S, Q, V, false>(simd, sums, index * panel_rows + first, gates, hit);
            }
        }
    }

    #[inline(always)]
    fn test<S: Simd, const Q: usize, const V: usize, const PRODUCTS: bool>(
        &self,
        simd: S,
        sums: [[S::i32s; V]; Q],
        first_row: usize,
        gates: &mut [ByteGate; Q],
        hit: Hit,
    ) {
        let lanes = S::i32s::LEN;
        let mut masks = [0; Q];
        for v in 0..V {
            let at = first_row + v * lanes..first_row + (v + 1) * lanes;
            let residuals = S::f32s::from_slice(simd, &self.residuals[at.clone()]);
            let (bases, steps) =
                (S::f32s::from_slice(simd, &self.bases[at.clone()]), S::f32s::from_slice(simd, &self.steps[at]));
            for q in 0..Q {
                let sum: S::f32s = sums[q][v].to_float();
                let score = if PRODUCTS {
                    (sum * steps).mul_add(gates[q].sum_factor, residuals.mul_add(gates[q].residual_factor, bases))
                } else {
                    bases.mul_add(gates[q].sum_factor, sum - residuals)
                };
                masks[q] |= score.simd_le(gates[q].limit).to_bitmask() << (v * lanes);
            }
        }
        if masks.iter().fold(0, |any, mask| any | mask) != 0 {
            let mut cells = [[0; MOST_ROWS]; Q];
            for q in 0..Q {
                for v in 0..V {
                    sums[q][v].store_slice(&mut cells[q][v * lanes..][..lanes]);
                }
            }
            for q in 0..Q {
                set_bits(masks[q]).for_each(|lane| hit(q, first_row + lane, cells[q][lane], &mut gates[q]));
            }
        }
    }
}

/// What each query sums to against a row of zeros: the amount by which shifting the rows changes all its sums.
#[inline(always)]
fn sums_of_zeros<S: Simd, const Q: usize>(simd: S, dot: Option<DotProducts>, queries: &[[u64; Q]]) -> [i32; Q] {
    let mut sums = [S::i32s::splat(simd, 0); Q];
    for query in queries {
        for q in 0..Q {
            sums[q] = add_products(simd, dot, sums[q], S::u8s::splat(simd, 0), query[q] as i32);
        }
    }
    sums.map(|sum| sum.as_slice()[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs one query against one panel with an open gate.
    fn sums(backend: Backend, geometry: Geometry, row_byte: impl Fn(usize) -> u8, query_byte: u8) -> Vec<i32> {
        let (rows, size) = (geometry.panel_rows(), geometry.group_columns());
        let mut group = ByteLanes([0; 256]);
        (0..rows).for_each(|row| group.0[geometry.place(row)..][..size].fill(row_byte(row)));
        let (panels, zeros) = (vec![group; MOST_BYTE_COLUMNS / size], vec![0.0; rows]);
        let scan = ByteScan { backend, geometry, panels: &panels, bases: &zeros, steps: &zeros, residuals: &zeros };
        let mut found = vec![0; rows];
        let mut gates = [ByteGate { limit: f32::INFINITY, ..ByteGate::SHUT }];
        scan.run(&vec![[u64::from_le_bytes([query_byte; 8])]; panels.len()], &mut gates, &mut |_, row, sum, _| {
            found[row] = sum
        });
        found
    }

    /// The bytes vary, so a sum from the wrong column, row or query shows.
    fn assert_mixed_bytes_sum_exactly<const Q: usize>(backend: Backend, geometry: Geometry) {
        const PANELS: usize = 2;
        const GROUPS: usize = 5;
        let (panel_rows, size) = (geometry.panel_rows(), geometry.group_columns());
        let (rows, largest) = (PANELS * panel_rows, backend.largest_query_code() as i32);
        let cell = |row: usize, column: usize| ((row + 3) * (column + 5) * 37 % 256) as i32;
        let code = |q: usize, column: usize| match geometry {
            Geometry::Euclidean => cell(rows + q, column) % (2 * largest + 1) - largest,
            Geometry::Manhattan => cell(rows + q, column),
        };
        let start = |q: usize| if geometry == Geometry::Euclidean { 1000 * q as i32 - 2500 } else { 0 };
        let term = |q, row, column| match geometry {
            Geometry::Euclidean => cell(row, column) * code(q, column),
            Geometry::Manhattan => (cell(row, column) - code(q, column)).abs(),
        };

        let (mut panels, mut queries) = ([ByteLanes([0; 256]); PANELS * GROUPS], [[0; Q]; GROUPS]);
        for column in 0..GROUPS * size {
            let (group, byte) = (column / size, column % size);
            for row in 0..rows {
                let lanes = &mut panels[row / panel_rows * GROUPS + group];
                lanes.0[geometry.place(row % panel_rows) + byte] = cell(row, column) as u8;
            }
            for q in 0..Q {
                queries[group][q] |= u64::from(code(q, column) as u8) << (8 * byte);
            }
        }
        let zeros = vec![0.0; rows];
        let scan = ByteScan { backend, geometry, panels: &panels, bases: &zeros, steps: &zeros, residuals: &zeros };
        let mut gates = std::array::from_fn(|q| ByteGate { start: start(q), limit: f32::INFINITY, ..ByteGate::SHUT });
        let mut found = vec![[None; Q]; rows];
        scan.run(&queries, &mut gates, &mut |q, row, sum, _| found[row][q] = Some(sum));

        for row in 0..rows {
            for q in 0..Q {
                let expected = start(q) + (0..GROUPS * size).map(|column| term(q, row, column)).sum::<i32>();
                assert_eq!(found[row][q], Some(expected), "{:?}, {geometry:?}, row {row}, query {q}", backend.level);
            }
        }
    }

    #[test]
    fn each_query_gets_its_own_sum_with_each_row_at_every_level() {
        for backend in Level::available().map(Backend::at_most) {
            for geometry in [Geometry::Euclidean, Geometry::Manhattan] {
                assert_mixed_bytes_sum_exactly::<1>(backend, geometry);
                assert_mixed_bytes_sum_exactly::<6>(backend, geometry);
            }
        }
    }

    #[test]
    fn the_widest_rows_and_the_largest_codes_sum_exactly_at_every_level() {
        let (row_byte, columns) = (|row: usize| 255 - 4 * row as u8, MOST_BYTE_COLUMNS as i32);
        for backend in Level::available().map(Backend::at_most) {
            for code in [1.0, -1.0].map(|sign| (sign * backend.largest_query_code()) as i8) {
                let expected: Vec<i32> =
                    (0..64).map(|row| i32::from(row_byte(row)) * i32::from(code) * columns).collect();
                assert_eq!(sums(backend, Geometry::Euclidean, row_byte, code as u8), expected);
            }
            for code in [0, 200] {
                let expected: Vec<i32> = (0..32).map(|row| i32::from(row_byte(row).abs_diff(code)) * columns).collect();
                assert_eq!(sums(backend, Geometry::Manhattan, row_byte, code), expected);
            }
        }
    }
}
