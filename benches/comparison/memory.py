"""This process's resident memory, in bytes, on Linux with glibc."""

import ctypes
import gc
from pathlib import Path

# By default glibc keeps tens of MiB of freed scratch space for each thread, which `malloc_trim` does not reach.
# Returning it at once is slower, so this environment is not for timing.
PROMPT_RELEASE = {"MALLOC_TRIM_THRESHOLD_": str(128 * 1024)}


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def settled() -> int:
    """Resident memory without the freed pages, which would hide the next allocations."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    return _status("VmRSS")


def reset_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def peak() -> int:
    return _status("VmHWM")
