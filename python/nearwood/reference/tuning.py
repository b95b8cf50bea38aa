"""Choosing the options of a nearest-neighbour model, whatever it predicts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from .content_order import Example, without
from .distances import MINKOWSKI_FAMILY
from .information import relative_weights
from .leave_one_out import Loss, Neighborhood, Score, Setting, is_clearly_better, leave_one_out
from .sampling import FEWEST_ROWS, large_sample, small_sample, tuning_order
from .schema import Schema, Table
from .space import Encoding, FitEncoding, Space, SpaceOptions

PLAIN_NEIGHBORS = 5
MOST_NEIGHBORS = 45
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
    def loss(self, neighborhood: Neighborhood, target: Any) -> Loss: ...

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

    def settings(self) -> list[Setting]:
        """In the order that wins ties."""
        plain, most = self.plain_setting(), min(MOST_NEIGHBORS, len(self.ordered) // 2)
        ks = range(1, most + 1) if self.n_neighbors == "auto" else [plain.n_neighbors]
        return [Setting(k, vote) for vote in (VOTES if self.weights == "auto" else [plain.weights]) for k in ks]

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
        if self.weighs_columns is None and metric not in ("mahalanobis", "haversine") and len(used) > 1:
            weighs.append(True)
        return [Candidate(m, s, e, w) for w, e, s, m in product(weighs, encodes, scales, metrics)]

    def is_metric_free(self) -> bool:
        return self.space.metric == "auto" and self.space.p is None

    def tries_encoding(self) -> bool:
        return True

    def is_tuned(self) -> bool:
        is_free = (
            self.is_metric_free()
            or "auto" in (self.n_neighbors, self.weights, self.space.scale)
            or None in (self.encodes_categories, self.weighs_columns)
        )
        has_room = self.plain_setting().n_neighbors < len(self.samples["options"].examples)
        return is_free and len(self.examples) >= FEWEST_ROWS and has_room

    def last_stage(self) -> str:
        saw_all = len(self.samples["options"].examples) == len(self.ordered)
        return "options" if saw_all or len(self.settings()) == 1 else "neighbors"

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

    def scores(self, stage: str, candidate: Candidate) -> dict[Trial, Score]:
        settings = self.settings()
        trials = [Trial(stage, candidate, setting) for setting in settings]
        if trials[0] not in self.known_scores:
            sample = self.samples[stage]
            learns = candidate.encodes_categories or candidate.weighs_columns
            is_exact = not candidate.weighs_columns and candidate.metric not in ("minkowski", "haversine")
            losses: dict[int, dict[Setting, Loss]] = {}
            for fold in sample.folds() if learns else [list(sample.shares)]:
                space = self.fold_space(candidate, sample.examples, fold)
                losses |= leave_one_out(space, sample.examples, fold, settings, self.loss, is_exact=is_exact)
            shares = list(sample.shares.values())
            self.known_scores |= {t: Score([losses[i][t.setting] for i in sample.shares], shares) for t in trials}
        return {trial: self.known_scores[trial] for trial in trials}

    def results(self, chosen: Candidate) -> dict[Trial, Loss]:
        """The mean loss of each trial that leads to this candidate, in the order of `tuning_results_`."""
        if not self.is_tuned():
            return {}
        runs = [*(("options", candidate) for candidate in self.candidates()), (self.last_stage(), chosen)]
        return {trial: score.mean() for run in dict.fromkeys(runs) for trial, score in self.scores(*run).items()}

    def choices(self, reported: Mapping[Trial, float] | None = None) -> Iterator[tuple[Candidate, Setting]]:
        """The choice, or several where rounding may decide the one-standard-error rule.

        Many trials tie but for rounding. To have them ranked as the library did, pass the losses that it `reported`.
        """
        candidates = self.candidates()
        if not self.is_tuned():
            yield candidates[0], self.plain_setting()
            return

        def mean_loss(trial: Trial) -> float:
            return reported[trial] if reported and trial in reported else self.known_scores[trial].mean().total

        bests = [min(self.scores("options", candidate), key=mean_loss) for candidate in candidates]
        for winner in self.settle(bests, bests[0], mean_loss):
            trials = list(self.scores(self.last_stage(), winner.candidate))
            plain = trials[0]._replace(setting=self.plain_setting())
            yield from ((trial.candidate, trial.setting) for trial in self.settle(trials, plain, mean_loss))

    def settle(self, trials: Sequence[Trial], plain: Trial, mean_loss: Callable[[Trial], float]) -> set[Trial]:
        """The best trial if it is clearly better than the plain one, which otherwise stays."""
        best = min(trials, key=mean_loss)
        verdicts = is_clearly_better(self.known_scores[best], self.known_scores[plain])
        return {best if is_better else plain for is_better in verdicts}
