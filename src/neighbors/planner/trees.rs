//! The shapes of the two trees, and their trials.

use crate::neighbors::points::Points;
use crate::runtime::Context;
use crate::simd::PANEL;
use crate::simd::words::{BLOCK_WORDS, WORD_ROWS};

// The kd-tree

/// The points of a leaf: whole panels, few enough that boxes stay tight. Check: `bench search-blobs-3d`.
pub const LEAF: usize = 2 * PANEL;

/// Along so few axes the kd-tree is the faster tree on any data, and beyond so many the box tree is, where it serves.
/// Between them both are tried. Check: `sweep --planner` at 4, 8 and 12 columns.
const KD_AXES: (usize, usize) = (4, 10);

/// Boxes stop excluding anything once there are fewer points than corners.
const POINTS_PER_CORNER: usize = 128;

fn fills_corners(points: &Points) -> bool {
    points.count() >= POINTS_PER_CORNER << points.space.recipe().axes.len()
}

pub fn tries_kd_tree(points: &Points, has_box_tree: bool) -> bool {
    !has_box_tree || (points.space.recipe().axes.len() <= KD_AXES.1 && fills_corners(points))
}

/// A box of the kd-tree spans many codes of a long category, and so seldom counts their mismatch.
pub fn tries_box_tree(points: &Points) -> bool {
    points.space.recipe().axes.len() > KD_AXES.0 || long_categories(points).next().is_some()
}

/// Whether the kd-tree is known to answer faster than a scan, without a trial.
pub fn kd_tree_is_sure(points: &Points) -> bool {
    !tries_box_tree(points) && fills_corners(points)
}

/// The queries that try the tree before a batch settles on it. They are answered, so they cost only their order.
pub const PROBES: usize = 12;

/// A smaller batch would have little left to gain from its probes.
pub const FEWEST_TO_PROBE: usize = 4 * PROBES;

/// Several subtrees for each thread even out their work. Check: the build of `sweep ' 100000x2 k=10 '`.
const SUBTREES_PER_THREAD: usize = 4;

/// A subtree of no more points does not repay another parallel section. Check: the build of `sweep ' 10000x2 k=10 '`.
const SMALL_SUBTREE: usize = 4096;

/// Whether to split one more level before each thread takes whole subtrees.
pub fn wants_more_subtrees(subtrees: usize, points_in_each: usize, context: &Context) -> bool {
    subtrees < SUBTREES_PER_THREAD * context.threads() && points_in_each > SMALL_SUBTREE
}

// The box tree

/// The most points of a leaf, whose panels' boxes then fill one panel themselves.
pub const BOX_LEAF: usize = WORD_ROWS * WORD_ROWS;

/// Cache: this many queries go down the tree together. Their heads take 32 KiB.
pub const PACKET: usize = 256;

/// Memory: an index may hold 1.8 times its rows and 32 bytes for each. Row numbers, boxes and own parts take these.
const SPARE_SHARE: f64 = 0.8;
const SPARE_BYTES: f64 = 32.0 - 24.0;

/// Memory: the last panel of a leaf is half empty, which adds this share to the short heads.
const PANEL_PADDING: f64 = 0.05;

/// The lengths that the panel kernel is compiled for. On tiles, 24 words leave a quarter of the survivors of 16.
const SHORT_HEADS: [usize; 4] = [8, 16, 24, 32];

/// Boxes of 8 words are faster than those of 16 on tiles and blobs, and slower on 135 one-hot columns.
const MOST_COLUMNS_FOR_SMALL_BOXES: usize = 64;

/// A long head, for rows of at least three times its length. On Fashion-MNIST, 64 and 192 words are slower than 128.
const LONG_HEADS: [usize; 2] = [64, 128];
const COLUMNS_PER_LONG_WORD: usize = 3;

/// Heads are learnt from this many points for each word. Three times as many leave 5 % fewer survivors on images.
const SAMPLE_PER_WORD: usize = 12;

/// Memory: the sample's copies take 40 MiB.
const MOST_SAMPLED_CELLS: usize = 1 << 22;

/// The words of the heads of a box tree.
#[derive(Clone, Copy, Debug)]
pub struct HeadLengths {
    pub boxed: usize,
    pub short: usize,
    /// 0 for none.
    pub long: usize,
}

impl HeadLengths {
    /// The longest that lattice rows of these `columns` have a use and the memory for.
    pub fn of(points: &Points, columns: usize, keeps_rows: bool) -> Self {
        let fits_long = |length: &usize| length * COLUMNS_PER_LONG_WORD <= columns;
        // Without the rows, nothing else stands between the short heads and the exact keys.
        let long = LONG_HEADS.into_iter().rfind(fits_long).unwrap_or(if keeps_rows { 0 } else { LONG_HEADS[0] });
        let spare_words = (SPARE_SHARE * points.bytes_per_point().max(points.width() * size_of::<f32>()) as f64
            + SPARE_BYTES)
            / size_of::<i16>() as f64;
        let has_room = |short: usize| (columns + long) as f64 + short as f64 * (1.0 + PANEL_PADDING) <= spare_words;
        // One-hot rows outgrow their table in any case.
        let is_one_hot = columns > points.width();
        let fits_short = |&short: &usize| 4 * short <= 3 * columns + 32 && (is_one_hot || has_room(short));
        let short = SHORT_HEADS.into_iter().rfind(fits_short).unwrap_or(SHORT_HEADS[0]);
        let boxed = if columns <= MOST_COLUMNS_FOR_SMALL_BOXES { BLOCK_WORDS / 2 } else { BLOCK_WORDS };
        Self { boxed: boxed.min(short), short, long }
    }

    pub fn total(self) -> usize {
        self.boxed + self.short + self.long
    }

    /// How many points to learn them from.
    pub fn sample(self, points: &Points, columns: usize) -> usize {
        let words = self.short.max(self.long);
        (SAMPLE_PER_WORD * words).min((MOST_SAMPLED_CELLS / columns).max(words)).min(points.count())
    }
}

/// With more categories, a column is *long*, and is not one-hot in the lattice.
const MOST_ONE_HOT: usize = 126;

pub fn is_long(categories: usize) -> bool {
    categories > MOST_ONE_HOT
}

/// Their axes.
pub fn long_categories(points: &Points) -> impl Iterator<Item = usize> {
    points.space.category_counts().filter(|(_, count)| is_long(*count)).map(|(axis, _)| axis)
}

/// So many points that the tree meets and rules out cost as much as measuring one.
const MET_PER_MEASURED: f64 = 2.0;

/// Whether a query measures all its `mates` among so many points. In the tree it would go on until it had met `k` that
/// also have the other codes that it seeks there, as a `share` of all points do.
pub fn measures_mates(mates: usize, points: usize, share: f64, k: usize) -> bool {
    let (mates, points) = (mates as f64, points as f64);
    let met = points * (k.max(1) as f64 / (mates * share)).min(1.0);
    MET_PER_MEASURED * mates <= met
}

/// Memory: one-hot lattice rows are kept while they have at most this many words an axis, or are short.
const MOST_WORDS_PER_AXIS: usize = 8;
const SHORT_LATTICE_ROW: usize = 192;

pub fn keeps_lattice_rows(points: &Points, columns: usize) -> bool {
    columns <= SHORT_LATTICE_ROW.max(MOST_WORDS_PER_AXIS * points.space.recipe().axes.len())
}

/// A collector holds up to four candidates a neighbour before it tidies them. So many more mean that bounds overlap.
const CROWD: usize = 256;

/// The candidates at which a query measures them, where so many were `tied` when it last did.
pub fn crowd(k: usize, tied: usize) -> usize {
    4 * k + CROWD + 2 * tied
}

/// Memory: a batch of queries that each hold this many ties takes about 200 MiB. The exact scan has smaller batches.
const MOST_TIES: usize = 1024;

pub fn has_too_many_ties(k: usize, tied: usize) -> bool {
    tied > 2 * k + MOST_TIES
}

/// A query that is given up has wasted its work, and its scan may have to repay a pass over the points with few others.
/// So it may cost this many scans, each in a batch of at most so many.
pub const ALLOWED_SCANS: f64 = 2.0;
pub const GIVEN_UP_TOGETHER: usize = 16;

// Trying a tree on samples

/// Each sample of a trial has this many times the points of the one before.
pub const SAMPLE_GROWTH: usize = 4;

/// The first sample has at least one point in this many, a leaf of points, and several for each neighbour.
const SPARSEST_SAMPLE: usize = 64;
const SAMPLED_PER_NEIGHBOR: usize = 4;

/// From this many points on, a first sample that is sparser still has several leaves.
const LARGE_TABLE: usize = 1 << 18;

/// The step between the points of a trial's first sample.
pub fn first_sample_step(points: &Points, k: usize) -> usize {
    let sparsest = SPARSEST_SAMPLE * if points.count() >= LARGE_TABLE { SAMPLE_GROWTH } else { 1 };
    let mut steps = std::iter::successors(Some(sparsest), |step| Some(step / SAMPLE_GROWTH).filter(|step| *step > 0));
    steps.find(|step| points.count() / step >= BOX_LEAF.max(SAMPLED_PER_NEIGHBOR * k)).unwrap_or(1)
}

/// The stored points that stand for the queries in a trial. Their costs are skewed, so it takes more than a batch does.
pub const TRIAL_PROBES: usize = 24;

/// A trial may come to nothing. So a step toward its first forecast takes at most this share of the time that scans
/// have, and a step that refines a forecast the second.
pub const FIRST_SHARE: f64 = 0.2;
pub const FURTHER_SHARE: f64 = 0.1;

/// Trials are so many times as far apart in what scans have cost: the first where the tree will soon have paid, and the
/// second where it may never.
const RETRIAL_FACTORS: (f64, f64) = (1.5, 4.0);

/// When to try a tree again that has not paid yet, and is expected to at `break_even`.
pub fn next_trial(spent: f64, break_even: f64) -> f64 {
    break_even.clamp(spent * RETRIAL_FACTORS.0, spent * RETRIAL_FACTORS.1)
}
