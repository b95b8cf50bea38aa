"""The course of tuning: which searches it makes, and what it chooses from their scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .leave_one_out import Loss, Setting, is_clearly_better
from .tuning import DEPTHS, Candidate, Search, Trial, Tuning


class Outcome(NamedTuple):
    candidate: Candidate
    setting: Setting
    smoothing: float | None  # None for values
    last_search: Search | None  # None where nothing was tuned


@dataclass
class Stages:
    """Many trials tie but for rounding. To have them ranked as the library did, pass the losses that it `reported`."""

    tuning: Tuning
    reported: Mapping[Trial, float] = field(default_factory=dict)

    def outcomes(self) -> Iterator[Outcome]:
        """The outcome, or several where rounding may decide the one-standard-error rule."""
        tuning, candidates = self.tuning, self.tuning.candidates()
        if not tuning.is_tuned():
            yield from (Outcome(candidates[0], tuning.plain_setting(), own, None) for own in tuning.smoothings(None))
            return
        bests = [self.best(tuning.trials(Search("options", candidate))) for candidate in candidates]
        for winner in self.first_as_good(bests[:1], self.best(bests)):
            for search in self.last_searches(Search("options", winner.candidate)):
                for trial in self.chosen(search):
                    yield from (
                        Outcome(trial.candidate, trial.setting, own, search) for own in tuning.smoothings(trial)
                    )

    def results(self, outcome: Outcome) -> dict[Trial, Loss]:
        """The mean loss of each trial that is reported with an outcome, in the order of `tuning_results_`."""
        if outcome.last_search is None:
            return {}
        searches = [*(Search("options", candidate) for candidate in self.tuning.candidates()), outcome.last_search]
        trials = [trial for search in dict.fromkeys(searches) for trial in self.tuning.trials(search)]
        return {trial: self.tuning.known_scores[trial].mean() for trial in trials}

    def last_searches(self, search: Search) -> Iterator[Search]:
        """Where tuning stops after this search. It goes deeper for as long as the loss is falling."""
        tuning, deeper = self.tuning, Search("neighbors", search.candidate, search.depth + 1)
        adds_ks = deeper.depth < len(DEPTHS) and len(tuning.settings(deeper)) > len(tuning.settings(search))
        saw_enough = search.stage == "neighbors" or len(tuning.samples["options"].examples) == len(tuning.ordered)
        needs_large = not saw_enough and (len(tuning.settings(search)) > 1 or tuning.is_smoothing_free())
        for goes_deeper in self.is_falling(search) if adds_ks else {False}:
            if goes_deeper or needs_large:
                yield from self.last_searches(deeper if goes_deeper else search._replace(stage="neighbors"))
            else:
                yield search

    def is_falling(self, search: Search) -> set[bool]:
        """Whether the best trial is clearly better than any with up to about half of the largest k."""
        trials = self.tuning.trials(search)
        return self.beats(self.best(trials), self.best(trials, most=trials[-1].setting.n_neighbors // 2 + 1))

    def chosen(self, search: Search) -> set[Trial]:
        """The plain setting comes first, then the best cheap one, and then the best of ever larger k."""
        trials = self.tuning.trials(search)
        plain = trials[0]._replace(setting=self.tuning.plain_setting())
        limits = sorted({max(trial.setting.n_neighbors, DEPTHS[0]) for trial in trials})
        return self.first_as_good([plain, *(self.best(trials, most) for most in limits)], self.best(trials))

    def first_as_good(self, preferred: Sequence[Trial], best: Trial) -> set[Trial]:
        """The first of the `preferred` trials that the best does not clearly beat, or else the best."""
        possible = set()
        for trial in preferred:
            verdicts = {False} if trial == best else self.beats(best, trial)
            possible |= {trial} if False in verdicts else set()
            if True not in verdicts:
                return possible
        return possible | {best}

    def beats(self, trial: Trial, other: Trial) -> set[bool]:
        return is_clearly_better(self.tuning.known_scores[trial], self.tuning.known_scores[other])

    def best(self, trials: Sequence[Trial], most: int | None = None) -> Trial:
        """The first with the least mean loss, among those of up to `most` neighbours."""

        def mean_loss(trial: Trial) -> float:
            return self.reported[trial] if trial in self.reported else self.tuning.known_scores[trial].mean().total

        return min((trial for trial in trials if most is None or trial.setting.n_neighbors <= most), key=mean_loss)
