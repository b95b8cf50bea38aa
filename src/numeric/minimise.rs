//! Minimising a smooth function by L-BFGS. Every sum has a fixed order, so every machine takes the same steps.

use std::collections::VecDeque;

use crate::error::Result;

/// The steps that the estimate of the curvature remembers.
const MEMORY: usize = 8;
/// No step changes a parameter by more, so that a poor estimate cannot throw the search far off.
const LONGEST_STEP: f64 = 1.0;
/// Armijo's rule: a step must gain this share of what the slope promises.
const SUFFICIENT_GAIN: f64 = 1e-4;
/// A step that gains too little is cut to this share, at most `MOST_CUTS` times.
const CUT: f64 = 0.3;
const MOST_CUTS: usize = 5;

/// A function's value and gradient at one point.
pub struct Slope {
    pub value: f64,
    pub gradient: Vec<f64>,
}

struct Step {
    moved: Vec<f64>,
    gradient_change: Vec<f64>,
    /// The product of the two, which is positive.
    curvature: f64,
}

/// Takes up to `steps` steps downhill from `point`, and stops after one that gains less than `least_gain`.
/// It never moves to where the value is not a number.
pub fn minimise(
    mut point: Vec<f64>,
    (steps, least_gain): (usize, f64),
    function: impl Fn(&[f64]) -> Result<Slope>,
) -> Result<Vec<f64>> {
    let (mut here, mut history) = (function(&point)?, VecDeque::new());
    for _ in 0..steps {
        let direction = direction(&here.gradient, &history);
        let Some((next, there)) = line_search(&point, &here, &direction, &function)? else { break };
        let (moved, gradient_change) = (difference(&next, &point), difference(&there.gradient, &here.gradient));
        let (curvature, gain) = (dot(&moved, &gradient_change), here.value - there.value);
        if curvature > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front(Step { moved, gradient_change, curvature });
        }
        (point, here) = (next, there);
        if gain < least_gain {
            break;
        }
    }
    Ok(point)
}

/// The two-loop recursion. `history` has the latest step first.
fn direction(gradient: &[f64], history: &VecDeque<Step>) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut factors = Vec::new();
    for step in history {
        let factor = dot(&step.moved, &direction) / step.curvature;
        add_multiple(&mut direction, -factor, &step.gradient_change);
        factors.push(factor);
    }
    let scale = match history.front() {
        Some(step) => step.curvature / dot(&step.gradient_change, &step.gradient_change),
        None => 1.0 / dot(gradient, gradient).sqrt(),
    };
    direction.iter_mut().for_each(|part| *part *= scale);
    for (step, factor) in history.iter().zip(factors).rev() {
        let correction = factor - dot(&step.gradient_change, &direction) / step.curvature;
        add_multiple(&mut direction, correction, &step.moved);
    }
    direction
}

fn line_search(
    point: &[f64],
    here: &Slope,
    direction: &[f64],
    function: impl Fn(&[f64]) -> Result<Slope>,
) -> Result<Option<(Vec<f64>, Slope)>> {
    let promise = dot(direction, &here.gradient);
    if !(promise.is_finite() && promise < 0.0) {
        return Ok(None);
    }
    let mut length = LONGEST_STEP / direction.iter().fold(LONGEST_STEP, |most, part| part.abs().max(most));
    for _ in 0..=MOST_CUTS {
        let mut next = point.to_vec();
        add_multiple(&mut next, length, direction);
        let there = function(&next)?;
        if there.value <= here.value + SUFFICIENT_GAIN * length * promise {
            return Ok(Some((next, there)));
        }
        length *= CUT;
    }
    Ok(None)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

pub fn add_multiple(sums: &mut [f64], factor: f64, parts: &[f64]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += factor * part);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_rosenbrocks_valley() {
        let valley = |point: &[f64]| {
            let (across, along) = (point[1] - point[0] * point[0], 1.0 - point[0]);
            let gradient = vec![-400.0 * across * point[0] - 2.0 * along, 200.0 * across];
            Ok(Slope { value: 100.0 * across * across + along * along, gradient })
        };
        let found = minimise(vec![-0.5, 1.0], (500, 0.0), valley).unwrap();
        assert!(found.iter().all(|part| (part - 1.0).abs() < 1e-5), "{found:?}");
    }

    #[test]
    fn it_stays_where_the_function_has_a_value() {
        let cliff = |point: &[f64]| {
            Ok(Slope { value: if point[0] < 0.5 { -point[0] } else { f64::NAN }, gradient: vec![-1.0] })
        };
        assert!((0.4..0.5).contains(&minimise(vec![0.0], (20, 0.0), cliff).unwrap()[0]));
    }
}
