//! Exact float64 distances, before their root.
//!
//! The lanes of a vector hold different rows, so each pair is still summed in column order, with no fused multiply-add.

use fearless_simd::prelude::*;

use super::geometry::Geometry;
use super::level::{Backend, with_simd};

/// The rows of a panel. A panel stores them column by column.
pub const PANEL: usize = 16;

/// One column of a panel.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Lanes(pub [f64; PANEL]);

/// What one column adds to a distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Square,
    Absolute,
    /// Terms are not added: the largest stands.
    Largest,
    /// Gower's difference over the range; averaged.
    Ranged,
    /// Averaged.
    Unequal,
    /// On zeros and ones; averaged over the columns where either row has a one.
    Presence,
}

const TERMS: [Term; 6] = [Term::Square, Term::Absolute, Term::Largest, Term::Ranged, Term::Unequal, Term::Presence];

#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub categorical: bool,
    pub weight: f64,
    /// For [`Term::Ranged`]; positive.
    pub range: f64,
}

impl Axis {
    pub const PLAIN: Self = Self { categorical: false, weight: 1.0, range: 1.0 };
}

impl Term {
    /// What unequal categories add.
    #[inline(always)]
    pub fn mismatch(self, axis: &Axis) -> f64 {
        match self {
            Self::Square | Self::Absolute => axis.weight * 2.0,
            Self::Largest => 1.0,
            Self::Ranged | Self::Unequal | Self::Presence => axis.weight,
        }
    }

    /// What values that are `apart` add. It never falls as they move apart, so it bounds boxes too.
    #[inline(always)]
    pub fn of(self, axis: &Axis, apart: f64) -> f64 {
        match self {
            Self::Square if !axis.categorical => axis.weight * (apart * apart),
            Self::Absolute if !axis.categorical => axis.weight * apart,
            Self::Largest if !axis.categorical => apart,
            Self::Ranged if !axis.categorical => axis.weight * (apart / axis.range),
            _ if apart > 0.0 => self.mismatch(axis),
            _ => 0.0,
        }
    }

    #[inline(always)]
    pub fn combine(self, total: f64, term: f64) -> f64 {
        if self == Self::Largest { total.max(term) } else { total + term }
    }

    pub fn is_averaged(self) -> bool {
        match self {
            Self::Ranged | Self::Unequal => true,
            Self::Square | Self::Absolute | Self::Largest | Self::Presence => false,
        }
    }

    /// Whether the terms alone bound the total from below, as a box needs.
    pub fn is_bounded_by_boxes(self) -> bool {
        match self {
            Self::Square | Self::Absolute | Self::Largest | Self::Ranged | Self::Unequal => true,
            Self::Presence => false,
        }
    }

    /// The plain distance whose sum this is, once each column is rescaled.
    pub fn geometry(self) -> Option<Geometry> {
        match self {
            Self::Square => Some(Geometry::Euclidean),
            Self::Absolute | Self::Ranged => Some(Geometry::Manhattan),
            Self::Largest | Self::Unequal | Self::Presence => None,
        }
    }
}

/// Whether either side may hold NaN, which leaves a column out of that pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    Absent,
    Possible,
}

/// A metric as the kernel sees it. It reads the first `axes.len()` columns.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub term: Term,
    pub axes: Vec<Axis>,
    pub total_weight: f64,
    /// Every axis is [`Axis::PLAIN`].
    pub plain: bool,
}

/// The results of `Q` queries against one panel.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct Tile<const Q: usize> {
    pub totals: [[f64; PANEL]; Q],
    /// The rows whose total is not above the query's gate.
    pub passed: [u16; Q],
}

impl<const Q: usize> Tile<Q> {
    pub const EMPTY: Self = Self { totals: [[0.0; PANEL]; Q], passed: [0; Q] };
}

const PLAIN: u8 = 0;
const MIXED: u8 = 1;
const GAPPED: u8 = 2;

impl Recipe {
    pub fn new(term: Term, axes: Vec<Axis>) -> Self {
        let total_weight = axes.iter().fold(0.0, |total, axis| total + axis.weight);
        let plain = axes.iter().all(|axis| !axis.categorical && axis.weight == 1.0 && axis.range == 1.0);
        Self { term, axes, total_weight, plain }
    }

    /// Fills one tile for each panel. `queries` has one entry for each column of a panel.
    pub fn measure<const Q: usize>(
        &self,
        backend: Backend,
        gaps: Gaps,
        (queries, gates): (&[[f64; Q]], [f64; Q]),
        panels: &[Lanes],
        tiles: &mut [Tile<Q>],
    ) {
        debug_assert!(self.axes.len() <= queries.len());
        debug_assert!(panels.len().is_multiple_of(queries.len()), "whole panels");
        debug_assert!(panels.len() <= tiles.len() * queries.len(), "a tile for each panel");
        macro_rules! run {
            ($term:ident, $mode:ident) => {
                with_simd!(backend, simd => for (panel, tile) in panels.chunks_exact(queries.len()).zip(tiles) {
                    measure::<_, { Term::$term as usize }, $mode, Q>(simd, self, queries, gates, panel, tile);
                })
            };
            ($($term:ident)*) => {
                match (self.term, gaps) {
                    (Term::Square, Gaps::Absent) if self.plain => run!(Square, PLAIN),
                    (Term::Absolute, Gaps::Absent) if self.plain => run!(Absolute, PLAIN),
                    $((Term::$term, Gaps::Absent) => run!($term, MIXED),
                    (Term::$term, Gaps::Possible) => run!($term, GAPPED),)*
                }
            };
        }
        run!(Square Absolute Largest Ranged Unequal Presence)
    }
}

#[derive(Clone, Copy)]
struct Sums<V> {
    total: V,
    /// The weight of the columns that both rows have.
    shared: V,
    /// The weight of the columns where either row has a one.
    either: V,
}

#[inline(always)]
fn measure<S: Simd, const TERM: usize, const MODE: u8, const Q: usize>(
    simd: S,
    recipe: &Recipe,
    queries: &[[f64; Q]],
    gates: [f64; Q],
    panel: &[Lanes],
    tile: &mut Tile<Q>,
) {
    let lanes = S::f64s::LEN;
    let zero = S::f64s::splat(simd, 0.0);
    let mut passed = [0; Q];
    // Two vectors of rows at a time leave each instruction set enough registers for the sums of four queries.
    for first in (0..PANEL).step_by(2 * lanes) {
        let mut sums = [[Sums { total: zero, shared: zero, either: zero }; 2]; Q];
        for ((axis, column), query) in recipe.axes.iter().zip(panel).zip(queries) {
            let rows = [
                S::f64s::from_slice(simd, &column.0[first..first + lanes]),
                S::f64s::from_slice(simd, &column.0[first + lanes..first + 2 * lanes]),
            ];
            macro_rules! add_all {
                ($categorical:expr) => {
                    for q in 0..Q {
                        for half in 0..2 {
                            let value = S::f64s::splat(simd, query[q]);
                            add::<S, TERM, MODE>(simd, &mut sums[q][half], value, rows[half], axis, $categorical);
                        }
                    }
                };
            }
            if MODE != PLAIN && axis.categorical { add_all!(true) } else { add_all!(false) }
        }
        for q in 0..Q {
            for half in 0..2 {
                let total = finish::<S, TERM, MODE>(simd, sums[q][half], recipe.total_weight);
                let at = first + half * lanes;
                total.store_slice(&mut tile.totals[q][at..at + lanes]);
                passed[q] |= ((!total.simd_gt(gates[q])).to_bitmask() as u16) << at;
            }
        }
    }
    tile.passed = passed;
}

#[inline(always)]
fn add<S: Simd, const TERM: usize, const MODE: u8>(
    simd: S,
    sums: &mut Sums<S::f64s>,
    query: S::f64s,
    rows: S::f64s,
    axis: &Axis,
    categorical: bool,
) {
    let kind = TERMS[TERM];
    let zero = S::f64s::splat(simd, 0.0);
    let weight = S::f64s::splat(simd, axis.weight);
    let difference = query - rows;
    let mut term = match kind {
        Term::Square if MODE == PLAIN => difference * difference,
        Term::Absolute if MODE == PLAIN => difference.abs(),
        Term::Square if !categorical => weight * (difference * difference),
        Term::Absolute if !categorical => weight * difference.abs(),
        Term::Largest if !categorical => difference.abs(),
        Term::Ranged if !categorical => weight * (difference.abs() / axis.range),
        _ => query.simd_eq(rows).select(zero, S::f64s::splat(simd, kind.mismatch(axis))),
    };
    if MODE == GAPPED {
        let present = difference.simd_eq(difference);
        term = present.select(term, zero);
        sums.shared += present.select(weight, zero);
    }
    if kind == Term::Presence {
        sums.either += (query + rows).simd_gt(zero).select(weight, zero);
    }
    sums.total = if kind == Term::Largest { sums.total.max(term) } else { sums.total + term };
}

#[inline(always)]
fn finish<S: Simd, const TERM: usize, const MODE: u8>(simd: S, sums: Sums<S::f64s>, total_weight: f64) -> S::f64s {
    let zero = S::f64s::splat(simd, 0.0);
    let all = S::f64s::splat(simd, total_weight);
    let total = match TERMS[TERM] {
        Term::Square | Term::Absolute if MODE == GAPPED => sums.total * (all / sums.shared),
        Term::Square | Term::Absolute | Term::Largest => sums.total,
        Term::Ranged | Term::Unequal => sums.total / if MODE == GAPPED { sums.shared } else { all },
        Term::Presence => sums.either.simd_eq(zero).select(zero, sums.total / sums.either),
    };
    if MODE == GAPPED { sums.shared.simd_eq(zero).select(S::f64s::splat(simd, f64::INFINITY), total) } else { total }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::level::Level;

    proptest! {
        #[test]
        fn every_level_sums_in_column_order(
            columns in prop::collection::vec((-9.0..9.0, prop::array::uniform16(-9.0..9.0), 0.5..2.0), 1..20),
            term in prop::sample::select(&TERMS[..5]),
            weighted: bool,
        ) {
            let axis = |weight| if weighted { Axis { weight, range: 3.0, ..Axis::PLAIN } } else { Axis::PLAIN };
            let recipe = Recipe::new(term, columns.iter().map(|column| axis(column.2)).collect());
            let query: Vec<[f64; 1]> = columns.iter().map(|column| [column.0]).collect();
            let panel: Vec<Lanes> = columns.iter().map(|column| Lanes(column.1)).collect();
            let expected: [f64; PANEL] = std::array::from_fn(|row| {
                let terms = columns.iter().zip(&recipe.axes).map(|(c, axis)| term.of(axis, (c.0 - c.1[row]).abs()));
                let total = terms.fold(0.0, |total, next| term.combine(total, next));
                if term.is_averaged() { total / recipe.total_weight } else { total }
            });
            for (level, gaps) in Level::available().flat_map(|level| [(level, Gaps::Absent), (level, Gaps::Possible)]) {
                let mut tiles = [Tile::EMPTY];
                recipe.measure(Backend::at_most(level), gaps, (&query, [expected[3]]), &panel, &mut tiles);
                prop_assert_eq!(tiles[0].totals[0], expected);
                for (row, total) in expected.iter().enumerate() {
                    prop_assert_eq!(tiles[0].passed[0] >> row & 1 == 1, *total <= expected[3]);
                }
            }
        }
    }
}
