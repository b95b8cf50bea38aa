"""Times the cases of one subject at one size. Each library does all of them in one process, to share its fits."""

import gc
import math
import tempfile
import time
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from comparison import child, datasets
from comparison.datasets import Data
from comparison.peers import without_fallback
from comparison.results import Absence, Measurement, Result
from comparison.workload import NEARWOOD, SCIKIT_LEARN, Run
from comparison.workloads import truth

from . import inputs, occasional
from .calls import LibraryCalls, NearwoodCalls, PeerCalls
from .inputs import ARRAY, COMMAND_LINE, Size
from .subjects import SUBJECTS, Case, Entry

# A call that takes less is repeated, since its first run may have paid for an import or a cold cache.
REPEATED_BELOW_SECONDS = 0.7
REPEATS_SECONDS = 0.05
MOST_REPEATS = 20
# The features that a peer has only if it has a method of the same name.
OPTIONAL_METHODS = ("predict_proba", "explain", "contributions", "apply", "transform")

Outcomes = dict[Case, Measurement | Absence]


def case_name(subject: str, case: Case, size: str) -> str:
    return "/".join((subject, *case, size))


def compare(name: str, cases: Sequence[Case], size_name: str, size: Size, libraries: Collection[str]) -> list[Result]:
    subject = SUBJECTS[name]
    label = "R²" if subject.regression else "accuracy"
    results = {case: Result(case_name(name, case, size_name), size.table, label, None) for case in cases}
    with tempfile.TemporaryDirectory(prefix="nearwood-bench-") as directory:
        datasets.save(inputs.load(size, regression=subject.regression, scans=subject.scans), Path(directory))
        for library, entry in subject.entries.items():
            asked = [case for case in cases if entry.cases is None or case in entry.cases]
            if asked and library in libraries:
                probe = partial(_time_cases, name=name, library=library, cases=asked)
                outcomes = child.measure(probe, partial(_imported, name=name, library=library), Path(directory))
                if isinstance(outcomes, Absence):
                    outcomes = dict.fromkeys(asked, outcomes)
                for case, outcome in outcomes.items():
                    results[case].outcomes[library] = outcome
    return list(results.values())


def _imported(data: Data, name: str, library: str) -> Run:
    """This is where a library that is not installed is found out."""
    SUBJECTS[name].entries[library].make()
    return lambda: data


def _time_cases(data: Run, name: str, library: str, cases: Sequence[Case]) -> Outcomes:
    subject = SUBJECTS[name]
    entry = subject.entries[library]
    outcomes: Outcomes = {}
    with tempfile.TemporaryDirectory() as folder:
        calls = (NearwoodCalls if library == NEARWOOD else PeerCalls)(subject, entry, data(), Path(folder))
        for feature, interface in cases:
            if library != NEARWOOD and not _can_do(library, entry, feature, interface):
                continue
            try:
                run = calls.call(feature, interface)
                timing = _time(without_fallback(run) if library == "onedal" else run)
                score = _score(calls, feature, interface, timing.answer)
                outcomes[feature, interface] = Measurement(timing.runs, timing.peak_bytes, score, timing.p99s)
            except Exception as error:  # noqa: BLE001 - it is reported, and the other cases go on
                outcomes[feature, interface] = Absence("failed", f"{type(error).__name__}: {error}".partition("\n")[0])
    return outcomes


def _can_do(peer: str, entry: Entry, feature: str, interface: str) -> bool:
    if feature in occasional.FEATURES:
        return (peer, interface) == (SCIKIT_LEARN, ARRAY) and occasional.FEATURES[feature].peer is not None
    return feature not in OPTIONAL_METHODS or hasattr(entry.make(), feature)


def _time(run: Run) -> child.Timing:
    # Each timing starts with a collection, which would walk every imported module again.
    gc.freeze()
    start = time.perf_counter()
    first = child.time_runs(run, 1)
    elapsed = time.perf_counter() - start
    if elapsed > REPEATED_BELOW_SECONDS:
        return first
    return child.time_runs(run, min(MOST_REPEATS, math.ceil(REPEATS_SECONDS / elapsed)))


def _score(calls: LibraryCalls, feature: str, interface: str, answer: object) -> float:
    """Held-out accuracy or R², so that a fast wrong answer shows. Only predictions have one."""
    if feature != "predict":
        return math.nan
    if interface == COMMAND_LINE:
        answer = calls.written_predictions()
    judge = truth.r2 if calls.subject.regression else truth.accuracy
    return judge(calls.form(interface))(np.ravel(answer))
