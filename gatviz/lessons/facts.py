"""The numbers that a lesson may quote or make claims about. All come from a snapshot."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis import measures
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.state.snapshot import Snapshot

PERCENT, WEIGHT, TWO_PLACES, PLAIN = "{:.1%}", "{:.3f}", "{:.2f}", "{}"
MOST_NODES_TO_RANK = 500


class Fact(NamedTuple):
    measure: Callable[[Snapshot], Any]
    format: str


def _needed(value: Any, what: str) -> Any:
    if value is None:
        raise InputError(f"it needs {what}")
    return value


def _accuracy(score: measures.Accuracy | None) -> float:
    return _needed(score, "a trained network and held-out labels").value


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
    return float(np.isin(cells.choosing, cells.target[snapshot.shown_alpha > 0.9]).mean())


def _to_unreliable(snapshot: Snapshot, alpha: Array) -> float:
    unreliable = _needed(snapshot.experiment.unreliable, "the graph with unreliable nodes")
    return alpha[unreliable[snapshot.shown_cells.source]].sum() / alpha.sum()


def _rank_agreement(snapshot: Snapshot) -> float:
    small = snapshot.graph.n <= MOST_NODES_TO_RANK or None
    _needed(small, f"a graph of at most {MOST_NODES_TO_RANK} nodes")
    return measures.rank_agreement(snapshot.shown_cells, snapshot.shown_alpha)


def _head_difference(snapshot: Snapshot) -> float:
    """The share of attention that moves between the two least alike heads."""
    heads = snapshot.alphas[snapshot.shown_layer]
    return max(np.abs(heads - head).sum(axis=1).max() / 2 / head.sum() for head in heads)


FACTS = {
    "accuracy": Fact(lambda v: _accuracy(v.accuracy), PERCENT),
    "plain_mean": Fact(lambda v: _accuracy(v.baseline_accuracy.get("uniform")), PERCENT),
    "features_alone": Fact(lambda v: _accuracy(v.baseline_accuracy.get("features")), PERCENT),
    "forced_uniform": Fact(lambda v: _accuracy(v.forced_uniform), PERCENT),
    "held_out": Fact(lambda v: int(v.held_out.sum()), PLAIN),
    "flipped": Fact(lambda v: int(v.flipped.sum()), PLAIN),
    "evenness": Fact(
        lambda v: measures.evenness(v.shown_cells, v.shown_alpha[None]).mean(), PERCENT
    ),
    "sharp_rows": Fact(_sharp_rows, PERCENT),
    "head_difference": Fact(_head_difference, PERCENT),
    "rank_agreement": Fact(_rank_agreement, PERCENT),
    "unreliable_attention": Fact(lambda v: _to_unreliable(v, v.shown_alpha), PERCENT),
    "unreliable_in_mean": Fact(
        lambda v: _to_unreliable(v, measures.uniform(v.shown_cells)), PERCENT
    ),
    "neighbours": Fact(lambda v: int((v.shown_cells.source[_row(v)] != v.node).sum()), PLAIN),
    "row_sum": Fact(lambda v: v.shown_alpha[_row(v)].sum(), WEIGHT),
    "even_weight": Fact(lambda v: 1 / len(_row(v)), WEIGHT),
    "own_weight": Fact(lambda v: _weight_of(v, v.node), WEIGHT),
    "focus_flipped": Fact(lambda v: int(v.flipped[_needed(v.node, "a focused node")]), PLAIN),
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
    """One of FACTS, or weight_of_7: what the focused node takes from node 7."""
    if (node := name.removeprefix("weight_of_")) != name:
        return Fact(
            lambda v: _weight_of(v, _needed(v.graph.node_numbers.get(node), "that node")), WEIGHT
        )
    if name not in FACTS:
        raise InputError(f"there is no fact {name!r}; choose from {', '.join(FACTS)}, weight_of_ID")
    return FACTS[name]


def measure(name: str, snapshot: Snapshot) -> Any:
    try:
        return fact_named(name).measure(snapshot)
    except InputError as error:
        raise InputError(f"The lesson cites {name}, but {error}") from error
