//! Keeping the points that may be among one query's neighbours.

use std::rc::Rc;

use crate::error::Result;
use crate::numeric::{ordered_bits, power_of_two};
use crate::runtime::memory;

#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    /// The `k` nearest rows, and every row tied with the last of them.
    Nearest(usize),
    Within(f64),
    /// Those of the `k` nearest that are within a radius.
    NearestWithin(usize, f64),
}

impl Wanted {
    /// 0 for a radius search.
    pub(super) fn k(self) -> usize {
        if let Self::Nearest(k) | Self::NearestWithin(k, _) = self { k } else { 0 }
    }

    fn radius(self) -> f64 {
        if let Self::Within(radius) | Self::NearestWithin(_, radius) = self { radius } else { f64::INFINITY }
    }

    /// The same, but no farther than a `radius`.
    pub(super) fn within(self, radius: f64) -> Self {
        match self.k() {
            0 => Self::Within(self.radius().min(radius)),
            k => Self::NearestWithin(k, self.radius().min(radius)),
        }
    }

    /// The farthest that a neighbour may be, given the ascending distances of some points and the rows of each.
    #[inline]
    pub(super) fn farthest(self, points: impl Iterator<Item = (f64, usize)>) -> f64 {
        let (k, mut rows) = (self.k(), 0);
        let kth = points.take(k).find(|&(_, own)| {
            rows += own;
            rows >= k
        });
        kth.map_or(f64::INFINITY, |(distance, _)| distance).min(self.radius())
    }
}

/// A point among the neighbours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub distance: f64,
    pub point: u32,
}

/// A point whose key lies between two bounds.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub least: f64,
    pub greatest: f64,
    pub point: u32,
}

impl Candidate {
    pub fn exact(key: f64, point: u32) -> Self {
        Self { least: key, greatest: key, point }
    }

    pub fn is_exact(&self) -> bool {
        self.least == self.greatest
    }

    pub fn at_least(least: f64, point: u32) -> Self {
        Self { least, greatest: f64::INFINITY, point }
    }
}

/// Up to this `k`, the limit follows every offer; beyond it, it is set when the candidates are tidied.
const SORTED: usize = 48;

/// Whether a point may be a neighbour at all.
pub type Admits = Rc<dyn Fn(u32) -> bool>;

#[derive(Default)]
pub struct Collector {
    /// Without it, every point may.
    pub admits: Option<Admits>,
    /// 0 for a radius search, whose limit never moves.
    k: usize,
    /// The `k` smallest upper bounds so far, ascending.
    best: Vec<f64>,
    limit: f64,
    candidates: Vec<Candidate>,
    tidy_at: usize,
}

/// Every key that can round to the same distance as `key` is at most this.
#[inline(always)]
fn with_ties(key: f64) -> f64 {
    key * (1.0 + power_of_two(-47).copysign(key)) + f64::MIN_POSITIVE
}

/// Moves the items that pass to the front, without a branch, and returns their number.
#[inline(always)]
pub fn keep<T: Copy>(items: &mut [T], passes: impl Fn(&T) -> bool) -> usize {
    let mut count = 0;
    for at in 0..items.len() {
        let item = items[at];
        items[count] = item;
        count += usize::from(passes(&item));
    }
    count
}

impl Collector {
    /// `key_near` gives the key of a distance, give or take rounding.
    #[inline]
    pub fn start_for(&mut self, wanted: Wanted, key_near: impl Fn(f64) -> f64) {
        let limit = if let Wanted::Nearest(_) = wanted { f64::INFINITY } else { with_ties(key_near(wanted.radius())) };
        self.start(wanted.k(), limit);
    }

    /// Moves the candidates to `out`, and forgets all of them but the limit that they set.
    pub fn start_over(&mut self, out: &mut Vec<Candidate>) {
        self.tidy();
        std::mem::swap(&mut self.candidates, out);
        self.start(self.k, self.limit);
    }

    fn start(&mut self, k: usize, limit: f64) {
        debug_assert!(!limit.is_nan());
        (self.k, self.limit, self.tidy_at) = (k, limit, if k <= SORTED { 4 * k + 16 } else { k + k / 2 });
        self.candidates.clear();
        self.best.clear();
        self.best.resize(if k <= SORTED { k } else { 0 }, f64::INFINITY);
    }

    /// No point whose key is above this can be a neighbour.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The candidates held, some of which the limit may have passed by.
    pub fn held(&self) -> usize {
        self.candidates.len()
    }

    #[inline(always)]
    pub fn offer(&mut self, candidate: Candidate) -> Result<()> {
        debug_assert!(candidate.least <= candidate.greatest, "{candidate:?}");
        if candidate.least > self.limit || self.admits.as_ref().is_some_and(|admits| !admits(candidate.point)) {
            return Ok(());
        }
        memory::push(&mut self.candidates, candidate)?;
        if !self.best.is_empty() {
            // An insertion without branches: where the new bound lands is unpredictable.
            let (new, mut previous) = (candidate.greatest, f64::NEG_INFINITY);
            for slot in &mut self.best {
                let pushed = if previous > new { previous } else { new };
                previous = *slot;
                *slot = if pushed < previous { pushed } else { previous };
            }
            debug_assert!(self.best.is_sorted());
            self.limit = with_ties(self.best[self.k - 1]).min(self.limit);
        }
        if self.candidates.len() >= self.tidy_at {
            self.tidy();
        }
        Ok(())
    }

    /// Drops the candidates that are beyond the limit, and returns the others.
    pub fn tidy(&mut self) -> &mut [Candidate] {
        if self.k == 0 {
            // A radius never moves, so this is not worth asking for again.
            self.tidy_at = usize::MAX;
            return &mut self.candidates;
        }
        if self.k > SORTED && self.candidates.len() >= self.k {
            let (_, kth, _) =
                self.candidates.select_nth_unstable_by_key(self.k - 1, |candidate| ordered_bits(candidate.greatest));
            self.limit = with_ties(kth.greatest).min(self.limit);
        }
        let kept = keep(&mut self.candidates, |candidate| candidate.least <= self.limit);
        self.candidates.truncate(kept);
        self.tidy_at = self.tidy_at.max(kept + kept / 2);
        &mut self.candidates
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn keeps_the_nearest_and_their_ties(keys in prop::collection::vec(-20..20i8, 80..400), k in 1..80usize) {
            let mut collector = Collector::default();
            collector.start_for(Wanted::Nearest(k), |distance| distance);
            for (point, &key) in (0..).zip(&keys) {
                collector.offer(Candidate { least: key.into(), greatest: key.into(), point }).unwrap();
            }
            let mut kept: Vec<u32> = collector.tidy().iter().map(|candidate| candidate.point).collect();
            kept.sort_unstable();
            let mut sorted = keys.clone();
            sorted.sort_unstable();
            let expected: Vec<u32> = (0..keys.len() as u32).filter(|&at| keys[at as usize] <= sorted[k - 1]).collect();
            prop_assert_eq!(kept, expected);
        }
    }
}
