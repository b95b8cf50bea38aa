"""What a family of workloads has to provide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .datasets import Data, Sources

THREADS = 2
NEARWOOD = "nearwood"
# No peer: the plain fit that a self-tuning one is timed against.
PLAIN = "nearwood-plain"
# nearwood on a pandas frame, as the peer of nearwood on another library's.
FROM_PANDAS = "nearwood-pandas"
# nearwood's own kd-tree, as the peer of its automatic choice.
KD_TREE = "nearwood-kd-tree"
# nearwood on the same table before it got its gaps.
NO_GAPS = "nearwood-no-gaps"
# No peer: nearwood's queries alone, on a warm index.
WARM = "nearwood-warm"
SCIKIT_LEARN = "scikit-learn"

# Each contender's name, and the distribution that provides it.
LIBRARIES = {
    NEARWOOD: "nearwood",
    PLAIN: "nearwood",
    FROM_PANDAS: "nearwood",
    KD_TREE: "nearwood",
    NO_GAPS: "nearwood",
    WARM: "nearwood",
    SCIKIT_LEARN: "scikit-learn",
    "onedal": "scikit-learn-intelex",
    "faiss": "faiss-cpu",
    "faiss-panorama": "faiss-cpu",
    "faiss-ivf-panorama": "faiss-cpu",
    "kmknn": "ann-search",
    "pynndescent": "pynndescent",
    "scipy": "scipy",
    "sparse-dot-topn": "sparse-dot-topn",
    "pykdtree": "pykdtree",
    "pynanoflann": "pynanoflann",
    "simsimd": "simsimd",
    "xgboost": "xgboost-cpu",
    "lightgbm": "lightgbm",
    "ydf": "ydf",
    "fastforest": "fastforest",
    "shap": "shap",
    "onnxruntime": "onnxruntime",
    "tl2cgen": "tl2cgen",
    "duckdb": "duckdb",
    "numpy": "numpy",
}

# The timed part. It returns the answer, for the judge.
Run = Callable[[], Any]
# The untimed part, imports above all. It is pickled for the child process, so it has to be a
# module-level function or a partial of one.
Contender = Callable[[Data], Run]
# The share of an answer that is right.
Judge = Callable[[Any], float]


@dataclass(frozen=True)
class Deferred:
    """An answer that is worked out once the clock has stopped."""

    compute: Callable[[], Any]


@dataclass(frozen=True)
class Calls:
    """The answer of a run that times its own calls. Their median stands for the run."""

    seconds: list[float]
    answer: Any


@dataclass(frozen=True)
class Footprint:
    """A structure that nearwood keeps, and the bytes that it may hold."""

    build: Contender
    limit: Callable[[Data], float]


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    load: Callable[[Sources], Data]
    contenders: Mapping[str, Contender]
    # Called once for all contenders, since the true answer is slow to find.
    judge: Callable[[Data], Judge]
    share_label: str
    # A speed-up over the fastest peer, if there are peers; for a published figure, the accuracy.
    target: float | None
    footprint: Footprint | None = None
    # The bytes that nearwood may take while it runs.
    peak_limit: Callable[[Data], float] | None = None
    # The same work on a tenth of the stored rows.
    tenth: Callable[[Data], Data] | None = None
    # The queries alone, where pruning should keep their time from growing with the rows.
    warm: Contender | None = None
    # For contenders that answer another question than nearwood does.
    own_judges: Mapping[str, Callable[[Data], Judge]] = field(default_factory=dict)
