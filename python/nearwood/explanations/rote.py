"""The explanation of a rote classifier: the rows that match, or the fallback's reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from nearwood import _core
from nearwood._display import first_few
from nearwood.explanations.base import Explanation, Question


@dataclass(frozen=True, repr=False)
class RoteExplanation(Explanation):
    """The training rows that are exact `matches`. Without any, `fallback` is that model's explanation."""

    matches: list[int]
    fallback: Explanation | None

    @classmethod
    def of(cls, question: Question, fallback: Callable[[Question], Explanation] | None) -> Self:
        matches, model = _core.rote_evidence(question.model, question.table), _core.rote_fallback(question.model)
        reasons = None
        if fallback and model and not matches:
            # The fallback has no decision of its own, but its reasons must lead to this label.
            reasons = fallback(question.put_to(model.with_decision(question.model.decision)))
        return cls(*question.answer(), matches, reasons)

    def _reasons(self) -> list[str]:
        if self.matches:
            return [f"Training rows that match exactly: {first_few(self.matches)}"]
        if self.fallback is None:
            return ["No training row matches, so these are the class shares of all rows."]
        return ["No training row matches, so the fallback answers.", *self.fallback._reasons()]
