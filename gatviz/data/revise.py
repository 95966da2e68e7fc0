"""A user's choices, applied to a graph that is already made: PyG data, a dataset or a Graph."""

from typing import Any

import numpy as np

from gatviz.core.arrays import dense
from gatviz.core.batches import NOTE, PER_GRAPH, PER_NODE, SHARED, size
from gatviz.core.graph import MASKS, Graph, Types
from gatviz.data.choices import NODE_ROLES, Choices
from gatviz.data.files.assemble import assemble
from gatviz.data.files.columns import Column, Frame, column_of
from gatviz.data.files.links import Links
from gatviz.data.files.roles import which_split

# For each choice: the graph's attributes that it sets, and how its lines of the report start.
SETS = {
    "id": (("node_ids", "_own_ids"), ("Node ids",)),
    "label": (("y", "class_names", "graph_y", "targets", "could_label"), ("Labels", "Targets")),
    "names": (("names",), ("Names",)),
    "positions": (("positions",), ("Positions",)),
    "split": ((*MASKS, "_splits", "splits", "split"), ("Split", *MASKS)),
    "features": (("x", "feature_names"), ("Features", "Filled in")),
}
# Written by the PyG readers, which cannot be imported without torch.
ABOUT_X, STORES = ("x", NOTE + "x layout"), NOTE + "stores"


def revised(graph: Graph, choices: Choices) -> Graph:
    """A copy in which only what was chosen differs."""
    choices.refuse("a graph that is already made", "directed", "ends", "header", "decimal")
    if STORES in graph.extras:
        choices.refuse("a HeteroData, whose types have their own", "features", "id")
    given = choices.given()
    if isinstance(choices.label, str) and choices.label in (graph.feature_names or ()):
        # The answer must not stay among the features.
        given.setdefault("features", [f for f in graph.feature_names if f != choices.label])
    frame, per_graph = _frame(graph, given)
    if which_split(choices, frame) is not None:
        graph = graph.with_split(given.pop("split"))
        sizes = [0 if mask is None else mask.sum() for mask in (getattr(graph, m) for m in MASKS)]
        line = "Split: {:,} training, {:,} validation, {:,} test".format(*sizes)
        graph.report = _with_lines(graph.report, ("Split",), [f"{line} (split={graph.split})"])
    if not given:
        return graph
    ids: Any = graph.node_ids
    if "id" in given:
        ids = range(graph.n) if choices.id is False else frame.find(choices.id, "id").text.tolist()
    links = Links(list(map(str, ids)), graph.edge_index, True, "", keep_repeats=True)
    roles = {role: given.get(role, False) for role in NODE_ROLES}
    if "features" not in given:
        roles["features"] = np.zeros(graph.n)  # a placeholder, so that none are computed
    fresh = assemble(graph.name, links, frame, Choices(**roles))
    if graph.batch is not None and isinstance(choices.label, str) and choices.label in per_graph:
        fresh.y, fresh.graph_y = None, fresh.labels[np.unique(graph.batch, return_index=True)[1]]

    # With other labels or features, a synthetic scene is a graph like any other.
    result = object.__new__(Graph if given.keys() & {"label", "features", "split"} else type(graph))
    derived = ("labels", "node_numbers", *([] if graph.has_names else ["names"]))
    vars(result).update({key: value for key, value in vars(graph).items() if key not in derived})
    vars(result).update({key: getattr(fresh, key) for role in given for key in SETS[role][0]})
    if choices.names is False:
        del result.names
    starts = tuple(start for role in given for start in SETS[role][1])
    lines = [line for line in fresh.report if line.startswith(starts)]
    result.report = _with_lines(graph.report, starts, lines)
    if "features" in given:
        result.extras = {key: value for key, value in graph.extras.items() if key not in ABOUT_X}
    return result


def _with_lines(report: tuple[str, ...], starts: tuple[str, ...], new: list[str]) -> tuple:
    return (*(line for line in report if not line.startswith(starts)), *new)


def _frame(graph: Graph, given: dict[str, Any]) -> tuple[Frame, set[str]]:
    """The graph's attributes as node columns, and the names of those with one value per graph."""
    held: dict[str, Any] = {}
    per_graph = set()
    for key, value in graph.extras.items():
        prefix = next((p for p in (PER_NODE, PER_GRAPH, SHARED) if key.startswith(p)), "")
        name = key.removeprefix(prefix)
        is_list = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim > 0)
        if not is_list or (not prefix and (key.startswith("edge_") or ":" in key)):
            continue
        if prefix == PER_GRAPH and len(value) and isinstance(value[0], list):
            value = [entry for member in value for entry in member]
        elif prefix == PER_GRAPH and graph.batch is not None and len(value) == size(graph):
            value = np.asarray(value)[graph.batch]
            per_graph.add(name)
        if len(value) == graph.n:
            held[name] = value
    if graph.types and STORES in graph.extras:
        held = _across_types(graph.types, graph.extras[STORES])
    held["x"] = graph.x
    if graph.y is not None:
        held["y"] = np.array([*graph.class_names, ""])[graph.y]
    if graph.positions is not None:
        held.setdefault("pos", graph.positions)
    columns = [column_of(name, value) for name, value in held.items()]
    # Of thousands of named features, only those that were asked for are worth taking apart.
    lists = (v if isinstance(v, list | tuple) else [v] for v in given.values())
    asked = {ref for refs in lists for ref in refs if isinstance(ref, str)} - held.keys()
    for k, name in enumerate(graph.feature_names or ()):
        if name in asked:
            columns.append(Column(name, dense(graph.x[:, [k]])[:, 0]))
    return Frame(graph.name, columns, graph.n, lambda k: f"{graph.name}, node {k}"), per_graph


def _across_types(types: Types, stores: dict[Any, Any]) -> dict[str, list]:
    """A HeteroData's node attributes, each with gaps at the types that lack it."""
    held: dict[str, list] = {}
    for k, kind in enumerate(types.node_types):
        for name in stores[kind].rows.keys() - {"x"}:
            column = held.setdefault(name, [None] * len(types.of_node))
            nodes = np.flatnonzero(types.of_node == k)
            for node, value in zip(nodes, stores[kind].rows[name], strict=False):
                column[node] = value
    return held
