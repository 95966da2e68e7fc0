"""Node-link JSON and GML."""

import json
import re
from typing import Any

from gatviz.core.errors import InputError, parsing
from gatviz.data import limits
from gatviz.data.files.columns import Frame
from gatviz.data.files.delimited import decode
from gatviz.data.files.links import Links
from gatviz.data.files.records import Records, records_of

USE_A_TABLE = "save it as CSV or npz"
DRAWN_AT = "drawing"  # the attribute for where a file's own drawing puts a node


def read_json(name: str, content: bytes) -> tuple[Links, Frame]:
    containers = content.count(b"{") + content.count(b"[")
    limits.check(name, containers, limits.MAX_ELEMENTS, "lists and objects", USE_A_TABLE)
    limits.check(name, content.count(b","), limits.MAX_CELLS, "values", USE_A_TABLE)
    with parsing(name, "node-link JSON"):
        data = json.loads(decode(name, content))
    data = data if isinstance(data, dict) else {}
    nodes: Any = data.get("nodes")
    edges: Any = data.get("links", data.get("edges"))
    if not all(
        type(part) is list and all(type(i) is dict for i in part) for part in (nodes, edges)
    ):
        raise InputError(
            f'{name} is not node-link JSON; expected {{"nodes": [{{"id": …}}, …], '
            '"edges": [{"source": …, "target": …}, …]}'
        )
    # D3's nodes may have only a name, and its edges may give a node's position.
    ids = [_id(n.pop("id") if "id" in n else n.pop("name", k)) for k, n in enumerate(nodes)]
    ends = [(edge.get("source"), edge.get("target")) for edge in edges]
    by_position = all(type(end) is int and 0 <= end < len(ids) for pair in ends for end in pair)
    by_position &= not any(node and node.isdecimal() for node in ids)
    find = ids.__getitem__ if by_position else _id
    one_way = data.get("directed") in (True, "true")
    return Records(
        name,
        [(k + 1, ids[k], node) for k, node in enumerate(nodes)],
        [(k, find(source), find(target), one_way) for k, (source, target) in enumerate(ends, 1)],
        {key: None for edge in edges for key in edge if key != "key"},
        has_order=True,
    ).parts()


def _id(value: Any) -> str | None:
    return None if value is None else str(tuple(value) if isinstance(value, list) else value)


def read_gml(name: str, content: bytes) -> tuple[Links, Frame]:
    import networkx as nx  # slow to import

    limits.check(name, content.count(b"["), limits.MAX_ELEMENTS, "lists", USE_A_TABLE)
    limits.check(name, content.count(b"\n"), limits.MAX_CELLS, "lines", USE_A_TABLE)
    # Classic files repeat edges without declaring a multigraph, which NetworkX refuses.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", decode(name, content), count=1)
    # NetworkX reads 1e-05 as 1 and a second attribute, but 1.0e-05 as meant.
    exponent = r'"[^"]*"|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d)'
    text = re.sub(exponent, lambda match: match[0] + ".0" * bool(match[1]), text)
    with parsing(name, "GML"):
        graph = nx.parse_gml(text, label=None)
        # GML numbers its nodes, and keeps their names in "label".
        labels = {
            node: str(label) for node, label in graph.nodes(data="label") if label is not None
        }
        if is_named := len(set(labels.values())) == len(graph):
            graph = nx.relabel_nodes(graph, labels)
        for _, data in graph.nodes(data=True):
            if is_named:
                del data["label"]
            if isinstance(drawn := data.pop("graphics", None), dict) and drawn.keys() >= {"x", "y"}:
                data[DRAWN_AT] = drawn["x"], drawn["y"]
    records = records_of(graph, name)
    records.hints = {"value": "label", DRAWN_AT: "positions"}  # Newman's classes are in "value"
    return records.parts()
