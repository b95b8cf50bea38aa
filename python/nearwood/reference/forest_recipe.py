"""All that decides a forest, but for its table. Nothing here is left to tuning."""

from collections.abc import Sequence
from typing import NamedTuple


class Setting(NamedTuple):
    """What may differ between the trees. All numbers are counts."""

    splitter: str
    max_features: int
    min_samples_split: int = 2
    min_samples_leaf: int = 1


class Recipe(NamedTuple):
    """The trees take turns with the `settings`. A regressor ignores the `criterion`."""

    settings: Sequence[Setting]
    n_estimators: int
    random_state: int = 0
    criterion: str = "gini"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    bootstrap: bool = True
    max_samples: float | None = None
    calibrate: bool = False
    boost: bool = False

    @property
    def first_stage(self) -> range:
        """The trees that learn the target itself. The others learn what these get wrong."""
        return range((self.n_estimators + 1) // 2 if self.boost else self.n_estimators)

    def draw_count(self, units: int) -> int:
        if self.max_samples is None:
            return units
        return self.max_samples if isinstance(self.max_samples, int) else max(int(self.max_samples * units), 1)
