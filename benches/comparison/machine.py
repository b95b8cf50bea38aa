"""The hardware and software that the figures belong to."""

import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from .workload import LIBRARIES


@dataclass(frozen=True)
class Machine:
    cpu: str
    instruction_set: str
    nearwood: dict[str, Any] | str
    versions: dict[str, str]


def describe() -> Machine:
    versions = {name: _version(name) for name in ("numpy", "pandas", "polars", "pyarrow", *LIBRARIES.values())}
    return Machine(
        cpu=_cpu_info("model name") or platform.machine(),
        instruction_set=instruction_set(),
        nearwood=_nearwood_config(),
        versions={"python": platform.python_version(), **versions},
    )


def instruction_set() -> str:
    """What the CPU offers, not what nearwood uses: the peers are free to use all of it."""
    flags = cpu_flags()
    levels = {
        "amx_tile": "AMX",
        "avx512_vnni": "AVX-512 VNNI",
        "avx_vnni": "AVX-VNNI",
        "avx2": "AVX2",
        "asimddp": "NEON with dot products",
        "asimd": "NEON",
    }
    return next((level for flag, level in levels.items() if flag in flags), "other")


def cpu_flags() -> list[str]:
    """Linux lists them under one name on x86, and under another on ARM."""
    return (_cpu_info("flags") or _cpu_info("Features")).split()


def _cpu_info(key: str) -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return next((value.strip() for name, _, value in lines if name.strip() == key), "")


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def _nearwood_config() -> dict[str, Any] | str:
    try:
        import nearwood as nw
    except ImportError as error:
        return f"cannot be imported ({error})"
    # Two builds can share a version.
    return {**nw.show_config(mode="dicts"), "folder": str(Path(nw.__file__).parent)}
