//! A query of the inner product, as the float32 and int8 screens take it.
//!
//! They centre and scale the rows as for a sum of squares. The query is only scaled, so a key is a *score*, the negated
//! product of the two vectors, over a scale, plus the query's key with the centre.

use super::screening::unit_of;
use crate::neighbors::collector::Candidate;
use crate::neighbors::query::Query;
use crate::numeric::power_of_two;
use crate::simd::Recipe;

#[derive(Clone, Copy, Debug)]
pub struct ProductQuery {
    scale: f64,
    of_centre: f64,
    /// What float64 loses on the centre's part of a key. The screens' own slack covers the rest of it.
    margin: f64,
}

impl ProductQuery {
    /// Writes the query's `vector`. A row's is its distance from the `centres` times the `multipliers`, whose squares
    /// are `scale` times the weights.
    #[inline(always)]
    pub fn new(
        (query, recipe): (&Query, &Recipe),
        (centres, multipliers, scale): (&[f64], &[f64], f64),
        vector: &mut [f32],
    ) -> Self {
        let weighted = || query.coordinates.iter().zip(multipliers).map(|(value, multiplier)| value * multiplier);
        // A query's length changes no order, so each is brought to the size of the rows.
        let unit = unit_of(weighted().fold(0.0, |peak, value| value.abs().max(peak)));
        vector.iter_mut().zip(weighted()).for_each(|(cell, value)| *cell = (value * unit) as f32);
        let (mut of_centre, mut magnitude) = (0.0, 0.0);
        for ((value, centre), axis) in query.coordinates.iter().zip(centres).zip(&recipe.axes) {
            let term = axis.weight * (value * centre);
            (of_centre, magnitude) = (of_centre - term, magnitude + term.abs());
        }
        // The proxy's own margin is what underflow can lose, once in each of the two sums.
        let margin = magnitude * (centres.len() + 8) as f64 * power_of_two(-51) + 2.0 * query.proxy.gate(0.0);
        Self { scale: scale * unit, of_centre, margin }
    }

    /// No row whose score is above this is a neighbour.
    #[inline(always)]
    pub fn gate(&self, query: &Query) -> f64 {
        (query.collector.limit() - self.of_centre + self.margin) * self.scale
    }

    /// A point whose score lies between two bounds.
    #[inline(always)]
    pub fn candidate(&self, least: f64, greatest: f64, point: usize) -> Candidate {
        Candidate {
            least: least / self.scale + self.of_centre - self.margin,
            greatest: greatest / self.scale + self.of_centre + self.margin,
            point: point as u32,
        }
    }
}
