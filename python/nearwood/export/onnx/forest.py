"""A forest's answers, by the core's own steps in the core's order, so that ties fall the same way."""

import numpy as np

from nearwood import _core
from nearwood._input.groups import ranks_of
from nearwood._records import Calibration
from nearwood.export.onnx.decisions import decided_class, untied
from nearwood.export.onnx.elementary import exp, log
from nearwood.export.onnx.ensemble import Cells, leaf_numbers
from nearwood.export.onnx.graph import Graph, Value

# Trees are scored in groups. Each operator costs time once a call, and each output of a group costs memory once a row.
_MOST_GROUPED_TREES = 16
_MOST_GROUPED_OUTPUTS = 128


class ForestAnswers:
    def __init__(self, graph: Graph, cells: Cells, model: _core.Model) -> None:
        self._graph, self._cells, self._model, self._view = graph, cells, model, _core.forest_view(model)
        self._class_count = model.class_count or 0
        # Of two classes, a leaf holds only the second's share.
        self._leaf_outputs = self._class_count if self._class_count > 2 else 1

    def values(self) -> Value:
        apply = self._graph.apply
        return apply("Clip", apply("Squeeze", self._mean(), [1]) / self._view.unit, *self._view.value_range)

    def classes_and_probabilities(self) -> tuple[Value, Value]:
        graph, probabilities = self._graph, self._mean()
        if self._class_count == 2:
            probabilities = graph.apply("Concat", 1.0 - probabilities, probabilities, axis=1)
        if self._view.calibration is not None:
            probabilities = _calibrated(graph, probabilities, self._view.calibration)
        probabilities = untied(graph, probabilities, self._class_count)
        return decided_class(graph, probabilities, self._class_count, self._model.decision), probabilities

    def _mean(self) -> Value:
        """Return the mean of the leaves, times the unit, as rows × outputs."""
        graph, trees = self._graph, self._view.n_estimators
        step = max(1, min(_MOST_GROUPED_TREES, _MOST_GROUPED_OUTPUTS // self._leaf_outputs))
        # With the sums last in the graph, ONNX Runtime adds each group before it scores the next, so it holds just one.
        first, *others = (self._outputs(start, min(start + step, trees)) for start in range(0, trees, step))
        total = _sum_in_order(first)
        for terms in others:
            total = _sum_in_order(graph.apply("Concat", total, terms, axis=1))
        return graph.apply("Squeeze", total, [1]) / float(trees)

    def _outputs(self, start: int, stop: int) -> Value:
        """Return what each of these trees says of each row, as rows × trees × outputs."""
        graph, (counts, positions, numbers) = self._graph, _core.leaf_outputs(self._model, start, stop)
        found = leaf_numbers(graph, self._cells, _core.node_arrays(self._model, start, stop))
        rows = np.arange(len(counts))
        if self._leaf_outputs > 1:
            # Most leaves hold one class. Those of a class share a row of the table.
            is_pure = np.repeat(counts == 1, counts) & (numbers == 1)
            rows += self._leaf_outputs
            rows[np.repeat(np.arange(len(counts)), counts)[is_pure]] = positions[is_pure]
            rows = ranks_of(rows)
            found = graph.apply("Gather", rows.astype(np.int32), found)
        shape = (int(rows.max()) + 1, self._leaf_outputs)
        graph.check_room(shape)
        table = np.zeros(shape)
        table[np.repeat(rows, counts), positions] = numbers * self._view.unit
        return graph.apply("Gather", table, found)


def _sum_in_order(terms: Value) -> Value:
    """Add along the second axis, from first to last, which `ReduceSum` does not promise."""
    return terms.graph.apply("Gather", terms.graph.apply("CumSum", terms, 1), [-1], axis=1)


def _calibrated(graph: Graph, shares: Value, calibration: Calibration) -> Value:
    """Return probabilities in proportion to `(share / prior + floor) ** exponent * prior ** prior_exponent`."""
    apply, is_present = graph.apply, np.array(calibration.priors) > 0
    priors = apply("Identity", np.where(is_present, calibration.priors, 1.0))
    ratios = apply("Min", shares / priors, np.finfo(np.float64).max) + _core.CALIBRATION_FLOOR
    exponents = np.outer([calibration.exponent, calibration.prior_exponent], np.ones(len(is_present)))
    scores = log(ratios) * exponents[0] + log(priors) * exponents[1]
    scores = apply("Where", is_present, scores, -np.inf)
    terms = exp(scores - apply("ReduceMax", scores, [1]))
    return terms / _sum_in_order(terms)
