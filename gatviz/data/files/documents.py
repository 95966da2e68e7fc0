"""GraphML, GEXF, GML and node-link JSON: checked here, then parsed by NetworkX."""

import json
import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any
from xml.parsers import expat

import networkx as nx

from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files.messages import parsing, quote
from gatviz.data.files.text import decode

USE_A_TABLE = "save it as CSV or npz"


def read_xml(name: str, content: bytes, directed: bool | None) -> nx.Graph:
    elements = content.count(b"<") - content.count(b"</")
    limits.check(name, elements, limits.MAX_ELEMENTS, "XML elements", USE_A_TABLE)
    with parsing(name, "GraphML or GEXF"):
        root = _scan_xml(name, content)
        if root not in ("graphml", "gexf"):
            raise InputError(f"{name} is XML of kind {quote(root)}; expected GraphML or GEXF")
        graph = (nx.read_graphml if root == "graphml" else nx.read_gexf)(BytesIO(content))
        defaults = graph.graph.get("node_default", {})
        limits.check(name, len(graph) * len(defaults), limits.MAX_ELEMENTS, "default values")
        for _, data in graph.nodes(data=True):
            data.update(defaults | data)
            if root == "gexf":
                data.pop("viz", None)  # how Gephi draws the node
                if data["label"] is None:
                    del data["label"]
    return graph


def _scan_xml(name: str, content: bytes) -> str:
    """The root's tag. Refuses what NetworkX would expand, or would merge or invent in silence."""
    parser = expat.ParserCreate()
    nodes, ends, open_tags, root = [], [], [], ""

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal root
        tag = tag.rpartition(":")[2]
        root = root or tag
        open_tags.append(tag)
        limits.check(name, len(open_tags), limits.MAX_DEPTH, "levels of nesting")
        line = parser.CurrentLineNumber
        if tag == "node":
            nodes.append((line, attributes.get("id")))
        elif tag == "edge":
            ends.extend([(line, attributes.get("source")), (line, attributes.get("target"))])

    def doctype(_name: str, _system: str | None, _public: str | None, has_subset: bool) -> None:
        if has_subset:
            raise InputError(f"{name} declares XML entities; remove its DOCTYPE")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_tags.pop()
    parser.StartDoctypeDeclHandler = doctype
    parser.Parse(content, True)
    _check_ids(name, nodes, "line", ends, "line")
    return root


def read_json(name: str, content: bytes, directed: bool | None) -> nx.Graph:
    containers = content.count(b"{") + content.count(b"[")
    limits.check(name, containers, limits.MAX_ELEMENTS, "lists and objects", USE_A_TABLE)
    limits.check(name, content.count(b","), limits.MAX_CELLS, "values", USE_A_TABLE)
    with parsing(name, "node-link JSON"):
        data = json.loads(decode(name, content))
        key = "links" if isinstance(data, dict) and "links" in data else "edges"
        lists = [data.get(part) if isinstance(data, dict) else None for part in ("nodes", key)]
        if not all(
            isinstance(items, list) and all(type(i) is dict for i in items) for items in lists
        ):
            raise InputError(
                f'{name} is not node-link JSON; expected {{"nodes": [{{"id": …}}, …], '
                '"edges": [{"source": …, "target": …}, …]}'
            )
        nodes, edges = data["nodes"], data[key]
        _resolve_names(nodes, edges)
        ends = (
            (k, edge.get(end)) for k, edge in enumerate(edges, 1) for end in ("source", "target")
        )
        _check_ids(name, enumerate((node["id"] for node in nodes), 1), "node", ends, "edge")
        data["directed"] = directed or data.get("directed") in (True, "true")
        data["multigraph"] = True  # so that repeated edges are counted
        return nx.node_link_graph(data, edges=key)


def _resolve_names(nodes: list[dict[str, Any]], edges: list[dict[str, Any]]) -> None:
    """Make every id text. D3's nodes may have only a name, and its edges a node's position."""
    for k, node in enumerate(nodes):
        node["id"] = _id(node["id"] if "id" in node else node.pop("name", k))
    ids = {node["id"] for node in nodes}
    ends = [(edge, end) for edge in edges for end in ("source", "target") if end in edge]
    by_position = all(type(edge[end]) is int and str(edge[end]) not in ids for edge, end in ends)
    by_position &= not any(node and node.isdecimal() for node in ids)
    for edge, end in ends:
        positioned = by_position and 0 <= edge[end] < len(nodes)
        edge[end] = nodes[edge[end]]["id"] if positioned else _id(edge[end])


def _id(value: Any) -> str | None:
    return None if value is None else str(tuple(value) if isinstance(value, list) else value)


def read_gml(name: str, content: bytes, directed: bool | None) -> nx.Graph:
    limits.check(name, content.count(b"["), limits.MAX_ELEMENTS, "lists", USE_A_TABLE)
    limits.check(name, content.count(b"\n"), limits.MAX_CELLS, "lines", USE_A_TABLE)
    # Classic files repeat edges without declaring a multigraph, which NetworkX refuses.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", decode(name, content), count=1)
    with parsing(name, "GML"):
        graph = nx.parse_gml(text, label=None)
        # GML numbers its nodes, and keeps their names in "label".
        labels = {
            node: str(data["label"]) for node, data in graph.nodes(data=True) if "label" in data
        }
        if len(set(labels.values())) == len(graph):
            graph = nx.relabel_nodes(graph, labels)
            for _, data in graph.nodes(data=True):
                del data["label"]
    return graph


def _check_ids(
    name: str,
    nodes: Iterable[tuple[int, Any]],
    node_unit: str,
    ends: Iterable[tuple[int, Any]],
    edge_unit: str,
) -> None:
    seen = set()
    for place, node in nodes:
        if node is None or node in seen:
            fault = "the node has no id" if node is None else f"the id {quote(node)} is repeated"
            raise InputError(f"{name}, {node_unit} {place}: {fault}; give each node its own")
        seen.add(node)
    for place, node in ends:
        if node is None:
            raise InputError(f"{name}, {edge_unit} {place}: an edge needs a source and a target")
        if node not in seen:
            raise InputError(
                f"{name}, {edge_unit} {place}: node {quote(node)} is not among the nodes; add it"
            )
