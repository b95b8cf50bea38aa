"""Takes one workload from its data to its result."""

import tempfile
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import child, datasets, memory
from .datasets import Data, Sources
from .results import Absence, Held, Measurement, Result
from .workload import NEARWOOD, WARM, Footprint, Judge, Workload


def compare(workload: Workload, sources: Sources, wanted: Collection[str], repeats: int) -> Result:
    result = Result(workload.name, workload.title, workload.share_label, workload.target)
    names = [name for name in workload.contenders if name in wanted]
    if not names:
        return result
    try:
        data = workload.load(sources)
    except datasets.UnavailableError as error:
        result.outcomes = dict.fromkeys(names, Absence("skipped", str(error)))
        return result

    if workload.peak_limit:
        result.peak_limit_bytes = workload.peak_limit(data)
    judge = workload.judge(data)
    probe = partial(child.time_runs, repeats=repeats)
    with tempfile.TemporaryDirectory(prefix="nearwood-bench-") as directory:
        folder = Path(directory)
        datasets.save(data, folder)
        for name in names:
            timing = child.measure(probe, workload.contenders[name], folder)
            own_judge = workload.own_judges.get(name)
            result.outcomes[name] = _judged(timing, own_judge(data) if own_judge else judge)
        if workload.footprint and NEARWOOD in result.measured:
            result.footprint = _held(workload.footprint, data, folder)
    return result


def growth(workload: Workload, sources: Sources, repeats: int) -> tuple[Result, Result]:
    """nearwood's results on a tenth of the rows and on all of them."""
    tenth = workload.tenth
    assert tenth is not None
    if workload.warm:
        workload = replace(workload, contenders={**workload.contenders, WARM: workload.warm})
    small = replace(
        workload,
        name=f"{workload.name}-tenth",
        title=f"{workload.title}, a tenth of the rows",
        load=lambda sources: tenth(workload.load(sources)),
    )
    run = partial(compare, sources=sources, wanted=[NEARWOOD, WARM], repeats=repeats)
    return run(small), run(workload)


def _judged(timing: child.Timing | Absence, judge: Judge) -> Measurement | Absence:
    if isinstance(timing, Absence):
        return timing
    try:
        share = judge(timing.answer)
    except (IndexError, TypeError, ValueError) as error:
        return Absence("failed", f"malformed answer ({error})")
    return Measurement(timing.runs, timing.peak_bytes, share, timing.p99s)


def _held(footprint: Footprint, data: Data, folder: Path) -> Held | Absence:
    held = child.measure(child.held_bytes, footprint.build, folder, **memory.PROMPT_RELEASE)
    return held if isinstance(held, Absence) else Held(held, footprint.limit(data))
