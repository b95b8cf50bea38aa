//! Groups of columns whose signed totals keep most of a Manhattan distance.
//!
//! The magnitude of a total is at most the total of the magnitudes, and equals it where the columns move together.

use super::word_rows::WordRows;
use crate::error::Result;
use crate::runtime::{Context, memory};
use crate::simd::Backend;

/// The pairs of sampled rows whose differences judge a grouping.
const PAIRS: usize = 256;

/// The first pass places every column, and the others move each to where it now adds most.
const PASSES: usize = 3;

/// The group of a column, and the sign that it has there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Membership {
    pub group: usize,
    pub sign: i32,
}

pub fn column_groups(sample: &WordRows, columns: usize, groups: usize, context: &Context) -> Result<Vec<Membership>> {
    let mut differences = memory::filled([0; PAIRS], columns)?;
    for pair in 0..PAIRS {
        let first = pair * sample.count() / PAIRS;
        let (a, b) = (sample.row(first), sample.row((first + sample.count() / 2) % sample.count()));
        for (column, (&a, &b)) in differences.iter_mut().zip(a.iter().zip(b)) {
            column[pair] = i32::from(a) - i32::from(b);
        }
    }
    let mut heaviest_first: Vec<usize> = (0..columns).collect();
    heaviest_first.sort_by_cached_key(|&column| -differences[column].iter().map(|apart| apart.abs()).sum::<i32>());

    let (mut members, mut totals) = (vec![Membership::default(); columns], vec![[0; PAIRS]; groups]);
    for &column in heaviest_first.iter().cycle().take(PASSES * columns) {
        context.check()?;
        Backend::current().vectorize(
            #[inline(always)]
            || {
                let (member, apart) = (&mut members[column], &differences[column]);
                add(&mut totals[member.group], apart, -member.sign);
                let mut least_loss = i32::MAX;
                // Starting elsewhere for each column spreads those that lose nothing anywhere.
                for group in (0..groups).map(|step| (column + step) % groups) {
                    for (sign, loss) in [1, -1].into_iter().zip(cancelled(&totals[group], apart)) {
                        if loss < least_loss {
                            (least_loss, *member) = (loss, Membership { group, sign });
                        }
                    }
                }
                add(&mut totals[member.group], apart, member.sign);
            },
        );
    }
    Ok(members)
}

#[inline(always)]
fn add(totals: &mut [i32; PAIRS], apart: &[i32; PAIRS], sign: i32) {
    totals.iter_mut().zip(apart).for_each(|(total, apart)| *total += sign * apart);
}

/// How much of a column's differences cancels against a group's, if it is added and if it is subtracted.
#[inline(always)]
fn cancelled(totals: &[i32; PAIRS], apart: &[i32; PAIRS]) -> [i32; 2] {
    let (mut overlap, mut opposed) = (0, 0);
    for (total, apart) in totals.iter().zip(apart) {
        let shared = total.abs().min(apart.abs());
        overlap += shared;
        opposed += if total ^ apart < 0 { shared } else { 0 };
    }
    [opposed, overlap - opposed]
}
