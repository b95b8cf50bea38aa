"""From the mean of the trees' class shares to probabilities, by two exponents that are fitted out of bag."""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

FLOOR = 0.02
"""As a share of its prior, what a class gets though no tree votes for it."""

LEAST_EXPONENT = 0.05
"""Where the best exponent is lower, it becomes this, and that of the priors becomes 1."""

LOSS_TOLERANCE = 0.03
"""The library stops where a further step promises under 0.01 of the summed loss, and a promise is only an estimate."""

CONVERGED = 1e-9
"""A step that lowers the loss by less is the last."""

HALVINGS = 40

Pair = tuple[float, float]


class Trial(NamedTuple):
    """The mean shares of the trees that did not see a row, the position of its class, and its weight."""

    shares: Sequence[float]
    truth: int
    weight: float


class Calibration(NamedTuple):
    exponent: float
    prior_exponent: float
    priors: Sequence[float]

    def apply(self, shares: Sequence[float]) -> list[float]:
        """In proportion to `(share / prior + FLOOR) ** exponent * prior ** prior_exponent`."""
        logs = log_probabilities(logarithms(shares, self.priors), (self.exponent, self.prior_exponent))
        return [math.exp(logs[c]) if c in logs else 0.0 for c in range(len(shares))]


def logarithms(shares: Sequence[float], priors: Sequence[float]) -> dict[int, Pair]:
    """What the two exponents multiply, for each class that has a prior."""
    return {
        c: (math.log(min(share / prior, sys.float_info.max) + FLOOR), math.log(prior))
        for c, (share, prior) in enumerate(zip(shares, priors, strict=True))
        if prior > 0
    }


def log_probabilities(terms: dict[int, Pair], exponents: Pair) -> dict[int, float]:
    scores = {c: of_share * exponents[0] + of_prior * exponents[1] for c, (of_share, of_prior) in terms.items()}
    top = max(scores.values())
    total = math.log(math.fsum(math.exp(score - top) for score in scores.values()))
    return {c: score - top - total for c, score in scores.items()}


class LogLoss:
    """The summed log loss of some trials, and a standard normal prior about 1 on each exponent. It is convex."""

    def __init__(self, trials: Sequence[Trial], priors: Sequence[float]) -> None:
        self.priors = priors
        self.rows = [(logarithms(shares, priors), c, weight) for shares, c, weight in trials if priors[c] > 0]

    def at(self, exponents: Pair) -> float:
        pull = math.fsum((exponent - 1) ** 2 for exponent in exponents) / 2
        return pull - math.fsum(weight * log_probabilities(terms, exponents)[c] for terms, c, weight in self.rows)

    def newton_step(self, exponents: Pair, *, holds_first: bool) -> Pair:
        slope, curvature = [exponent - 1 for exponent in exponents], [[1.0, 0.0], [0.0, 1.0]]
        for terms, truth, weight in self.rows:
            classes = [(terms[c], math.exp(log)) for c, log in log_probabilities(terms, exponents).items()]
            mean = [sum(p * own[i] for own, p in classes) for i in (0, 1)]
            for i in (0, 1):
                slope[i] += weight * (mean[i] - terms[truth][i])
                for j in (0, 1):
                    curvature[i][j] += weight * sum(p * (own[i] - mean[i]) * (own[j] - mean[j]) for own, p in classes)
        (a, b), (_, d) = curvature
        if holds_first:
            return 0.0, -slope[1] / d
        return (b * slope[1] - d * slope[0]) / (a * d - b * b), (b * slope[0] - a * slope[1]) / (a * d - b * b)

    def minimum(self, start: Pair, *, holds_first: bool = False) -> Pair:
        here, loss = start, self.at(start)
        while True:
            step = self.newton_step(here, holds_first=holds_first)
            for halvings in range(HALVINGS):
                there = here[0] + step[0] / 2**halvings, here[1] + step[1] / 2**halvings
                if (fall := loss - self.at(there)) >= -CONVERGED:
                    break
            if fall < CONVERGED:
                return here
            here, loss = there, loss - fall

    def calibration(self) -> Calibration:
        best = self.minimum((1.0, 1.0))
        return Calibration(*(best if best[0] >= LEAST_EXPONENT else (LEAST_EXPONENT, 1.0)), self.priors)

    def check(self, exponents: Pair) -> Iterator[str]:
        best = self.minimum(exponents)
        if exponents == (LEAST_EXPONENT, 1.0):
            exponents = best if best[0] < LEAST_EXPONENT else self.minimum(exponents, holds_first=True)
        elif exponents[0] < LEAST_EXPONENT:
            yield f"its exponent is below {LEAST_EXPONENT}"
        if (excess := self.at(exponents) - self.at(best)) > LOSS_TOLERANCE:
            yield f"the exponents {best} have a loss out of bag that is lower by {excess!r}"
