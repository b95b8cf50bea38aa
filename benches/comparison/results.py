"""What was measured."""

from dataclasses import dataclass, field
from typing import Literal

from .workload import LIBRARIES, NEARWOOD


@dataclass(frozen=True)
class Absence:
    """Why there is no figure."""

    status: Literal["skipped", "failed"]
    reason: str

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"


@dataclass(frozen=True)
class Measurement:
    runs: list[float]
    peak_bytes: int
    share_right: float
    # Where calls are timed one by one, `runs` holds each run's median and this its 99th percentile.
    p99s: list[float]

    @property
    def seconds(self) -> float:
        return min(self.runs)

    @property
    def p99(self) -> float | None:
        return self.p99s[self.runs.index(self.seconds)] if self.p99s else None


@dataclass(frozen=True)
class Held:
    held_bytes: int
    limit_bytes: float


@dataclass
class Result:
    name: str
    title: str
    share_label: str
    target: float | None
    outcomes: dict[str, Measurement | Absence] = field(default_factory=dict)
    footprint: Held | Absence | None = None
    peak_limit_bytes: float | None = None

    @property
    def measured(self) -> dict[str, Measurement]:
        return {name: o for name, o in self.outcomes.items() if isinstance(o, Measurement)}

    @property
    def nearwood_failed(self) -> bool:
        ours = [outcome for name, outcome in self.outcomes.items() if LIBRARIES[name] == LIBRARIES[NEARWOOD]]
        return any(isinstance(o, Absence) and o.status == "failed" for o in (*ours, self.footprint))
