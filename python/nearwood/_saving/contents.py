"""What a model file holds besides the core's model."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nearwood import _core
from nearwood._saving.tagged import tag, untag


@contextmanager
def reading_damaged() -> Iterator[None]:
    """Turn whatever content of the wrong shape raises into the one error for a damaged file."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"the model file is damaged: its estimator cannot be read ({error!r})") from None


class Saved(NamedTuple):
    model: _core.Model
    kind: str
    params: dict[str, Any]
    classes: NDArray[Any] | None
    attributes: dict[str, Any]
    has_text_names: bool

    def to_bytes(self, *, strict: bool) -> bytes:
        def by_name(values: dict[str, Any]) -> dict[str, Any]:
            return {name: tag(value, strict=strict) for name, value in values.items()}

        estimator = {
            "kind": self.kind,
            "params": by_name(self.params),
            "classes": tag(self.classes, strict=strict),
            "attributes": by_name(self.attributes),
            "has_text_names": self.has_text_names,
        }
        return self.model.to_bytes(json.dumps(estimator))

    @classmethod
    def from_bytes(cls, content: bytes, n_jobs: int | None = None) -> Self:
        model, text = _core.model_from_bytes(content, n_jobs)
        with reading_damaged():
            estimator = json.loads(text)
            params, attributes = (
                {name: untag(data) for name, data in estimator[key].items()} for key in ("params", "attributes")
            )
            saved = cls(
                model, estimator["kind"], params, untag(estimator["classes"]), attributes, estimator["has_text_names"]
            )
            saved._check()
        return saved

    def _check(self) -> None:
        classes, count = self.classes, self.model.class_count
        is_list = isinstance(classes, np.ndarray) and classes.shape == (count,) and len(set(classes.tolist())) == count
        if not (classes is None if count is None else is_list):
            raise ValueError(f"the model needs {count or 'no'} distinct labels")
        if self.kind != self.model.kind:
            raise ValueError(f"a {self.model.kind} model is described as {self.kind!r}")
        if self.has_text_names not in (False, self.model.schema.names is not None):
            raise ValueError("the columns have no names")

    @classmethod
    def load(cls, path: str | os.PathLike[str], n_jobs: int | None = None) -> Self:
        with open(os.fspath(path), "rb") as file:  # noqa: PTH123 (importing pathlib would slow a cold start)
            content = file.read()
        try:
            return cls.from_bytes(content, n_jobs)
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None
