"""Checking a rote model, and through it its fallback."""

from collections.abc import Iterator, Sequence
from typing import Any

from nearwood import _core, reference
from nearwood.reference.schema import Row
from nearwood.verification.check import Check, Expected, Subject, Training
from nearwood.verification.refit import refit
from nearwood.verification.report import Mismatch
from nearwood.verification.stored import compare_rows, stored_rows


class RoteCheck(Check[Expected]):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.stored = stored_rows(subject)
        self.reference = reference.RoteClassifier()
        refit(self.reference, subject, self.stored)

    def answers(self, rows: Sequence[Row], table: Any) -> Iterator[Expected]:
        subject = self.subject
        found = _core.rote_matches(subject.model, table, subject.n_jobs).tolist()
        others = None if subject.fallback is None else list(subject.fallback.answers(rows, table))
        for at, matches in enumerate(self.reference.matches(rows)):
            mismatches = [] if matches == found[at] else [Mismatch(at, "matches", matches, found[at])]
            if matches or others is None:
                [shares] = self.reference.predict_proba([rows[at]])
                yield Expected(shares.index(max(shares)), shares, mismatches)
            else:
                yield others[at]._replace(mismatches=[*mismatches, *others[at].mismatches])

    def fit(self, training: Training) -> Iterator[Mismatch]:
        return compare_rows(training, self.stored)
