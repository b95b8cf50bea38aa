//! Where a threshold lies between two neighbouring values.

use std::io::Write;

/// The shortest decimal within 2 ulp of the midpoint with `low <= threshold < high`, else `low`.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let (below, above) = (middle.next_down(), middle.next_up());
    let near = [middle, below, above, below.next_down(), above.next_up()];
    near.into_iter().filter(|value| (low..high).contains(value)).min_by_key(|&value| digits(value)).unwrap_or(low) + 0.0
}

/// The significant digits of the shortest decimal that reads back as `value`.
fn digits(value: f64) -> usize {
    let mut text = [0; 32];
    write!(&mut text[..], "{value:e}").expect("no float is longer than 24 characters");
    text.iter().take_while(|&&byte| byte != b'e').filter(|byte| byte.is_ascii_digit()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_are_short_and_separate_the_values() {
        assert_eq!(between(1.72, 1.75), 1.735);
        assert_eq!(between(0.1, 0.2), 0.15);
        assert_eq!(between(1.0, 1.0_f64.next_up()), 1.0);
        assert_eq!(between(-f64::MAX, f64::MAX), 0.0);
        assert_eq!(between(1e308, 1.6e308), 1.3e308);
    }
}
