"""Which controls apply to a snapshot, and what its menus offer."""

from typing import Any

from gatviz.analysis.measures import NODE_MEASURES
from gatviz.core.network import Network
from gatviz.state.snapshot import Snapshot

COLOUR_TITLES = {
    "class": "Truth and prediction",
    "error": "Error",
    **{name: measure.title for name, measure in NODE_MEASURES.items()},
    "readout": "Readout attention",
}


def abilities(snapshot: Snapshot) -> list[str]:
    """Which of the parts marked `data-needs` in page.html apply."""
    trace, graph, is_own = snapshot.trace, snapshot.graph, snapshot.own_model is not None
    prediction = trace.prediction if snapshot.is_trained else None
    is_known = prediction is not None and prediction.known.any()
    can_step = is_known and (snapshot.source.members > 1 or not trace.per_graph)
    is_regression = trace.task == "values"
    has = {
        "members": snapshot.source.members > 1,
        "kind": not is_own,
        "heads": not is_own,
        "train": "train" not in snapshot.cannot,
        "arithmetic": isinstance(snapshot.model, Network),
        "layers": trace.layers,
        "predictions": prediction is not None,
        "mistakes": can_step and not is_regression,
        "errors": can_step and is_regression,
        "split": is_own and graph.splits > 1,
        "relation": graph.types and any(layer.relation is not None for layer in trace.layers),
        "readout": snapshot.colour == "readout" and len(trace.readouts) > 1,
        "springs": graph.positions is not None,
    } | {name: name not in snapshot.cannot for name in ("temperature", "noise")}
    return [name for name, applies in has.items() if applies]


def options(snapshot: Snapshot) -> dict[str, list[tuple[Any, str]]]:
    """For each menu, its values with their titles."""
    graph = snapshot.graph
    relations = graph.types.relations if graph.types else ()
    return {
        "colour": [(name, COLOUR_TITLES[name]) for name in snapshot.colours],
        "readout": [(k, f"{k + 1} {each.name}") for k, each in enumerate(snapshot.trace.readouts)],
        "relation": [(None, "All relations"), *enumerate(map(" → ".join, relations))],
        "split": [(None, "Not chosen"), *((k, f"Split {k + 1}") for k in range(graph.splits))],
    }
