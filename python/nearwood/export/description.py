"""What the plain data of every kind of tree has: its outline, its columns and its splits."""

import datetime as dt
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

from nearwood import _core
from nearwood._display import Category, Feature
from nearwood._input.cells import simplify
from nearwood._options.checks import flag, integer, one_of
from nearwood._records import Split

_MOST_ROWS = 2**32 - 1
_TOP_KEYS = {"nodes", "features", "criterion", "missing", "missing_values"}
_FEATURE_KEYS = {"name", "type", "categories", "had_gaps"}
_TEST_KEYS = ["threshold", "level", "categories"]
_SPLIT_KEYS = {"feature", "missing", "left", "right", *_TEST_KEYS}


@contextmanager
def inside(place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{place} lacks the key {error}") from None
    except (OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{place}: {error}") from None


def _check_keys(entry: Any, allowed: set[str]) -> None:
    if not isinstance(entry, Mapping):
        raise ValueError(f"expected a dict, not {entry!r}")
    if unknown := [key for key in entry if key not in allowed]:
        raise ValueError(f"unknown key {unknown[0]!r}; the keys here are {sorted(allowed)}")


def checked_nodes(
    description: Mapping[str, Any], top_keys: set[str], split_keys: set[str], leaf_keys: set[str]
) -> list[Any]:
    """Check the outline of a description. The keys are those that its kind of tree adds to the shared ones."""
    with inside("the tree"):
        _check_keys(description, _TOP_KEYS | top_keys)
        nodes = list(description["nodes"])
        if not nodes:
            raise ValueError("it needs at least one node")
    for at, node in enumerate(nodes):
        with inside(f"node {at}"):
            is_split = isinstance(node, Mapping) and "feature" in node
            _check_keys(node, {"rows"} | (_SPLIT_KEYS | split_keys if is_split else leaf_keys))
    return nodes


def preorder(nodes: Sequence[Any]) -> Iterator[int]:
    """Visit nodes whose links the core has accepted."""
    pending = [0]
    while pending:
        yield (at := pending.pop())
        if "feature" in nodes[at]:
            pending += [nodes[at]["right"], nodes[at]["left"]]


def row_count(node: Mapping[str, Any], default: int) -> int:
    return min(integer("rows", node.get("rows", default), 0), _MOST_ROWS)


def _category(value: Any) -> Category:
    if isinstance(value, Mapping):
        return (float(value["time"]),)
    plain = _core.clean_text(value) if isinstance(value, str) else value if value is None else simplify(value)
    plain = value if isinstance(value, bool) else plain
    if plain is None or plain == "" or (isinstance(plain, float) and not math.isfinite(plain)):
        raise ValueError(f"{value!r} is not a category; the key 'missing' says where gaps go")
    return int(plain) if isinstance(plain, float) and plain.is_integer() and abs(plain) < 1e38 else plain


def _mark(value: Any) -> Category:
    return str(value) if isinstance(value, float) and math.isinf(value) else _category(value)


def _listed(key: str, values: Any, read: Callable[[Any], Category] = _category) -> list[Category]:
    if isinstance(values, str | Mapping):
        raise ValueError(f"{key} must be a list, not {values!r}")
    return list(map(read, values))


def _categories(values: Any) -> list[Category]:
    """Return distinct categories in the core's order: numbers, times, text."""
    distinct = set(_listed("categories", values))
    return sorted(distinct, key=lambda value: (isinstance(value, str), isinstance(value, tuple), value))


def _levels(values: Any) -> list[Category]:
    levels = _listed("categories", values)
    if repeated := [level for level, count in Counter(levels).items() if count > 1]:
        raise ValueError(f"the level {repeated[0]!r} occurs more than once")
    return levels


def _declared_features(entries: Sequence[Any]) -> list[Feature]:
    features, names = [], set()
    for at, entry in enumerate(entries):
        with inside(f"feature {at}"):
            _check_keys(entry, _FEATURE_KEYS)
            kind = entry.get("type", "category" if "categories" in entry else "number")
            one_of("type", kind, ["number", "time", "category", "ordered", "empty", "id", "ignored"])
            name = None if entry.get("name") is None else str(entry["name"])
            if name is not None and name in names:
                raise ValueError(f"the name {name!r} occurs more than once")
            names.add(name)
            read = {"category": _categories, "ordered": _levels}.get(kind)
            features.append(Feature(at, name, kind, read(entry["categories"]) if read else []))
    return features


def _implied_features(nodes: Sequence[Any]) -> list[Feature]:
    splits: dict[Any, list[Any]] = {}
    for at, node in enumerate(nodes):
        if "feature" in node:
            with inside(f"node {at}"):
                key = node["feature"] if isinstance(node["feature"], str) else integer("feature", node["feature"], 0)
                _categories(node.get("categories", []))
                splits.setdefault(key, []).append(node)
    if not splits:
        raise ValueError("a tree without splits needs 'features'")
    if len({type(key) for key in splits}) != 1:
        raise ValueError("without 'features', the splits must give columns either all by name or all by position")
    keys = list(splits)
    if isinstance(keys[0], int):
        _core.check_shape(0, max(keys) + 1)
        keys = list(range(max(keys) + 1))

    def feature(at: int, key: Any) -> Feature:
        uses = splits.get(key, [])
        is_time = any(isinstance(node.get("threshold"), str | dt.date) for node in uses)
        kind = (
            "category"
            if any("categories" in node for node in uses)
            else "time"
            if is_time
            else "number"
            if uses
            else "empty"
        )
        listed = [value for node in uses for value in node.get("categories", [])]
        listed += [not value for value in listed if isinstance(value, bool)]
        return Feature(at, key if isinstance(key, str) else None, kind, _categories(listed))

    return [feature(at, key) for at, key in enumerate(keys)]


class Columns:
    """The columns that a description declares or implies, and the splits on them."""

    def __init__(self, description: Mapping[str, Any]) -> None:
        declared = description.get("features")
        features = _declared_features(declared) if declared else _implied_features(description["nodes"])
        missing = one_of("missing", description.get("missing", "impute"), ["impute", "ignore", "error"])
        with inside("missing_values"):
            marks = _listed("missing_values", description.get("missing_values", []), _mark)
        with inside("the features"):
            given = [flag("had_gaps", entry.get("had_gaps", True)) for entry in declared or []]
        self.had_gaps = given or [True] * len(features)
        self.schema = _core.Schema(features, missing, marks)
        self.features = {feature.position: feature for feature in features} | {
            feature.key: feature for feature in features
        }
        self.codes = [{category: code for code, category in enumerate(feature.categories)} for feature in features]

    def split(self, node: Mapping[str, Any]) -> Split | None:
        if "feature" not in node:
            return None
        if (feature := self.features.get(node["feature"])) is None:
            raise ValueError(f"{node['feature']!r} is not among the features")
        threshold, codes = self._test(node, feature)
        missing_left = one_of("missing", node.get("missing", "right"), ["left", "right"]) == "left"
        left, right = (min(integer(side, node[side], 0), _MOST_ROWS) for side in ("left", "right"))
        return Split(feature.position, threshold, codes, missing_left, left, right)

    def _test(self, node: Mapping[str, Any], feature: Feature) -> tuple[float | None, list[int] | None]:
        if len(tests := [key for key in _TEST_KEYS if key in node]) > 1:
            raise ValueError(f"a split has {tests[0]!r} or {tests[1]!r}, not both")
        if "level" in node:
            if not feature.is_ordered:
                raise ValueError(f"a level needs {feature} among the 'features', with the type 'ordered'")
            return float(self._code(feature, _category(node["level"]))), None
        if "categories" in node:
            if feature.is_ordered:
                raise ValueError(f"{feature} is ordered, so a split names the last 'level' that goes left")
            return None, [self._code(feature, category) for category in _categories(node["categories"])]
        if "threshold" not in node:
            return None, None
        given = node["threshold"]
        if feature.is_ordered and not (isinstance(given, Real) and 0 <= float(given) <= len(feature.categories) - 1):
            raise ValueError(f"{given!r} is no position among the levels of {feature}; name one with the key 'level'")
        is_date = feature.kind == "time" and isinstance(given, str | dt.date)
        threshold = _core.parse_time(str(given)) if is_date else given
        if not isinstance(threshold, Real) or not math.isfinite(threshold):
            raise ValueError(f"the threshold must be a finite number or an ISO 8601 date, not {given!r}")
        return float(threshold), None

    def _code(self, feature: Feature, category: Category) -> int:
        if (code := self.codes[feature.position].get(category)) is None:
            raise ValueError(f"{category!r} is not among the categories of {feature}")
        return code
