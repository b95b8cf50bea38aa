"""The measuring process, and the way to start it.

One process a contender keeps thread pools, allocators and crashes apart.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import datasets, memory
from .results import Absence
from .workload import THREADS, Calls, Contender, Deferred, Run

T = TypeVar("T")

# Beyond this, noise is small beside the time and a repeat only costs patience.
LONG_RUN_SECONDS = 4.0
TIMEOUT_SECONDS = 900

THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# These would keep the peers' BLAS from its best kernels.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass(frozen=True)
class Timing:
    runs: list[float]
    peak_bytes: int
    answer: Any
    p99s: list[float]


def time_runs(run: Run, repeats: int) -> Timing:
    baseline = memory.settled()
    memory.reset_peak()
    runs, p99s = [], []
    for repeat in range(repeats):
        # Freeing the previous answer is not part of this run.
        answer = None
        start = time.perf_counter()
        answer = run()
        elapsed = time.perf_counter() - start
        if repeat == 0:
            # Later runs would add the allocator's leftovers.
            peak_bytes = memory.peak() - baseline
        if isinstance(answer, Calls):
            p50, p99 = np.percentile(answer.seconds, [50, 99]).tolist()
            runs.append(p50)
            p99s.append(p99)
            answer = answer.answer
        else:
            runs.append(elapsed)
        if elapsed > LONG_RUN_SECONDS:
            break
    return Timing(runs, peak_bytes, answer.compute() if isinstance(answer, Deferred) else answer, p99s)


def held_bytes(build: Run) -> int:
    baseline = memory.settled()
    _kept_alive = build()
    return memory.settled() - baseline


def measure(probe: Callable[[Run], T], contender: Contender, folder: Path, **settings: str) -> T | Absence:
    """Apply `probe` to `contender`, on the data saved in `folder`, in a new process. `settings` set its variables."""
    environment = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
    environment |= dict.fromkeys(THREAD_SETTINGS, str(THREADS)) | settings
    # It starts in another folder, where a relative PYTHONPATH would silently find another nearwood.
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    # A file rather than a pipe, because libraries print.
    with tempfile.NamedTemporaryFile() as reply:
        try:
            process = subprocess.run(
                [sys.executable, "-c", f"import {__name__} as child; child.serve()"],
                input=pickle.dumps((probe, contender, folder, Path(reply.name))),
                cwd=Path(__file__).parents[1],
                env=environment,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Absence("failed", f"no answer in {TIMEOUT_SECONDS} s")
        if process.returncode == 0:
            outcome: T | Absence = pickle.load(reply)
            return outcome
    errors = process.stderr.decode(errors="replace").strip()
    print(errors, file=sys.stderr)
    if process.returncode < 0:
        return Absence("failed", str(signal.strsignal(-process.returncode)))
    return Absence("failed", errors.rpartition("\n")[2] or f"exit status {process.returncode}")


def serve() -> None:
    probe, contender, folder, reply = pickle.load(sys.stdin.buffer)
    data = datasets.restore(folder)
    try:
        run = contender(data)
    except ModuleNotFoundError as error:
        outcome = Absence("skipped", f"{error.name} is not installed")
    else:
        outcome = probe(run)
    reply.write_bytes(pickle.dumps(outcome))
