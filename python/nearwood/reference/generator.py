"""The pseudo-random numbers that fitted models depend on."""

from dataclasses import dataclass

# Knuth's 64-bit linear congruential generator.
MULTIPLIER = 6364136223846793005
INCREMENT = 1442695040888963407

# SplitMix64's step, and the shifts and factors of its finaliser.
GOLDEN_STEP = 0x9E3779B97F4A7C15
MIXING = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


@dataclass
class Generator:
    state: int

    def below(self, bound: int) -> int:
        self.state = (self.state * MULTIPLIER + INCREMENT) % 2**64
        return (self.state // 2**32) * bound // 2**32

    def branch(self, number: int) -> "Generator":
        """An unrelated generator for each number. This one stays as it is."""
        state = (self.state + (number + 1) * GOLDEN_STEP) % 2**64
        for shift, factor in MIXING:
            state = (state ^ state >> shift) * factor % 2**64
        return Generator(state)
