"""From a forest's parameters to the core's request, and from its report back to parameters."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from nearwood._options.checks import flag, integer, is_auto, one_of
from nearwood._options.growth import growth_limits
from nearwood._records import ForestFree, ForestReport, ForestRequest, ForestSetting, Portion, Training

_PLAIN_TREES = 100
# Far more than any table gains from. A slip of a few zeros would fill the memory.
_MOST_TREES = 100_000


def forest_request(forest: Any, training: Training, *, criterion: str, boost: object) -> ForestRequest:
    """`forest` is either estimator. Whatever is `"auto"` gets its plain value, and with `tune` is free as well."""
    tune, bootstrap = flag("tune", forest.tune), flag("bootstrap", forest.bootstrap)
    plain = ForestSetting("best", 1.0 if training.class_count is None else "sqrt", 2, 1)
    settings = [_setting(forest, training, turn) for turn in _turns(forest, plain)]
    is_one = tune and len(settings) == 1
    free = ForestFree(
        splitter=is_one and is_auto(forest.splitter),
        max_features=is_one and is_auto(forest.max_features),
        node_size=is_one and is_auto(forest.min_samples_split) and is_auto(forest.min_samples_leaf),
        n_estimators=tune and is_auto(forest.n_estimators),
        boost=tune and is_auto(boost),
    )
    boosts = not is_auto(boost) and _switch("boost", boost)
    calibrates = tune and bootstrap if is_auto(forest.calibrate) else _switch("calibrate", forest.calibrate)
    for name, is_asked in (("boost", boosts), ("calibrate", calibrates), ("max_samples", forest.max_samples)):
        if is_asked and not bootstrap:
            raise ValueError(f"{name} needs bootstrap=True")
    draws = 1.0 if forest.max_samples is None else _portion("max_samples", forest.max_samples, "None")
    return ForestRequest(
        settings,
        _tree_count(forest.n_estimators, boosts=boosts),
        boosts,
        free,
        criterion,
        growth_limits(forest, training, 1, 2),
        draws if bootstrap else None,
        calibrates,
        flag("keep_rows", forest.keep_rows),
        _seed(forest.random_state),
    )


def params_in_use(report: ForestReport, n_estimators: int) -> dict[str, Any]:
    """A parameter is a list where the settings differ in it."""
    by_name = zip(ForestSetting._fields, map(list, zip(*report.settings, strict=True)), strict=True)
    return {"n_estimators": n_estimators} | {name: own if len(set(own)) > 1 else own[0] for name, own in by_name}


def _turns(forest: Any, plain: ForestSetting) -> list[dict[str, Any]]:
    """Return the values of each setting that the trees take turns with."""
    given = {name: getattr(forest, name) for name in plain._fields}
    lists = {name: value for name, value in given.items() if isinstance(value, list | tuple)}
    lengths = set(map(len, lists.values())) or {1}
    if len(lengths) > 1 or 0 in lengths:
        raise ValueError(f"{' and '.join(lists)} must list the same number of settings, and at least one")
    turns = [given | {name: values[turn] for name, values in lists.items()} for turn in range(lengths.pop())]
    return [{name: getattr(plain, name) if is_auto(own) else own for name, own in turn.items()} for turn in turns]


def _setting(forest: Any, training: Training, values: dict[str, Any]) -> ForestSetting:
    limits = growth_limits(forest, training, values["min_samples_leaf"], values["min_samples_split"])
    columns = 1.0 if values["max_features"] is None else values["max_features"]
    if not (isinstance(columns, str) and columns in ("sqrt", "log2")):
        columns = _portion("max_features", columns, "'auto', 'sqrt', 'log2', None")
    splitter = one_of("splitter", values["splitter"], ["auto", "best", "random"])
    return ForestSetting(splitter, columns, limits.min_samples_split, limits.min_samples_leaf)


def _portion(name: str, value: object, others: str) -> Portion:
    if isinstance(value, Integral):
        return integer(name, value, 1)
    if isinstance(value, Real) and 0 < float(value) <= 1:
        return float(value)
    raise ValueError(f"{name} must be {others}, an integer of 1 or more, or a share above 0 and up to 1, not {value!r}")


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be 'auto', True or False, not {value!r}")
    return bool(value)


def _tree_count(n_estimators: object, *, boosts: bool) -> int:
    count = _PLAIN_TREES if is_auto(n_estimators) else integer("n_estimators", n_estimators, 1)
    if boosts and count == 1:
        raise ValueError("boost needs n_estimators of 2 or more: a tree for each stage")
    if count > _MOST_TREES:
        raise ValueError(f"n_estimators is {count:,}, but the limit is {_MOST_TREES:,}")
    return count


def _seed(random_state: object) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if isinstance(random_state, bool) or not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**64:
        raise ValueError(
            f"random_state must be None, a RandomState or an integer from 0 to 2⁶⁴ − 1, not {random_state!r}"
        )
    return int(random_state)
