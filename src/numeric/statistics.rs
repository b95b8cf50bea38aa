//! Order statistics and moments of one column.

use super::exact_sum::{fsum_of, sum_of_pairs};
use super::units::unit_for;

/// The smallest and the largest of values. Gaps are passed over.
pub fn extremes(values: &[f64]) -> (f64, f64) {
    const LANES: usize = 8;
    let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    let mut take = |values: &[f64]| {
        for (lane, &value) in values.iter().enumerate() {
            least[lane] = if value < least[lane] { value } else { least[lane] };
            most[lane] = if value > most[lane] { value } else { most[lane] };
        }
    };
    let (chunks, rest) = values.as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| take(chunk));
    take(rest);
    (least.into_iter().fold(f64::INFINITY, f64::min), most.into_iter().fold(f64::NEG_INFINITY, f64::max))
}

pub fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    mean_and_deviation_with_zeros(values, 0)
}

/// As if so many `zeros` were among the values too.
pub fn mean_and_deviation_with_zeros(values: &[f64], zeros: usize) -> (f64, f64) {
    let (least, most) = extremes(values);
    let unit = unit_for(most.max(-least));
    let count = (values.len() + zeros) as f64;
    let mean = fsum_of(values, |value| value * unit) / count;
    let mut squares = sum_of_pairs(values, values, |value, _| (value * unit - mean) * (value * unit - mean));
    // A multiple by a power of two is exact.
    let multiples = (0..usize::BITS).map(|bit| zeros & (1 << bit)).filter(|&multiple| multiple > 0);
    multiples.for_each(|multiple| squares.add(mean * mean * multiple as f64));
    let squares = squares.total();
    (mean / unit, ((squares / count).sqrt() / unit).max(0.0_f64.next_up()))
}

pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// Interpolates linearly, as NumPy does. The values are reordered.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let position = (values.len() - 1) as f64 * share;
    let (_, &mut below, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let fraction = position.fract();
    if fraction == 0.0 {
        return below;
    }
    let (above, _) = extremes(above);
    if above == below { below } else { below * (1.0 - fraction) + above * fraction }
}

/// The greatest value at or below the lower quartile's position, and the least at or above the upper one's.
pub fn quartile_bounds(values: &mut [f64]) -> (f64, f64) {
    let last = values.len() - 1;
    let mut at = |position| *values.select_nth_unstable_by(position, f64::total_cmp).1;
    (at(last / 4), at(last - last / 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deviation_survives_any_unit() {
        for unit in [1e-300, 1.0, 1e300] {
            assert_eq!(mean_and_deviation(&[-unit, unit]), (0.0, unit));
        }
    }
}
