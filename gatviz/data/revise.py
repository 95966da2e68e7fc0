"""A user's choices, applied to a graph that is already made: PyG data, a dataset or a Graph."""

import copy
from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.arrays import dense
from gatviz.core.batches import NOTE, PER_GRAPH, PER_NODE, SHARED
from gatviz.core.graph import MASKS, Graph
from gatviz.data.choices import NODE_ROLES, Choices
from gatviz.data.files.assemble import assemble
from gatviz.data.files.columns import Column, Frame, column_of
from gatviz.data.files.links import Links

# For each choice: the graph's attributes that it sets, and how its line of the report starts.
SETS = {
    "id": (("node_ids",), "Node ids"),
    "label": (("y", "class_names", "graph_y", "targets", "could_label"), "Labels"),
    "names": (("names",), "Names"),
    "positions": (("positions",), "Positions"),
    "split": ((*MASKS, "_splits", "splits", "split"), "Split"),
    "features": (("x", "feature_names"), "Features"),
}


def revised(graph: Graph, choices: Choices) -> Graph:
    """A copy in which only what was chosen differs."""
    choices.refuse("a graph that is already made", "directed", "ends", "header", "decimal")
    given = choices.given()
    if (
        hasattr(choices.split, "__index__")
        and np.ndim(choices.split) == 0
        and given["split"] is not False
    ):
        graph = graph.with_split(given.pop("split"))
        masks = (getattr(graph, mask) for mask in MASKS)
        sizes = " / ".join(f"{0 if mask is None else mask.sum():,}" for mask in masks)
        line = f"Split: {sizes} for training, validation and test (split={graph.split})"
        graph.report = _with_lines(graph.report, ("Split",), [line])
    if not given:
        return graph
    if isinstance(choices.label, str) and choices.label in (graph.feature_names or ()):
        # The answer must not stay among the features.
        given.setdefault("features", [f for f in graph.feature_names if f != choices.label])
    frame = _frame(graph, given)
    ids: Any = graph.node_ids
    if "id" in given:
        ids = range(graph.n) if choices.id is False else frame.find(choices.id, "id").text.tolist()
    links = Links(list(map(str, ids)), graph.edge_index, True, "", keep_repeats=True)
    roles = {role: given.get(role, False) for role in NODE_ROLES}
    if "features" not in given:
        roles["features"] = np.zeros(graph.n)  # spares computing structural ones
    fresh = assemble(graph.name, links, frame, Choices(**roles))

    result = copy.copy(graph)
    for derived in ("labels", "node_numbers"):
        vars(result).pop(derived, None)
    if vars(graph).get("names") is graph.node_ids:
        del result.names  # they were only the ids, which may change
    vars(result).update({key: getattr(fresh, key) for role in given for key in SETS[role][0]})
    starts = tuple(SETS[role][1] for role in given)
    lines = [line for line in fresh.report if line.startswith((*starts, "Filled in"))]
    result.report = _with_lines(graph.report, starts, lines)
    # These notes describe the x and the y that have just been replaced.
    stale = ("x", NOTE + "x layout") * ("features" in given)
    stale += (NOTE + "y is not classes",) * ("label" in given)
    result.extras = {key: value for key, value in graph.extras.items() if key not in stale}
    return result


def _with_lines(report: tuple[str, ...], starts: tuple[str, ...], new: list[str]) -> tuple:
    return (*(line for line in report if not line.startswith(starts)), *new)


def _frame(graph: Graph, given: dict[str, Any]) -> Frame:
    """Everything that the graph holds for each node."""
    frame = Frame(graph.name, [], graph.n, lambda k: f"{graph.name}, node {graph.node_ids[k]}")
    held = {}
    for key, value in graph.extras.items():
        prefix = next((p for p in (PER_NODE, PER_GRAPH, SHARED) if key.startswith(p)), "")
        if prefix == PER_GRAPH and isinstance(value, list) and isinstance(value[0], list):
            value = [entry for member in value for entry in member]
        per_node = prefix or not (key.startswith("edge_") or ":" in key)
        if per_node and isinstance(value, list | np.ndarray) and np.ndim(value[:1]):
            held[key.removeprefix(prefix)] = value
    held["x"] = graph.x
    if graph.y is not None:
        held["y"] = np.array([*graph.class_names, ""])[graph.y]
    if graph.positions is not None:
        held.setdefault("pos", graph.positions)
    for name, value in held.items():
        if sparse.issparse(value) or len(value) == graph.n:
            frame.columns.append(column_of(name, value))
    # Of thousands of named features, only those that were asked for are worth taking apart.
    lists = (v if isinstance(v, list | tuple) else [v] for v in given.values())
    asked = {ref for refs in lists for ref in refs if isinstance(ref, str)} - held.keys()
    for k, name in enumerate(graph.feature_names or ()):
        if name in asked:
            frame.columns.append(Column(name, dense(graph.x[:, [k]])[:, 0]))
    return frame
