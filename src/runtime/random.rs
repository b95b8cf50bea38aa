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

    /// An unrelated generator for each `branch`, so that what a task draws depends on its place and not on its turn.
    pub fn branch(&self, branch: u64) -> Self {
        // The finaliser of SplitMix64.
        let mut state = self.state.wrapping_add((branch + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        state = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        state = (state ^ state >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self { state: state ^ state >> 31 }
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
