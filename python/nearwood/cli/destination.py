"""Checking where a result goes, before the work that makes it."""

from pathlib import Path


def check_destination(output: str, *inputs: str) -> None:
    path = Path(output)
    for other in inputs:
        if path.exists() and path.samefile(other):
            raise ValueError(f"{output} would overwrite the input {other}; choose another file")
    if not path.parent.is_dir():
        raise ValueError(f"{output}: there is no folder {path.parent}")
