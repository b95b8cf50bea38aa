//! Where a threshold lies between two neighbouring values.

/// Decimals of up to this many digits are 4 ulp apart or more, so only the two farthest floats near a midpoint can both
/// be such.
const DISTINCT_DIGITS: usize = 15;

/// The shortest decimal within 2 ulp of the midpoint with `low <= threshold < high`, else `low`.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let (below, above) = (middle.next_down(), middle.next_up());
    let near = [middle, below, above, below.next_down(), above.next_up()];
    let enough = if may_be_short(middle, [near[3], near[4]]) { DISTINCT_DIGITS } else { DISTINCT_DIGITS + 1 };
    let mut shortest = (usize::MAX, low);
    for value in near.into_iter().filter(|value| (low..high).contains(value)) {
        let own = digits(value);
        if own < shortest.0 {
            shortest = (own, value);
        }
        if own <= enough && value.is_normal() && value != near[3] {
            break;
        }
    }
    shortest.1 + 0.0
}

/// False only if no float from `least` to `greatest`, which are near `middle`, has [`DISTINCT_DIGITS`] or fewer.
fn may_be_short(middle: f64, [least, greatest]: [f64; 2]) -> bool {
    // The last of these powers is the greatest that a float holds exactly.
    const POWERS: [f64; 23] = {
        let (mut powers, mut at) = ([1.0; 23], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10.0;
            at += 1;
        }
        powers
    };
    let (fewest, most) = (POWERS[DISTINCT_DIGITS - 1], POWERS[DISTINCT_DIGITS]);
    let power = POWERS[POWERS.partition_point(|power| middle.abs() * power < most).saturating_sub(1)];
    let scaled = middle * power;
    // Such a decimal, times the power, is a whole number next to this, and dividing rounds as reading it does.
    let is_near = |whole: f64| (least..=greatest).contains(&(whole / power));
    let inner = scaled as i64 as f64;
    !(fewest + 1.0..most - 1.0).contains(&scaled.abs()) || is_near(inner) || is_near(inner + scaled.signum())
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
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        #[test]
        fn no_shortcut_misses_the_shortest(whole in -999_999_999_999_999_999..999_999_999_999_999_999i64, cut in 0..18u32, exponent in -40..20i32, off in 0..7u64) {
            let decimal: f64 = format!("{}e{exponent}", whole / 10i64.pow(cut)).parse().unwrap();
            let middle = f64::from_bits(decimal.to_bits().max(20) + off - 3);
            let [low, high] = [-1e-9, 1e-9].map(|step| middle + step * middle.abs().max(1e-300));
            let middle = low.midpoint(high);
            let near = [middle, middle.next_down(), middle.next_up(), middle.next_down().next_down(), middle.next_up().next_up()];
            let length = |value: &f64| format!("{value:e}").bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
            prop_assert_eq!(between(low, high), near.into_iter().min_by_key(length).unwrap());
        }
    }

    #[test]
    fn thresholds_are_short_and_separate_the_values() {
        assert_eq!(between(1.72, 1.75), 1.735);
        assert_eq!(between(0.1, 0.2), 0.15);
        let [low, high] = [12, 0].map(|ulps| f64::from_bits(9.626e-7_f64.to_bits() + 4 - ulps));
        assert_eq!(between(low, high), 9.626e-7);
        assert_eq!(between(1.0, 1.0_f64.next_up()), 1.0);
        assert_eq!(between(-f64::MAX, f64::MAX), 0.0);
        assert_eq!(between(1e308, 1.6e308), 1.3e308);
    }
}
