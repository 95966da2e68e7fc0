"""Graphs that list their nodes, each with attributes: NetworkX, and the document formats."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gatviz.core.errors import InputError, quote
from gatviz.core.graph import Graph
from gatviz.data import limits
from gatviz.data.choices import Choices
from gatviz.data.files.assemble import assemble
from gatviz.data.files.columns import Frame, column_of, tidy
from gatviz.data.files.links import Links
from gatviz.data.files.node_table import numbered

GEPHI_DRAWING = ("size", "r", "g", "b", "z")  # where r, g and b are all there


@dataclass
class Records:
    """Each node and edge has a `where`, which finds it in the input."""

    name: str
    nodes: list[tuple[object, Any, dict[Any, Any]]] = field(default_factory=list)  # where, id, data
    edges: list[tuple[object, Any, Any, bool]] = field(default_factory=list)  # …, ends, one way
    edge_data: dict[Any, Any] = field(default_factory=dict)  # only its keys matter
    hints: dict[str, str] = field(default_factory=dict)  # the roles that the format gives
    units: tuple[str, str] = ("node", "edge")
    has_order: bool = False

    def parts(self) -> tuple[Links, Frame]:
        name, nodes = self.name, self.nodes
        limits.check(name, len(nodes), limits.MAX_NODES, "nodes")
        frame = Frame(name, [], len(nodes), lambda k: f"{name}, {self.units[0]} {nodes[k][0]}")
        ids = ["" if node is None else str(node) for _, node, _ in nodes]
        ids = [node.encode(errors="replace").decode() for node in ids]  # no lone surrogates
        numbered(ids, frame)
        number = {node: k for k, (_, node, _) in enumerate(nodes)}
        ends = [number.get(end, -1) for edge in self.edges for end in edge[1:3]]
        if -1 in ends:
            edge, side = divmod(ends.index(-1), 2)
            end = self.edges[edge][1 + side]
            fault = f"node {quote(end)} is not among the nodes; add it"
            fault = "an edge needs a source and a target" if end is None else fault
            raise InputError(f"{name}, {self.units[1]} {self.edges[edge][0]}: {fault}")
        keys = dict.fromkeys(key for _, _, data in nodes for key in data)
        limits.check(name, len(keys), limits.MAX_FEATURES, "node attributes")
        limits.check(name, len(keys) * len(nodes), limits.MAX_CELLS, "node attributes")
        drawn = dict.fromkeys(GEPHI_DRAWING, "drawing") if keys.keys() >= {"r", "g", "b"} else {}
        for key in keys:
            values = [data.get(key) for _, _, data in nodes]
            frame.columns.append(column_of(tidy([str(key)])[0], values))
            frame.columns[-1].hint = frame.columns[-1].hint or (drawn | self.hints).get(key, "")
        one_way = np.array([edge[3] for edge in self.edges], bool)
        links = Links(
            ids,
            np.array(ends, dtype=np.int64).reshape(-1, 2).T,
            one_way,
            "as the file says" if one_way.any() else "the file does not call it directed",
            has_order=self.has_order or bool(one_way.any()),
            unused=[str(key) for key in self.edge_data if key not in ("id", "source", "target")],
        )
        return links, frame


def records_of(g: Any, name: str) -> Records:
    """A NetworkX graph, which is left as it is."""
    limits.check(name, g.number_of_edges(), limits.MAX_EDGES, "edges")
    records = Records(name, [(repr(node)[:40], node, data) for node, data in g.nodes(data=True)])
    one_way = g.is_directed()
    for source, target, data in g.edges(data=True):
        records.edges.append(("", source, target, one_way))
        records.edge_data.update(data)
    return records


def from_networkx(g: Any, choices: Choices) -> Graph:
    """A multigraph keeps its parallel edges."""
    links, frame = records_of(g, "Your graph").parts()
    links = replace(links, why=f"a NetworkX {type(g).__name__}", keep_repeats=g.is_multigraph())
    return whole_graph(links, frame, choices)


def whole_graph(links: Links, frame: Frame, choices: Choices) -> Graph:
    """The graph of an input in which the edges already refer to the nodes."""
    choices.refuse(f"{frame.name}, which is not a table", "ends", "header")
    frame.holds, frame.decimal = "attributes", choices.decimal or "."
    if choices.id is not None and choices.id is not False:
        column = frame.find(choices.id, "id")
        column.role = "id"
        links = replace(links, ids=list(numbered(column.text.tolist(), frame)))
    return assemble(frame.name, links, frame, choices)
