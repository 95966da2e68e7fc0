"""The panel “Why?”: the edges that fed a prediction, what cutting each does, and the edits."""

from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis.explanation import Explanation
from gatviz.analysis.metrics import accuracy
from gatviz.core.arrays import Array, strongest
from gatviz.core.prediction import Prediction
from gatviz.page.markup import render
from gatviz.state import questions
from gatviz.state.snapshot import Snapshot

BY_FLOW, BY_EFFECT, MORE = 7, 3, 40  # rows: the largest flows, the largest effects, and folded
FLIPPED = 24
LIT = 60  # edges on the graph
# The panel's numbers hold only while these settings do.
ABOUT = ("graph", "seed", "mixing", "member", "kind", "heads", "skip", "temperature", "noise")


class Row(NamedTuple):
    source: int
    target: int
    alpha: float | None = None
    flow: float = 0.0
    effect: float | None = None
    can_cut: bool = True


class Output(NamedTuple):
    """What is being explained."""

    name: str | None  # of the class or label; None for a value
    strength: float  # its log-odds, or the value

    def signed(self, effect: float) -> str:
        """A value's effects have its unit, so they may be of any size."""
        return format(effect, "+z#.3g" if self.name is None else "+z.2f").replace("-", "−")

    def text(self, effect: float = 0.0) -> str:
        """The probability or the value, once a cut with this effect is made."""
        strength = self.strength - effect
        if self.name is None:
            return f"{strength:#.4g}".replace("-", "−")
        return f"{0.5 + 0.5 * np.tanh(strength / 2):.1%}"


def why_panel(snapshot: Snapshot) -> str:
    """With effects if they are ready. Otherwise they are marked as still to come."""
    is_ready, values = questions.explanation_is_ready(snapshot), {}
    if questions.has_subject(snapshot):
        why = questions.explanation(snapshot) if is_ready else questions.flow(snapshot)
        values = _explained(snapshot, why)
    settings = snapshot.shown_settings()
    about = ABOUT if snapshot.trace.per_graph else (*ABOUT, "focus")
    return render(
        "whatif",
        snapshot=snapshot,
        about={name: settings[name] for name in about},
        is_ready=is_ready,
        names=snapshot.experiment.titles,
        flipped=np.flatnonzero(snapshot.flipped).tolist(),
        unedited=snapshot.unedited and accuracy(snapshot.unedited, snapshot.held_out),
        most_flipped=FLIPPED,
        explained=values,
    )


def _explained(snapshot: Snapshot, why: Explanation) -> dict[str, Any]:
    prediction, row = snapshot.trace.prediction, why.node or 0
    predicts = snapshot.is_trained and prediction is not None and prediction.covered[row]
    change = questions.latest_change(snapshot) if predicts else None
    first, more = _listed(why)
    sizes = np.abs(np.nan_to_num(why.effect))
    return {
        "node": why.node,
        "output": _output(prediction, row) if prediction and predicts else None,
        "change": change and (_output(change.before, row), change.effect),
        "rows": first,
        "more": more[:MORE],
        "unlisted": max(len(more) - MORE, 0),
        "most_flow": max(why.flow.max(initial=0), 1e-9),
        "most_effect": max(sizes.max(initial=0), 1e-9),
        "notes": why.notes,
        "per_relation": any(layer.per_relation for layer in why.trace.layers),
        "paths": _paths(why),
    }


def lit_nodes(snapshot: Snapshot) -> Array:
    """The nodes on the lit paths, which the browser must have been sent."""
    if snapshot.settings.panel != "whatif" or not questions.has_subject(snapshot):
        return np.zeros(0, np.intp)
    why = questions.flow(snapshot)
    return np.unique(why.edge_index[:, why.cuts[:LIT]])


def _output(prediction: Prediction, row: int) -> Output:
    return Output(prediction.measured(row), float(prediction.strength(prediction)[row]))


def _listed(why: Explanation) -> tuple[list[Row], list[Row]]:
    """The rows to show, and the rest. Each cut is listed once, by its direction of larger flow."""
    source, target = why.edge_index
    cuts, itself = why.cuts, np.flatnonzero((source == why.node) & (target == why.node))
    largest = strongest(np.abs(why.effect), cuts, BY_EFFECT)
    first = np.union1d(np.append(cuts[:BY_FLOW], itself), largest[~np.isnan(why.effect[largest])])

    def rows(chosen: Array) -> list[Row]:
        numbers = np.stack([why.alpha, why.flow, why.effect])[:, chosen]
        columns = *why.edge_index[:, chosen].tolist(), *np.where(np.isnan(numbers), None, numbers)  # type: ignore[call-overload]
        can_cut = why.trace.graph.joins(*why.edge_index[:, chosen])
        return list(map(Row, *columns, can_cut, strict=True))

    # On a directed graph, an edge that leads away from the node feeds others, and can be cut too.
    tails, heads = why.trace.graph.edge_index
    away = np.setdiff1d(heads[tails == why.node], [why.node or 0, *source[target == why.node]])
    away = np.setdiff1d(away, target[source == why.node])
    leaving = [Row(why.node or 0, other) for other in away.tolist()]
    room = max(BY_FLOW + 1 - len(first), 0)
    return rows(first) + leaving[:room], rows(cuts[~np.isin(cuts, first)]) + leaving[room:]


def _paths(why: Explanation) -> dict[str, Any]:
    """What paths.js lights: [source, target, flow, the effect's sign], largest flow first."""
    edges = why.cuts[:LIT]
    signs = np.sign(np.nan_to_num(why.effect[edges])).astype(int)
    widths = why.flow[edges]
    if why.node is None:  # a graph's flow is spread so thinly that no line would show
        widths = widths / max(2 * widths.max(initial=0), 1e-9)
    columns = *why.edge_index[:, edges].tolist(), widths.round(3).tolist(), signs.tolist()
    own = round(why.flow[(why.edge_index == why.node).all(axis=0)].sum(), 3)
    return {
        "node": why.node,
        "own": own,
        "links": list(zip(*columns, strict=True)),
        "of": len(why.cuts),
    }
