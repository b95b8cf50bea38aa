"""What this installation runs on."""

from typing import Literal

from nearwood import _core
from nearwood._options.checks import one_of


def show_config(mode: Literal["stdout", "dicts"] = "stdout") -> dict[str, str | int] | None:
    """Print the version, the default number of threads and the instruction set in use.

    With `mode="dicts"` they are returned instead, under the keys `version`, `threads` and `simd`.
    """
    config: dict[str, str | int] = {
        "version": _core.VERSION,
        "threads": _core.thread_count(None),
        "simd": _core.simd_level(),
    }
    if one_of("mode", mode, ["stdout", "dicts"]) == "dicts":
        return config
    print("nearwood {version}\nthreads: {threads}\nsimd: {simd}".format_map(config))
    return None
