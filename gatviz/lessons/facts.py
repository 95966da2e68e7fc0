"""The numbers that a lesson may quote or make claims about. All come from a snapshot."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis import measures
from gatviz.analysis.explanation import Explanation
from gatviz.analysis.faithfulness import Faithfulness
from gatviz.analysis.metrics import Accuracy, accuracy
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.prediction import Classes
from gatviz.state import questions
from gatviz.state.snapshot import Snapshot

PERCENT, WEIGHT, TWO_PLACES, PLAIN = "{:.1%}", "{:.3f}", "{:.2f}", "{}"
WHOLE_PERCENT, SIGNED = "{:.0%}", "{:+z.2f}"
MOST_NODES_TO_RANK = 500


class Fact(NamedTuple):
    measure: Callable[[Snapshot], Any]
    format: str


def _needed(value: Any, what: str) -> Any:
    if value is None:
        raise InputError(f"it needs {what}")
    return value


def _accuracy(score: Accuracy | None) -> float:
    return _needed(score, "a trained network and held-out labels").value


def _with_skip(snapshot: Snapshot) -> float:
    score = snapshot.baseline_accuracy.get("plain_mean_with_skip")
    return _needed(score, 'panel = "matters"').value


def _forced_uniform(snapshot: Snapshot) -> float:
    uniform = replace(snapshot.conditions, temperature=1.0, uniform=True)
    trace = snapshot.model.run(snapshot.graph, uniform, snapshot.features)
    return _accuracy(accuracy(trace, snapshot.held_out))


def _row(snapshot: Snapshot) -> Array:
    cells = snapshot.shown_cells.row(_needed(snapshot.node, "a focused node"))
    return _needed(cells if len(cells) else None, "a focused node with an incoming edge")


def _strongest(snapshot: Snapshot) -> int:
    return _row(snapshot)[snapshot.shown_alpha[_row(snapshot)].argmax()]


def _weight_of(snapshot: Snapshot, source: int | None) -> float:
    row = _row(snapshot)
    return snapshot.shown_alpha[row][snapshot.shown_cells.source[row] == source].sum()


def _sharp_rows(snapshot: Snapshot) -> float:
    cells = snapshot.shown_cells
    choosing = np.flatnonzero(cells.degree > 1)
    return float(np.isin(choosing, cells.target[snapshot.shown_alpha > 0.9]).mean())


def _to_unreliable(snapshot: Snapshot, alpha: Array) -> float:
    unreliable = _needed(snapshot.experiment.unreliable, "the graph with unreliable nodes")
    return alpha[unreliable[snapshot.shown_cells.source]].sum() / alpha.sum()


def _rank_agreement(snapshot: Snapshot) -> float:
    if snapshot.graph.n > MOST_NODES_TO_RANK:
        raise InputError(f"it needs a graph of at most {MOST_NODES_TO_RANK} nodes")
    return measures.rank_agreement(snapshot.shown_cells, snapshot.shown_alpha)


def _head_difference(snapshot: Snapshot) -> float:
    """The share of attention that moves between the two least alike heads."""
    heads = snapshot.alphas[snapshot.shown_layer]
    return max(np.abs(heads - head).sum(axis=1).max() / 2 / head.sum() for head in heads)


def _explanation(snapshot: Snapshot) -> Explanation:
    _needed(snapshot.node, "a focused node")
    return questions.explanation(snapshot)


def _confidence(snapshot: Snapshot) -> float:
    prediction = snapshot.trace.prediction
    if not isinstance(prediction, Classes) or prediction.per_graph:
        raise InputError("it needs a model that predicts a class for each node")
    return prediction.probabilities[_needed(snapshot.node, "a focused node")].max()


def _far_flow(snapshot: Snapshot) -> float:
    """The share of the focused node's flow that starts beyond its neighbours."""
    why = _explanation(snapshot)
    source, target = why.edge_index
    return np.delete(why.node_flow, np.append(source[target == why.node], why.node or 0)).sum()


def _edit_effect(snapshot: Snapshot) -> float:
    return _needed(questions.latest_change(snapshot), "a focused node and an edit").effect


def _faithfulness(snapshot: Snapshot) -> Faithfulness:
    return _needed(questions.report(snapshot).findings.faithfulness, "edges that can be cut")


def _of_edge(kind: str, source: str, target: str | None, snapshot: Snapshot) -> float:
    """An edge's weight, flow or effect for the focused node, which is the default target."""
    numbers = snapshot.graph.node_numbers
    j = _needed(numbers.get(source), f"a node {source!r}")
    i = _needed(numbers.get(target), f"a node {target!r}") if target else snapshot.node
    if kind == "weight" and target is None:
        return _weight_of(snapshot, j)
    why = _explanation(snapshot)
    values = {"weight": why.alpha, "flow": why.flow, "effect": why.effect}[kind]
    value = values[(why.edge_index[0] == j) & (why.edge_index[1] == i)].sum()
    return _needed(None if np.isnan(value) else value, "an edge that was measured")


FACTS = {
    "accuracy": Fact(lambda v: _accuracy(v.accuracy), PERCENT),
    "plain_mean": Fact(lambda v: _accuracy(v.baseline_accuracy.get("plain_mean")), PERCENT),
    "plain_mean_with_skip": Fact(_with_skip, PERCENT),
    "features_alone": Fact(lambda v: _accuracy(v.baseline_accuracy.get("features_alone")), PERCENT),
    "forced_uniform": Fact(_forced_uniform, PERCENT),
    "held_out": Fact(lambda v: int(v.held_out.sum()), PLAIN),
    "flipped": Fact(lambda v: int(v.flipped.sum()), PLAIN),
    "evenness": Fact(
        lambda v: measures.evenness(v.shown_cells, v.shown_alpha[None]).mean(), PERCENT
    ),
    "sharp_rows": Fact(_sharp_rows, PERCENT),
    "head_difference": Fact(_head_difference, PERCENT),
    "rank_agreement": Fact(_rank_agreement, PERCENT),
    "unreliable_attention": Fact(lambda v: _to_unreliable(v, v.shown_alpha), PERCENT),
    "unreliable_in_mean": Fact(lambda v: _to_unreliable(v, 1 / v.shown_cells.row_size), PERCENT),
    "neighbours": Fact(lambda v: int((v.shown_cells.source[_row(v)] != v.node).sum()), PLAIN),
    "row_sum": Fact(lambda v: v.shown_alpha[_row(v)].sum(), WEIGHT),
    "even_weight": Fact(lambda v: 1 / len(_row(v)), WEIGHT),
    "own_weight": Fact(lambda v: _weight_of(v, v.node), WEIGHT),
    "focus_flipped": Fact(lambda v: int(v.flipped[_needed(v.node, "a focused node")]), PLAIN),
    "confidence": Fact(_confidence, PERCENT),
    "far_flow": Fact(_far_flow, PERCENT),
    "edit_effect": Fact(_edit_effect, SIGNED),
    "faithful": Fact(lambda v: _faithfulness(v).agreement.value, WHOLE_PERCENT),
    "faithful_by_chance": Fact(lambda v: _faithfulness(v).chance, WHOLE_PERCENT),
    "top_weight": Fact(lambda v: v.shown_alpha[_strongest(v)], WEIGHT),
    "top_neighbour": Fact(lambda v: v.graph.node_ids[v.shown_cells.source[_strongest(v)]], PLAIN),
    "entropy": Fact(
        lambda v: measures.entropy(v.shown_alpha[None, _row(v)], np.array([len(_row(v))])).item(),
        TWO_PLACES,
    ),
    "max_entropy": Fact(lambda v: measures.max_entropy(np.array(len(_row(v)))), TWO_PLACES),
}


NAME = r"[a-z_][a-z_0-9]*"


def fact_named(name: str) -> Fact:
    """One of FACTS, or one about an edge, such as weight_of_7 or effect_of_7_to_3."""
    if edge := re.fullmatch(r"(weight|flow|effect)_of_(.+?)(?:_to_(.+))?", name):
        kind, source, target = edge.groups()
        return Fact(partial(_of_edge, kind, source, target), SIGNED if kind == "effect" else WEIGHT)
    if name not in FACTS:
        choices = ", ".join([*FACTS, "weight_of_ID", "flow_of_ID", "effect_of_ID"])
        raise InputError(f"there is no fact {name!r}; choose from {choices}")
    return FACTS[name]


def measure(name: str, snapshot: Snapshot) -> Any:
    try:
        return fact_named(name).measure(snapshot)
    except InputError as error:
        raise InputError(f"The lesson cites {name}, but {error}") from error
