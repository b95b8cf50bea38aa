//! Where a threshold lies between two neighbouring values.

/// Decimals of up to this many digits lie over 4 ulp apart, so no two of them are near one midpoint.
const DISTINCT_DIGITS: usize = 15;

/// The shortest decimal within 2 ulp of the midpoint with `low <= threshold < high`, else `low`.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let (below, above) = (middle.next_down(), middle.next_up());
    let near = [middle, below, above, below.next_down(), above.next_up()];
    let mut shortest = (usize::MAX, low);
    for value in near.into_iter().filter(|value| (low..high).contains(value)) {
        let own = digits(value);
        if own < shortest.0 {
            shortest = (own, value);
        }
        if own <= DISTINCT_DIGITS && value.is_normal() {
            break;
        }
    }
    shortest.1 + 0.0
}

/// The significant digits of the shortest decimal that reads back as `value`.
fn digits(value: f64) -> usize {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(value).as_bytes();
    let mantissa = &text[..text.iter().position(|&byte| byte == b'e').unwrap_or(text.len())];
    let is_significant = |byte: &u8| (b'1'..=b'9').contains(byte);
    let Some((first, last)) = mantissa.iter().position(is_significant).zip(mantissa.iter().rposition(is_significant))
    else {
        return 1;
    };
    last + 1 - first - usize::from(mantissa[first..last].contains(&b'.'))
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
