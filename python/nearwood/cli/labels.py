"""A classifier's classes as text, and the class that a text names."""

from typing import Any

from numpy.typing import NDArray

from nearwood import _core
from nearwood._input.plain import plain_labels
from nearwood._input.spelling import Spelling


def spelt(label: Any) -> str:
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


class ClassNames:
    """Finds a class however a file or an option spells it."""

    def __init__(self, classes: NDArray[Any], spelling: Spelling) -> None:
        self.labels, self._spelling = plain_labels(classes), spelling
        as_written = dict(zip(map(spelt, classes), self.labels, strict=True))
        self._exact = as_written | {label: label for label in self.labels}
        self._by_meaning = {self.meaning(label): label for label in self.labels}

    def meaning(self, label: Any) -> Any:
        """Return the number, boolean, time or clean text that a label spells."""
        if isinstance(label, int | float):
            return label
        value = _core.spelt_value(str(label), self._spelling)
        return label if value is None else value

    def find(self, label: Any) -> Any:
        """Return None where no class is meant."""
        return self._exact[label] if label in self._exact else self._by_meaning.get(self.meaning(label))
