"""Arrays of one length, which print as a table and make a data frame."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from nearwood._residuals import Floats
from nearwood.evaluation.layout import Grid, Sheet, Shown, as_json


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Shown):
    """Figures of the `positive` class. Each further field is an array."""

    positive: Any

    def to_dict(self) -> dict[str, list[Any]]:
        """Return a list for each array, as `pd.DataFrame` and `json.dumps` take them. An undefined figure is None."""
        return {
            name: array.tolist() if array.ndim > 1 else list(map(as_json, array.tolist()))
            for name, array in self._arrays().items()
        }

    def _arrays(self) -> dict[str, Floats]:
        return {name: array for name, array in vars(self).items() if name != "positive"}

    @abstractmethod
    def _grid(self) -> Grid: ...

    def _notes(self) -> list[str]:
        return []

    def _sheet(self) -> Sheet:
        grid = self._grid()
        return Sheet(grid.caption, [grid._replace(caption="")], self._notes())
