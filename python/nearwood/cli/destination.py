"""Checking where a result goes, before the work that makes it."""

import sys
from pathlib import Path


def check_standard_output(advice: str) -> None:
    if sys.stdout is None:
        raise ValueError(f"standard output is closed: {advice}")


def check_destination(output: str, *inputs: str) -> None:
    path = Path(output)
    for other in inputs:
        if path.exists() and path.samefile(other):
            raise ValueError(f"{output} would overwrite the input {other}; choose another file")
    if not path.parent.is_dir():
        raise ValueError(f"{output}: there is no folder {path.parent}")
