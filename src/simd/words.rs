//! Exact integer sums over rows of 16-bit *words*.
//!
//! A row lies within [`LARGEST_WORD`] of the origin: its length does in the Euclidean geometry, and each of its words in
//! the Manhattan one. With at most [`MOST_WORDS`] in a row, no difference overflows 16 bits, and no sum 30.

use fearless_simd::{f64x8, i16x16, i16x32, i32x16, i64x8, prelude::*};

use super::geometry::Geometry;

pub const LARGEST_WORD: i16 = (1 << 14) - 1;
pub const MOST_WORDS: usize = 1 << 15;
/// Above every sum of terms.
pub const OPEN_GATE: i32 = 1 << 30;

/// The rows of a panel, which stores them two columns at a time.
pub const WORD_ROWS: usize = 16;
/// The words of the widest vector. A query is padded to whole vectors, and this many words follow the last stored row.
pub const VECTOR_WORDS: usize = 2 * WORD_ROWS;
/// The words of a box, or of a plane.
pub const BLOCK_WORDS: usize = 16;

/// Two columns of a panel, row by row.
pub type WordLanes = [i16; VECTOR_WORDS];
pub type PanelSums = [i32; WORD_ROWS];
pub type Block = [i16; BLOCK_WORDS];

/// The nearest words to values that are within their range, and what each value has beyond its word.
#[inline(always)]
pub fn nearest_words<S: Simd>(simd: S, values: &[f64; BLOCK_WORDS]) -> (Block, [f64x8<S>; 2]) {
    // Adding this leaves the nearest whole number in the low bits of a float.
    const SHIFT: f64 = 1.5 * (1u64 << 52) as f64;
    let (low, high) = (f64x8::from_slice(simd, &values[..8]), f64x8::from_slice(simd, &values[8..]));
    let (shifted_low, shifted_high) = (low + SHIFT, high + SHIFT);
    let (low_words, high_words) = shifted_low.bitcast::<i64x8<S>>().narrow(shifted_high.bitcast()).split();
    (*low_words.saturating_narrow(high_words), [low - (shifted_low - SHIFT), high - (shifted_high - SHIFT)])
}

/// Where a word lies among panels of rows that have `pairs` pairs of words.
#[inline(always)]
pub fn word_place(pairs: usize, row: usize, column: usize) -> (usize, usize) {
    (row / WORD_ROWS * pairs + column / 2, row % WORD_ROWS * 2 + column % 2)
}

#[inline(always)]
fn pair_in_every_row<S: Simd>(simd: S, pair: [i16; 2]) -> i16x32<S> {
    i32x16::splat(simd, bytemuck::cast::<_, i32>(pair)).bitcast()
}

/// The products of `Q` vectors with each row of one panel.
#[inline(always)]
pub fn panel_products<S: Simd, const Q: usize>(
    simd: S,
    vectors: [&[[i16; 2]]; Q],
    panel: &[WordLanes],
) -> [PanelSums; Q] {
    let vectors = vectors.map(|vector| &vector[..panel.len()]);
    let mut sums = [i32x16::splat(simd, 0); Q];
    for (pair, lanes) in panel.iter().enumerate() {
        let rows = i16x32::from_slice(simd, lanes);
        for q in 0..Q {
            sums[q] += rows.pairwise_dot_product(pair_in_every_row(simd, vectors[q][pair]));
        }
    }
    sums.map(|sum| *sum)
}

/// What a row, or a query, adds by itself to each of its sums of terms in [`sums_to_panel`].
#[inline(always)]
pub fn own_part(geometry: Geometry, words: &[i16]) -> i32 {
    let words = words.iter().map(|&word| i32::from(word));
    match geometry {
        Geometry::Euclidean => words.map(|word| word * word).sum(),
        Geometry::Manhattan => -words.sum::<i32>(),
    }
}

/// Each row's sum of terms with `query`, less the query's own part.
/// It uses `(q - x)² = q² + x² - 2 q x` and `|q - x| = 2 max(q, x) - q - x`, so a Euclidean query comes times -2.
#[inline(always)]
pub fn sums_to_panel<S: Simd, const EUCLIDEAN: bool, const PAIRS: usize>(
    simd: S,
    query: &[[i16; 2]],
    panel: &[WordLanes; PAIRS],
    own_parts: &PanelSums,
) -> i32x16<S> {
    let mut sums = i32x16::from_slice(simd, own_parts);
    for (lanes, &pair) in panel.iter().zip(&query[..PAIRS]) {
        let (rows, pair) = (i16x32::from_slice(simd, lanes), pair_in_every_row(simd, pair));
        sums += if EUCLIDEAN { rows.pairwise_dot_product(pair) } else { rows.max(pair).pairwise_dot_product(2) };
    }
    sums
}

/// The least sums of terms between a query and a panel of boxes, which has the lowest and the highest of each pair.
#[inline(always)]
pub fn sums_to_boxes<S: Simd, const EUCLIDEAN: bool>(simd: S, query: &Block, boxes: &[[WordLanes; 2]]) -> i32x16<S> {
    let mut sums = i32x16::splat(simd, 0);
    for (&pair, [low, high]) in query.as_chunks().0.iter().zip(boxes) {
        let pair = pair_in_every_row(simd, pair);
        let apart = pair.max(i16x32::from_slice(simd, low)) - pair.min(i16x32::from_slice(simd, high));
        sums += if EUCLIDEAN { apart.pairwise_dot_product(apart) } else { apart.pairwise_dot_product(1) };
    }
    sums
}

/// The least sum of terms between a query and one box.
#[inline(always)]
pub fn sum_to_box<S: Simd, const EUCLIDEAN: bool>(simd: S, query: &Block, [low, high]: &[Block; 2]) -> i32 {
    let query = i16x16::from_slice(simd, query);
    let apart = query.max(i16x16::from_slice(simd, low)) - query.min(i16x16::from_slice(simd, high));
    (if EUCLIDEAN { apart.pairwise_dot_product(apart) } else { apart.pairwise_dot_product(1) }).reduce_sum()
}

/// The mask of the sums that are not above `gate`.
#[inline(always)]
pub fn within_gate<S: Simd>(sums: i32x16<S>, gate: i32) -> u16 {
    !sums.simd_gt(gate).to_bitmask() as u16
}

#[inline(always)]
pub fn block_product<S: Simd>(simd: S, a: &Block, b: &Block) -> i32 {
    i16x16::from_slice(simd, a).pairwise_dot_product(i16x16::from_slice(simd, b)).reduce_sum()
}

/// The word that fills a query up to whole vectors. It adds the same with any word that follows a stored row.
pub fn padding(geometry: Geometry) -> i16 {
    if geometry == Geometry::Euclidean { 0 } else { LARGEST_WORD }
}

/// The sum of terms between two rows, less their own parts, as in [`sums_to_panel`]. Stored rows need no padding: `row`
/// may go on with any words, since the `padded` last words of `query` are [`padding`].
#[inline(always)]
pub fn sum_to_row<S: Simd, const EUCLIDEAN: bool>(simd: S, (query, padded): (&[i16], usize), row: &[i16]) -> i32 {
    let lanes = S::i16s::LEN;
    let mut sums = S::i32s::splat(simd, 0);
    for (query, row) in query.chunks_exact(lanes).zip(row[..query.len()].chunks_exact(lanes)) {
        let (query, row) = (S::i16s::from_slice(simd, query), S::i16s::from_slice(simd, row));
        sums += if EUCLIDEAN { row.pairwise_dot_product(query) } else { row.max(query).pairwise_dot_product(1) };
    }
    if EUCLIDEAN { -2 * sums.reduce_sum() } else { 2 * (sums.reduce_sum() - padded as i32 * i32::from(LARGEST_WORD)) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::level::{Backend, Level, with_simd};

    fn whole_sum<const EUCLIDEAN: bool>(backend: Backend, query: &[i16], row: &[i16]) -> i32 {
        let geometry = if EUCLIDEAN { Geometry::Euclidean } else { Geometry::Manhattan };
        let padded = query.len().next_multiple_of(VECTOR_WORDS) - query.len();
        let (a, b) = ([query, &vec![padding(geometry); padded]].concat(), [row, &[-9; VECTOR_WORDS]].concat());
        let sum = with_simd!(backend, simd => sum_to_row::<_, EUCLIDEAN>(simd, (&a, padded), &b));
        sum + own_part(geometry, query) + own_part(geometry, row)
    }

    /// What each kernel makes of the sum of terms between `query` and `row`, of at most a block.
    fn sums<const EUCLIDEAN: bool>(backend: Backend, query: &[i16], row: &[i16]) -> [i32; 4] {
        const PAIRS: usize = BLOCK_WORDS / 2;
        const LANE: usize = 5;
        let geometry = if EUCLIDEAN { Geometry::Euclidean } else { Geometry::Manhattan };
        let block = |words: &[i16]| -> Block { std::array::from_fn(|at| words.get(at).copied().unwrap_or(0)) };
        let (mut panel, mut own_parts) = ([[0; VECTOR_WORDS]; PAIRS], [0; WORD_ROWS]);
        for (column, &word) in row.iter().enumerate() {
            let (lanes, lane) = word_place(PAIRS, LANE, column);
            panel[lanes][lane] = word;
        }
        own_parts[LANE] = own_part(geometry, row);
        let scaled = block(query).map(|word| word * if EUCLIDEAN { -2 } else { 1 });
        with_simd!(backend, simd => {
            let to_boxes = sums_to_boxes::<_, EUCLIDEAN>(simd, &block(query), &panel.map(|lanes| [lanes; 2]));
            assert_eq!([-1, 0].map(|less| within_gate(to_boxes, to_boxes[LANE] + less) >> LANE & 1), [0, 1]);
            [
                to_boxes[LANE],
                sum_to_box::<_, EUCLIDEAN>(simd, &block(query), &[block(row); 2]),
                whole_sum::<EUCLIDEAN>(backend, query, row),
                sums_to_panel::<_, EUCLIDEAN, PAIRS>(simd, scaled.as_chunks().0, &panel, &own_parts)[LANE]
                    + own_part(geometry, query),
            ]
        })
    }

    proptest! {
        #[test]
        fn every_level_sums_exactly(columns in prop::collection::vec((-4000..=4000i16, -4000..=4000i16), 1..=BLOCK_WORDS)) {
            let (query, row): (Vec<i16>, Vec<i16>) = columns.iter().copied().unzip();
            let apart = || columns.iter().map(|&(a, b)| i32::from(a - b));
            for backend in Level::available().map(Backend::at_most) {
                prop_assert_eq!(sums::<true>(backend, &query, &row), [apart().map(|apart| apart * apart).sum::<i32>(); 4]);
                prop_assert_eq!(sums::<false>(backend, &query, &row), [apart().map(i32::abs).sum::<i32>(); 4]);
            }
        }
    }

    #[test]
    fn the_farthest_rows_overflow_nothing() {
        let apart = 2 * i32::from(LARGEST_WORD);
        let (high, low) = (vec![LARGEST_WORD; MOST_WORDS], vec![-LARGEST_WORD; MOST_WORDS]);
        for backend in Level::available().map(Backend::at_most) {
            assert_eq!(sums::<true>(backend, &high[..1], &low[..1]), [apart * apart; 4]);
            let block = sums::<false>(backend, &high[..BLOCK_WORDS], &low[..BLOCK_WORDS]);
            assert_eq!(block, [apart * BLOCK_WORDS as i32; 4]);
            assert_eq!(whole_sum::<false>(backend, &high, &low), apart * MOST_WORDS as i32);
        }
    }
}
