//! The MDL penalty of a split: the bits that it takes to say which of its column's splits it is.

use super::candidate::{Candidate, Cut};
use super::data::TreeData;
use super::sorting::Record;

/// One bit a category would only break even on a column that names each row.
const BITS_PER_CATEGORY: f64 = 1.5;
/// A threshold costs at most this many bits more than naming a row, so that one outlier cannot price its column out.
const MOST_EXTRA_BITS: f64 = 4.0;

pub fn penalty_bits(data: &TreeData, node_rows: usize, candidate: &Candidate) -> f64 {
    let value = |record: Record| data.value(&data.columns[candidate.column], record);
    let any_row = libm::log2(node_rows as f64);
    match candidate.cut {
        Cut::Among(_) => {
            let free = (candidate.categories - 1) as f64;
            BITS_PER_CATEGORY * (free + libm::log2(1.0 - libm::exp2(-free)))
        }
        Cut::Present => any_row,
        // A threshold in a wide gap is cheap.
        Cut::Between { low, high, .. } => {
            let [least, greatest] = candidate.span.map(value);
            libm::log2((greatest - least) / (value(high) - value(low))).min(any_row + MOST_EXTRA_BITS)
        }
    }
}
