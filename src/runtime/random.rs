//! Pseudo-random numbers that are the same on every machine and in every version, since fitted models depend on them.

/// Knuth's 64-bit linear congruential generator. Only the upper half of its state is used; the lower bits cycle early.
#[derive(Clone, Debug)]
pub struct Generator {
    state: u64,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// A number below `bound`, which is at most 2³².
    pub fn below(&mut self, bound: usize) -> usize {
        debug_assert!((1..=1 << 32).contains(&(bound as u64)));
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.state >> 32) * bound as u64) >> 32) as usize
    }

    /// The Fisher-Yates shuffle.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
