//! The Shapley values of one tree's output, for a block of rows. `tree/shapley/mod.rs` derives the formulas.
//!
//! The lanes of a vector hold different rows, and nothing is fused, so every level gives a row the same bits.

use fearless_simd::{f64x8, prelude::*};

use super::level::{Backend, with_simd};

/// The rows of a block share the work of each step that does not depend on the row.
pub const BLOCK_ROWS: usize = RowSet::BITS as usize;
/// The rows of the widest vector.
pub const VECTOR_ROWS: usize = 8;
/// The quadrature points of one pass. More would push the stacks' busy ends out of the first cache.
pub const PASS_POINTS: usize = 8;

/// A bit for each row of a block.
pub type RowSet = u32;
/// A number for each row of a block.
pub type BlockColumn = [f64; BLOCK_ROWS];

/// The way into a node from its parent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    /// The node's share of its parent's cover.
    pub share: f64,
    /// The product of the shares of the earlier edges of the path that test the same column.
    pub earlier_share: f64,
    pub column: u32,
    pub sibling: u32,
}

/// A step of a depth-first walk. A join leaves a split for its parent, and names one of the split's children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Into a node that is itself a split.
    Descend(u32),
    /// The values of the child and of its sibling.
    JoinLeaves(u32, [f64; 2]),
    /// The child is a split, and its sibling has this value.
    JoinLeaf(u32, f64),
    /// The child is the split that was walked first.
    JoinSplits(u32),
}

impl Step {
    pub fn child(self) -> u32 {
        match self {
            Self::Descend(child) | Self::JoinLeaves(child, _) | Self::JoinLeaf(child, _) | Self::JoinSplits(child) => {
                child
            }
        }
    }
}

/// The first `count` are in use.
#[derive(Clone, Copy, Debug)]
pub struct Points {
    pub places: [f64; PASS_POINTS],
    pub weights: [f64; PASS_POINTS],
    pub count: usize,
}

/// A walk for some rows of a block, at some of the points.
pub struct Pass<'a> {
    pub edges: &'a [Edge],
    /// For each node, the rows that pass every test of its edge's column on the way to it.
    pub followers: &'a [RowSet],
    pub steps: &'a [Step],
    pub points: &'a Points,
    /// It starts at a multiple of [`VECTOR_ROWS`].
    pub rows: std::ops::Range<usize>,
}

impl Pass<'_> {
    /// Adds to each column's sums. Each stack needs, for each node of a path, a number for each point and row, with the
    /// rows rounded up to [`VECTOR_ROWS`].
    pub fn add_to(&self, backend: Backend, sums: &mut [BlockColumn], [reaches, means]: [&mut [f64]; 2]) {
        debug_assert!(self.rows.start.is_multiple_of(VECTOR_ROWS) && self.rows.end <= BLOCK_ROWS);
        macro_rules! run {
            ($($count:literal)*) => {
                match self.points.count {
                    $($count => with_simd!(backend, simd => walk::<_, $count>(simd, self, sums, reaches, means)),)*
                    _ => unreachable!("a pass has from 1 to {PASS_POINTS} points"),
                }
            };
        }
        run!(1 2 3 4 5 6 7 8)
    }
}

/// The rows whose cell goes left at a threshold.
pub fn rows_at_most(backend: Backend, cells: &[f64], threshold: f64, missing_left: bool) -> RowSet {
    #[inline(always)]
    fn compare<S: Simd>(simd: S, cells: &[f64], threshold: f64, missing_left: bool) -> RowSet {
        let mut rows = 0;
        for (at, cells) in cells.chunks_exact(S::f64s::LEN).enumerate() {
            let cells = S::f64s::from_slice(simd, cells);
            let goes_left = if missing_left { !cells.simd_gt(threshold) } else { cells.simd_le(threshold) };
            rows |= (goes_left.to_bitmask() as RowSet) << (at * S::f64s::LEN);
        }
        rows
    }
    debug_assert!(cells.len().is_multiple_of(VECTOR_ROWS) && cells.len() <= BLOCK_ROWS);
    with_simd!(backend, simd => compare(simd, cells, threshold, missing_left))
}

/// What a split does at each point, for a row that has passed the earlier tests of its column.
struct Fork {
    /// Of the named child, and of its sibling.
    shares: [f64; 2],
    followers: [RowSet; 2],
    /// The chance that the column is unknown, given that the split is reached.
    unknown: [f64; PASS_POINTS],
    /// The point's weight in the column's integral.
    weights: [f64; PASS_POINTS],
}

impl Fork {
    #[inline(always)]
    fn new<S: Simd>(simd: S, pass: &Pass, child: u32) -> Self {
        let Edge { share, earlier_share, sibling, .. } = pass.edges[child as usize];
        let known = f64x8::from_slice(simd, &pass.points.places);
        let one = f64x8::splat(simd, 1.0);
        let reached_unknown = (one - known) * earlier_share;
        let inverse = one / (reached_unknown + known);
        let unknown = (reached_unknown * inverse).into();
        let weights = (f64x8::from_slice(simd, &pass.points.weights) * earlier_share * inverse * inverse).into();
        let followers = [pass.followers[child as usize], pass.followers[sibling as usize]];
        Self { shares: [share, pass.edges[sibling as usize].share], followers, unknown, weights }
    }

    /// For the rows from `first` on: the named child's chance is its base plus `slope * unknown`, and its sibling's is
    /// its base less that.
    #[inline(always)]
    fn bases_and_slope<S: Simd>(&self, simd: S, first: usize) -> ([S::f64s; 2], S::f64s) {
        let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
        let (own_share, other_share) = (S::f64s::splat(simd, self.shares[0]), S::f64s::splat(simd, self.shares[1]));
        let own = S::mask64s::from_bitmask(simd, u64::from(self.followers[0]) >> first);
        let other = S::mask64s::from_bitmask(simd, u64::from(self.followers[1]) >> first);
        let bases = [own.select(one, other.select(zero, own_share)), other.select(one, own.select(zero, other_share))];
        (bases, own.select(-other_share, other.select(own_share, zero)))
    }
}

/// `reaches` has a frame for each split of the current path, and `means` one for each finished split that is still to
/// be joined. A frame holds each vector of rows at each point.
#[inline(always)]
fn walk<S: Simd, const POINTS: usize>(
    simd: S,
    pass: &Pass,
    sums: &mut [BlockColumn],
    reaches: &mut [f64],
    means: &mut [f64],
) {
    let lanes = S::f64s::LEN;
    let (run, frame) = (POINTS * lanes, POINTS * pass.rows.len().next_multiple_of(lanes));
    reaches[..frame].fill(1.0);
    let (mut path, mut waiting) = (1, 0);
    // The means of the two children are expressions in the frame that the result replaces, and in the one above it.
    macro_rules! join {
        ($child:expr, $taken:literal, |$own:ident, $above:ident| $children:expr) => {{
            let fork = Fork::new(simd, pass, $child);
            let sums = &mut sums[pass.edges[$child as usize].column as usize];
            (path, waiting) = (path - 1, waiting + 1 - $taken);
            let (own, above) = means[(waiting - 1) * frame..].split_at_mut(frame);
            let reaches = &reaches[path * frame..][..frame];
            for (at, (own, reaches)) in own.chunks_exact_mut(run).zip(reaches.chunks_exact(run)).enumerate() {
                let (first, above) = (pass.rows.start + at * lanes, &above[at * run..][..run]);
                let (bases, slope) = fork.bases_and_slope(simd, first);
                let mut integral = S::f64s::splat(simd, 0.0);
                for point in 0..POINTS {
                    let own = &mut own[point * lanes..][..lanes];
                    let $own = S::f64s::from_slice(simd, own);
                    let $above = S::f64s::from_slice(simd, &above[point * lanes..][..lanes]);
                    let ([child, sibling], moved) = ($children, slope * fork.unknown[point]);
                    ((bases[0] + moved) * child + (bases[1] - moved) * sibling).store_slice(own);
                    let reach = S::f64s::from_slice(simd, &reaches[point * lanes..][..lanes]);
                    integral += reach * fork.weights[point] * (sibling - child);
                }
                let sums = &mut sums[first..][..lanes];
                (S::f64s::from_slice(simd, sums) + slope * integral).store_slice(sums);
            }
        }};
    }
    for step in pass.steps {
        match *step {
            Step::Descend(child) => {
                let fork = Fork::new(simd, pass, child);
                let (parent, own) = reaches[(path - 1) * frame..][..2 * frame].split_at_mut(frame);
                for (at, (parent, own)) in parent.chunks_exact(run).zip(own.chunks_exact_mut(run)).enumerate() {
                    let (bases, slope) = fork.bases_and_slope(simd, pass.rows.start + at * lanes);
                    for point in 0..POINTS {
                        let reach = S::f64s::from_slice(simd, &parent[point * lanes..][..lanes]);
                        (reach * (bases[0] + slope * fork.unknown[point]))
                            .store_slice(&mut own[point * lanes..][..lanes]);
                    }
                }
                path += 1;
            }
            Step::JoinLeaves(child, [own, other]) => {
                join!(child, 0, |_own, _above| [S::f64s::splat(simd, own), S::f64s::splat(simd, other)])
            }
            Step::JoinLeaf(child, other) => join!(child, 1, |own, _above| [own, S::f64s::splat(simd, other)]),
            Step::JoinSplits(child) => join!(child, 2, |own, above| [own, above]),
        }
    }
    debug_assert_eq!((path, waiting), (0, 1));
}
