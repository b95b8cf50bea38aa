"""The options that a nearest-neighbour model may choose among, whatever it predicts, and their scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from .content_order import Example, without
from .distances import INEXACT, MINKOWSKI_FAMILY, NO_WEIGHTS
from .information import relative_weights
from .leave_one_out import Loss, LossOf, Score, Setting, leave_one_out
from .sampling import FEWEST_ROWS, TuningSample, large_sample, small_sample, tuning_order
from .schema import Schema, Table
from .space import Encoding, FitEncoding, Space, SpaceOptions

PLAIN_NEIGHBORS = 5
DEPTHS = (45, 125, 375, 1000)
"""The most neighbours of one search after another. Up to the first, k costs little time."""

VOTES = ("uniform", "distance", "inverse_square")

Encode = Callable[[Table, Collection[int], Sequence[Any], Sequence[float]], Encoding]
"""Learns an encoding from imputed rows, the positions of their category columns, their targets and their weights."""


class Candidate(NamedTuple):
    """The options that shape distances."""

    metric: str
    scale: str | None
    encodes_categories: bool
    weighs_columns: bool


class Trial(NamedTuple):
    stage: str  # "options" on the small sample, or "neighbors" on the large one
    candidate: Candidate
    setting: Setting


class Search(NamedTuple):
    """One search for each scored row, which scores every setting of up to `DEPTHS[depth]` neighbours."""

    stage: str
    candidate: Candidate
    depth: int = 0


def neighbor_counts(most: int) -> list[int]:
    """Every k up to 9, and then odd ones, each about a quarter above the last."""
    ks = list(range(1, 10))
    while ks[-1] <= most:
        ks.append((ks[-1] + ks[-1] // 4) | 1)
    return [k for k in ks if k <= most]


@dataclass(kw_only=True)
class Tuning(ABC):
    """One table and a model's options. "auto", or None for a flag, leaves an option free."""

    examples: Sequence[Example]
    schema: Schema
    encode: Encode
    space: SpaceOptions
    n_neighbors: int | str
    weights: str
    encodes_categories: bool | None
    weighs_columns: bool | None
    known_scores: dict[Trial, Score] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.ordered = tuning_order(self.examples, self.schema.categories)
        self.samples = {"options": small_sample(self.ordered), "neighbors": large_sample(self.ordered)}

    @abstractmethod
    def loss_on(self, sample: TuningSample) -> LossOf: ...

    @abstractmethod
    def information(self, examples: Sequence[Example]) -> list[float]:
        """What each column tells about the targets of these examples."""

    def encoding(self, examples: Sequence[Example], held_out: Collection[int]) -> FitEncoding:
        """How to encode the categories of these examples without the targets of some."""
        kept = [i for i in range(len(examples)) if i not in held_out]
        targets, weights = [examples[i].target for i in kept], [examples[i].weight for i in kept]
        return lambda rows, categorical: self.encode([rows[i] for i in kept], categorical, targets, weights)

    def plain_setting(self) -> Setting:
        k = min(PLAIN_NEIGHBORS, len(self.examples)) if self.n_neighbors == "auto" else int(self.n_neighbors)
        return Setting(k, VOTES[0] if self.weights == "auto" else self.weights)

    def settings(self, search: Search) -> list[Setting]:
        """In the order that wins ties."""
        plain, sample = self.plain_setting(), self.samples[search.stage]
        most = min(DEPTHS[search.depth], len(sample.examples) // 2, sample.fewest_voters())
        ks = neighbor_counts(most) if self.n_neighbors == "auto" else [plain.n_neighbors]
        is_vote_free = self.weights == "auto" and self.space.metric != "inner_product"
        return [Setting(k, vote) for vote in (VOTES if is_vote_free else [plain.weights]) for k in ks]

    def candidates(self) -> list[Candidate]:
        """Every combination of the free options that can make a difference, in the order that wins ties."""
        used = [j for j in range(self.schema.width) if any(example.row[j] is not None for example in self.examples)]
        has_categories = any(j in self.schema.categories for j in used)
        has_numbers = any(j not in self.schema.categories for j in used)
        metric = self.space.resolved_metric()[0]
        is_minkowski = metric in MINKOWSKI_FAMILY

        metrics, scales = [metric], [self.space.resolved_scale()]
        encodes, weighs = [bool(self.encodes_categories)], [bool(self.weighs_columns)]
        if self.is_metric_free():
            metrics.append("manhattan")
        if self.space.scale == "auto" and is_minkowski and has_numbers:
            scales += ["range", "rank"]
        if self.encodes_categories is None and is_minkowski and has_categories and self.tries_encoding():
            encodes.append(True)
        if self.weighs_columns is None and metric not in NO_WEIGHTS and len(used) > 1:
            weighs.append(True)
        return [Candidate(m, s, e, w) for w, e, s, m in product(weighs, encodes, scales, metrics)]

    def is_metric_free(self) -> bool:
        return self.space.metric == "auto" and self.space.p is None

    def is_smoothing_free(self) -> bool:
        return False

    def smoothings(self, chosen: Trial | None) -> set[float | None]:
        """The smoothing that goes with the chosen trial, or several where rounding may decide."""
        return {None}

    def tries_encoding(self) -> bool:
        return True

    def is_tuned(self) -> bool:
        is_free = (
            self.is_metric_free()
            or self.is_smoothing_free()
            or "auto" in (self.n_neighbors, self.weights, self.space.scale)
            or None in (self.encodes_categories, self.weighs_columns)
        )
        has_room = all(self.plain_setting().n_neighbors <= sample.fewest_voters() for sample in self.samples.values())
        return is_free and len(self.examples) >= FEWEST_ROWS and has_room

    def weights_in_use(self, candidate: Candidate, learnt_from: Sequence[Example]) -> list[float] | None:
        given = self.space.params.get("w")
        if not candidate.weighs_columns:
            return None if given is None else list(given)
        learnt = relative_weights(self.information(learnt_from))
        return [w * (1 if given is None else given[j]) for j, w in enumerate(learnt)]

    def feature_weights(self, candidate: Candidate) -> list[float] | None:
        """The weights of the fitted model, if this candidate is chosen."""
        return self.weights_in_use(candidate, self.samples["neighbors"].examples)

    def fold_space(self, candidate: Candidate, examples: Sequence[Example], held_out: Sequence[int]) -> Space:
        """Scalings see every row, but nothing sees the targets that are held out."""
        w = self.weights_in_use(candidate, without(examples, held_out))
        params = self.space.params if w is None else {**self.space.params, "w": w}
        options = self.space._replace(metric=candidate.metric, scale=candidate.scale, params=params)
        encoding = self.encoding(examples, set(held_out)) if candidate.encodes_categories else None
        return Space(self.schema, [example.row for example in examples], (), options, encoding)

    def trials(self, search: Search) -> list[Trial]:
        """Scores them, if that has not been done."""
        settings, sample, candidate = self.settings(search), self.samples[search.stage], search.candidate
        trials = [Trial(search.stage, candidate, setting) for setting in settings]
        if trials[-1] not in self.known_scores:
            needs_folds = candidate.encodes_categories or candidate.weighs_columns or sample.has_groups
            is_exact = not candidate.weighs_columns and candidate.metric not in INEXACT
            losses: dict[int, dict[Setting, Loss]] = {}
            for fold in sample.folds() if needs_folds else [list(sample.shares)]:
                space, absent = (
                    self.fold_space(candidate, sample.examples, fold),
                    set(fold if sample.has_groups else ()),
                )
                scored, loss_of = [i for i in fold if i in sample.shares], self.loss_on(sample)
                losses |= leave_one_out(
                    space, sample.examples, scored, settings, loss_of, is_exact=is_exact, absent=absent
                )
            shares = list(sample.shares.values())
            self.known_scores |= {t: Score([losses[i][t.setting] for i in sample.shares], shares) for t in trials}
        return trials
