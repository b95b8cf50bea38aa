//! Exact float64 distances, before their root.
//!
//! The lanes of a vector hold different rows, so each pair is still summed in column order, with no fused multiply-add.

use fearless_simd::prelude::*;

use super::geometry::Geometry;
use super::level::{Backend, with_simd};
use super::sets::{SetRule, yule_fraction};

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
    /// On zeros and ones. The rule makes the total from the columns that differ, and those where either row has a one.
    Presence(SetRule),
    /// On zeros and ones, for Yule's distance. Each of the four pairs of values has its own sum.
    Concordance,
    /// Canberra's difference over the sum of the two magnitudes.
    Relative,
    /// Bray and Curtis's differences, whose total is divided by that of the sums' magnitudes.
    Pooled,
    /// The product, negated.
    Product,
}

/// The terms that each have their own kernels. Set rules share theirs, since they differ only after the last column.
const TERMS: [Term; 10] = [
    Term::Square,
    Term::Absolute,
    Term::Largest,
    Term::Ranged,
    Term::Unequal,
    Term::Presence(SetRule::Jaccard),
    Term::Concordance,
    Term::Relative,
    Term::Pooled,
    Term::Product,
];

/// The least positive float. As a denominator in place of 0, it makes 0 of 0, and changes no other quotient.
const LEAST: f64 = 0.0_f64.next_up();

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
            _ => axis.weight,
        }
    }

    /// What values that are `apart` add, if the term [is a sum of those](Self::is_bounded_by_boxes). It never falls
    /// as they move apart, so it bounds boxes too.
    #[inline(always)]
    pub fn of(self, axis: &Axis, apart: f64) -> f64 {
        match self {
            Self::Square if !axis.categorical => axis.weight * (apart * apart),
            Self::Absolute | Self::Pooled if !axis.categorical => axis.weight * apart,
            Self::Largest if !axis.categorical => apart,
            Self::Ranged if !axis.categorical => axis.weight * (apart / axis.range),
            _ if apart > 0.0 => self.mismatch(axis),
            _ => 0.0,
        }
    }

    /// What an explanation shows for two values. Products have no part that says how unlike those are.
    pub fn between(self, axis: &Axis, a: f64, b: f64) -> f64 {
        let apart = (a - b).abs();
        match self {
            Self::Relative => axis.weight * (apart / (a.abs() + b.abs()).max(LEAST)),
            Self::Product => Self::Square.of(axis, apart),
            _ => self.of(axis, apart),
        }
    }

    #[inline(always)]
    pub fn combine(self, total: f64, term: f64) -> f64 {
        if self == Self::Largest { total.max(term) } else { total + term }
    }

    pub fn is_averaged(self) -> bool {
        matches!(self, Self::Ranged | Self::Unequal)
    }

    /// Whether coordinates are zeros and ones, which stand for a set of columns.
    pub fn compares_sets(self) -> bool {
        matches!(self, Self::Presence(_) | Self::Concordance)
    }

    /// Whether a row is at 0 from itself.
    pub fn vanishes_between_equals(self) -> bool {
        !matches!(self, Self::Product | Self::Presence(SetRule::RussellRao))
    }

    /// Whether the terms alone bound the total from below, as a box needs.
    pub fn is_bounded_by_boxes(self) -> bool {
        self.follows_from_differences() || self == Self::Pooled
    }

    /// Whether the total depends only on how far apart the values are, so that a column may hold categories.
    #[inline(always)]
    pub fn follows_from_differences(self) -> bool {
        match self {
            Self::Square | Self::Absolute | Self::Largest | Self::Ranged | Self::Unequal => true,
            Self::Presence(_) | Self::Concordance | Self::Relative | Self::Pooled | Self::Product => false,
        }
    }

    /// The plain distance whose sum this is, once each column is rescaled.
    pub fn geometry(self) -> Option<Geometry> {
        match self {
            Self::Square => Some(Geometry::Euclidean),
            Self::Absolute | Self::Ranged | Self::Pooled => Some(Geometry::Manhattan),
            _ => None,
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
            ($term:pat, $mode:ident) => {{
                const TERM: usize = {
                    let mut at = 0;
                    while !matches!(TERMS[at], $term) {
                        at += 1;
                    }
                    at
                };
                with_simd!(backend, simd => for (panel, tile) in panels.chunks_exact(queries.len()).zip(tiles) {
                    measure::<_, TERM, $mode, Q>(simd, self, queries, gates, panel, tile);
                })
            }};
        }
        macro_rules! choose {
            (plain: [$($plain:pat),*], with_gaps: [$($gapped:pat),*], without: [$($complete:pat),*]) => {
                match (self.term, gaps) {
                    $(($plain, Gaps::Absent) if self.plain => run!($plain, PLAIN),)*
                    $(($gapped, Gaps::Absent) => run!($gapped, MIXED),
                    ($gapped, Gaps::Possible) => run!($gapped, GAPPED),)*
                    $(($complete, _) => run!($complete, MIXED),)*
                }
            };
        }
        use Term::*;
        choose!(
            plain: [Square, Absolute, Relative, Pooled, Product],
            with_gaps: [Square, Absolute, Largest, Ranged, Unequal, Presence(_), Concordance],
            without: [Relative, Pooled, Product]
        )
    }
}

/// A term uses only some of these, and the others take no register.
#[derive(Clone, Copy)]
struct Sums<V> {
    total: V,
    /// The weight of the columns that both rows have.
    shared: V,
    /// The weight of the columns where either row has a one.
    either: V,
    /// The magnitudes of the two rows' sums.
    pool: V,
    /// The weights of the columns where both rows have a one, where just one of them has, and where neither has.
    both: V,
    alone: [V; 2],
    neither: V,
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
    let empty =
        Sums { total: zero, shared: zero, either: zero, pool: zero, both: zero, alone: [zero; 2], neither: zero };
    let takes_categories = MODE != PLAIN && TERMS[TERM].follows_from_differences();
    let mut passed = [0; Q];
    // Two vectors of rows at a time leave each instruction set enough registers for the sums of four queries.
    for first in (0..PANEL).step_by(2 * lanes) {
        let mut sums = [[empty; 2]; Q];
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
            if takes_categories && axis.categorical { add_all!(true) } else { add_all!(false) }
        }
        for q in 0..Q {
            for half in 0..2 {
                let total = finish::<S, TERM, MODE>(simd, sums[q][half], recipe);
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
        Term::Absolute | Term::Pooled if MODE == PLAIN => difference.abs(),
        Term::Product if MODE == PLAIN => query * rows,
        Term::Product => weight * (query * rows),
        Term::Relative if MODE == PLAIN => difference.abs() / (query.abs() + rows.abs()).max(LEAST),
        Term::Relative => weight * (difference.abs() / (query.abs() + rows.abs()).max(LEAST)),
        Term::Square if !categorical => weight * (difference * difference),
        Term::Absolute | Term::Pooled if !categorical => weight * difference.abs(),
        Term::Largest if !categorical => difference.abs(),
        Term::Ranged if !categorical => weight * (difference.abs() / axis.range),
        _ => query.simd_eq(rows).select(zero, S::f64s::splat(simd, kind.mismatch(axis))),
    };
    if MODE == GAPPED {
        let present = difference.simd_eq(difference);
        term = present.select(term, zero);
        sums.shared += present.select(weight, zero);
    }
    match kind {
        Term::Presence(_) => sums.either += (query + rows).simd_gt(zero).select(weight, zero),
        Term::Pooled if MODE == PLAIN => sums.pool += (query + rows).abs(),
        Term::Pooled => sums.pool += weight * (query + rows).abs(),
        Term::Concordance => {
            let (has, lacks) = (query.simd_gt(zero).select(weight, zero), query.simd_eq(zero).select(weight, zero));
            let (ones, zeros) = (rows.simd_gt(zero), rows.simd_eq(zero));
            sums.both += ones.select(has, zero);
            sums.alone[0] += zeros.select(has, zero);
            sums.alone[1] += ones.select(lacks, zero);
            sums.neither += zeros.select(lacks, zero);
        }
        _ => {}
    }
    sums.total = match kind {
        Term::Largest => sums.total.max(term),
        // From 0.0, subtracting never gives -0.0.
        Term::Product => sums.total - term,
        _ => sums.total + term,
    };
}

#[inline(always)]
fn finish<S: Simd, const TERM: usize, const MODE: u8>(simd: S, sums: Sums<S::f64s>, recipe: &Recipe) -> S::f64s {
    let zero = S::f64s::splat(simd, 0.0);
    let all = S::f64s::splat(simd, recipe.total_weight);
    let shared = if MODE == GAPPED { sums.shared } else { all };
    let total = match TERMS[TERM] {
        Term::Square | Term::Absolute if MODE == GAPPED => sums.total * (all / sums.shared),
        Term::Square | Term::Absolute | Term::Largest | Term::Relative | Term::Product => sums.total,
        Term::Ranged | Term::Unequal => sums.total / shared,
        Term::Presence(_) => {
            let Term::Presence(rule) = recipe.term else { unreachable!("the kernel was chosen by the term") };
            quotient(simd, rule.fraction(sums.total, sums.either, shared))
        }
        Term::Concordance => quotient(simd, yule_fraction(sums.both, sums.alone, sums.neither)),
        Term::Pooled => quotient(simd, (sums.total, sums.pool)),
    };
    if MODE == GAPPED { sums.shared.simd_eq(zero).select(S::f64s::splat(simd, f64::INFINITY), total) } else { total }
}

/// 0 where the numerator is, whatever the denominator.
#[inline(always)]
fn quotient<S: Simd>(simd: S, (numerator, denominator): (S::f64s, S::f64s)) -> S::f64s {
    let zero = S::f64s::splat(simd, 0.0);
    numerator.simd_eq(zero).select(zero, numerator / denominator)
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
