"""The estimator that `--model` and `--param` describe."""

import ast
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from nearwood._core import spelt_value
from nearwood._display import show_time
from nearwood.cli.arguments import MODELS, UsageError
from nearwood.estimators._estimator import Estimator
from nearwood.estimators._loading import ESTIMATORS

_WORDS = {"true": True, "false": False, "null": None, "inf": float("inf")}


def build(kind: str, params: Sequence[str], gap_marks: Sequence[Any] = ()) -> Estimator:
    model = ESTIMATORS[kind.replace("-", "_")]()
    # A fallback must be set before its own options.
    for param in sorted(params, key=lambda param: "__" in param.partition("=")[0]):
        name, equals, text = (part.strip() for part in param.partition("="))
        if not equals:
            raise UsageError(f"--param takes name=value, not {param!r}")
        if name == "categorical_features":
            raise UsageError("name the columns of categories in --categorical, not in --param")
        if name not in (known := model.get_params()):
            raise UsageError(
                f"{kind} has no parameter {name!r}; it has {', '.join(sorted(known.keys() - {'categorical_features'}))}"
            )
        model.set_params(**{name: build(text, []) if name == "fallback" and text in MODELS else _value(text)})
    if gap_marks:
        given = model.get_params()["missing_values"]
        others = [] if given is None else given if isinstance(given, list | tuple | set) else [given]
        model.set_params(missing_values=[*others, *gap_marks])
    return model


def given_marks(args: Namespace) -> list[Any]:
    """Return `--na` so that it means the same in a file of any spelling: `-99,9` is kept as the number."""
    values = {text: spelt_value(text, args.spelling) for text in args.na}
    return [
        text if value == spelt_value(text) else show_time(value[0]) if isinstance(value, tuple) else value
        for text, value in values.items()
    ]


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return _WORDS.get(text, text)
