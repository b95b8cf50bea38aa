"""What tuning does with values: the squared error, and the share of the variance that a column explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .content_order import Example
from .information import about_values, column_information
from .leave_one_out import Loss, LossOf, Neighborhood
from .moments import standardised
from .sampling import TuningSample
from .tuning import Tuning
from .vote import mean_vote

FLOAT32_EPSILON = 2.0**-23
"""Unlike a loss of classes, a squared error has no bound, so its rounding is reckoned as a share."""


def without_unit(sample: TuningSample) -> TuningSample:
    z = standardised([example.target for example in sample.examples], [example.weight for example in sample.examples])
    return sample._replace(examples=[e._replace(target=own) for e, own in zip(sample.examples, z, strict=True)])


@dataclass(kw_only=True)
class ValueTuning(Tuning):
    """Each sample's values are standardised, so that losses are shares of its variance."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.samples = {stage: without_unit(sample) for stage, sample in self.samples.items()}
        z = [example.target for sample in self.samples.values() for example in sample.examples]
        self.extremes = min(z), max(z)

    def loss_on(self, sample: TuningSample) -> LossOf:
        return self.loss

    def loss(self, neighborhood: Neighborhood, target: Any) -> Loss:
        voters, (k, weights), is_certain = neighborhood
        error = (mean_vote(voters, k, weights) - target) ** 2
        doubt = error * FLOAT32_EPSILON if is_certain else max((z - target) ** 2 for z in self.extremes)
        return Loss({"loss": error}, {"loss": doubt})

    def information(self, examples: Sequence[Example]) -> list[float]:
        return column_information(examples, self.schema.categories, about_values)
