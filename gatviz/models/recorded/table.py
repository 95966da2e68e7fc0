"""A table with a row per layer, head and edge, as edges and α for each layer."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError, quote
from gatviz.data import limits
from gatviz.data.files.tables import TEXT, Table
from gatviz.models.csv_export import unescape
from gatviz.models.recorded.layers import MAX_ENTRIES, Node, RecordedLayer, Relation

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("layer", "head", "source", "target", "alpha")
OPTIONAL = ("graph", "source_type", "relation", "target_type")
NEEDED = COLUMNS[2:]
HEADER_WITHIN = 20  # rows, so that a title may come first
MAX_LAYERS = MAX_HEADS = 1_000
MAX_RELATIONS = 10_000
CHUNK = 100_000  # ids held as Python strings at a time


def header(table: Table) -> tuple[int, list[str]]:
    """The row that names the columns, and its names; no names if there is none."""
    for row, cells in enumerate(table.cells[:HEADER_WITHIN].tolist()):
        names = [cell.lower() for cell in cells]
        if set(NEEDED) <= set(names):
            return row, names
    return 0, []


def from_table(table: Table) -> list[RecordedLayer]:
    row, names = header(table)
    body = table.cells[row + 1 :]
    columns = {name: body[:, names.index(name)] for name in COLUMNS + OPTIONAL if name in names}
    return _parse(table.name, columns, lambda k: table.at(row + 1 + k), unescape)


def from_frame(frame: pd.DataFrame) -> list[RecordedLayer]:
    columns = {str(name).strip().lower(): column.to_numpy() for name, column in frame.items()}
    return _parse("The table", columns, lambda k: f"The table, row {frame.index[k]}", str)


def _parse(
    name: str, columns: Mapping[str, Array], at: Callable[[int], str], text: Callable[[str], str]
) -> list[RecordedLayer]:
    if not columns.keys() >= set(NEEDED):
        raise InputError(f"{name} is not recorded attention: expected columns {', '.join(COLUMNS)}")
    if not len(columns["alpha"]):
        raise InputError(f"{name} has no rows of attention")
    layer, head, alpha = (
        _numbers(key, columns[key], at) if key in columns else np.zeros(len(columns["alpha"]))
        for key in ("layer", "head", "alpha")
    )
    nodes, (source, target) = _nodes(name, columns, at, text)
    relations, relation = _relations(name, columns, nodes, source, target, text)
    layers = []
    for k, rows in enumerate(_groups(name, layer, MAX_LAYERS, "layers")):
        heads = [rows[group] for group in _groups(name, head[rows], MAX_HEADS, "heads")]
        pairs = [(relation[r] * len(nodes) + source[r]) * len(nodes) + target[r] for r in heads]
        # Stable sorts pair up an edge that appears twice; the first head keeps its order.
        orders = [np.argsort(pair, kind="stable") for pair in pairs]
        ordered = [pair[order] for pair, order in zip(pairs, orders, strict=True)]
        if not all(np.array_equal(each, ordered[0]) for each in ordered):
            raise InputError(f"{name}, layer {k}: the heads do not all list the same edges")
        back = np.argsort(orders[0])
        aligned = (rows[order][back] for rows, order in zip(heads, orders, strict=True))
        weights = [alpha[rows] for rows in aligned]
        edges = np.stack([source[heads[0]], target[heads[0]]])
        limits.check(name, edges.shape[1], MAX_ENTRIES, "edges in a layer")
        used, places = np.unique(relation[heads[0]], return_inverse=True)
        own = tuple(relations[r] for r in used)
        named = (places, own) if all(key[1] for key in own) else (None, ())
        layers.append(RecordedLayer(edges, np.stack(weights, axis=1), nodes, *named))
    return layers


def _nodes(
    name: str, columns: Mapping[str, Array], at: Callable[[int], str], text: Callable[[str], str]
) -> tuple[list[Node], Array]:
    """The distinct nodes, and the place there of each row's source and target."""
    ids, index = _numbered(name, columns["source"], columns["target"])
    kinds: list[Any] = [None]
    graphs: list[Any] = [None]
    kind = graph = np.zeros(1, int)
    if columns.keys() >= {"source_type", "target_type"}:
        kinds, kind = _numbered(name, columns["source_type"], columns["target_type"])
        kinds = list(map(text, kinds))
    if "graph" in columns:
        found, graph = np.unique(_numbers("graph", columns["graph"], at), return_inverse=True)
        graphs = list(map(int, found))
    distinct = np.arange(len(ids))
    if len(kinds) * len(graphs) > 1:
        distinct, index = np.unique(
            (graph * len(kinds) + kind) * len(ids) + index, return_inverse=True
        )
        limits.check(name, len(distinct), limits.MAX_NODES, "nodes")
    parts = np.unravel_index(distinct, (len(graphs), len(kinds), len(ids)))
    nodes = [Node(graphs[g], kinds[k], text(ids[i])) for g, k, i in np.transpose(parts).tolist()]
    return nodes, index.reshape(2, -1)


def _relations(
    name: str,
    columns: Mapping[str, Array],
    nodes: list[Node],
    source: Array,
    target: Array,
    text: Callable[[str], str],
) -> tuple[list[Relation], Array]:
    """The distinct relations, and each row's. One with no name stands for none."""
    if "relation" not in columns:
        return [(None, "", None)], np.zeros(len(source), int)
    names, (named,) = _numbered(name, columns["relation"])
    kinds, kind = np.unique([node.kind or "" for node in nodes], return_inverse=True)
    key = (named * len(kinds) + kind[source]) * len(kinds) + kind[target]
    _, first, relation = np.unique(key, return_index=True, return_inverse=True)
    limits.check(name, len(first), MAX_RELATIONS, "relations")
    return [
        (nodes[source[k]].kind, text(names[named[k]]), nodes[target[k]].kind) for k in first
    ], relation


def _numbers(name: str, column: Array, at: Callable[[int], str]) -> Array:
    if column.dtype.kind not in "iuf":
        column = np.strings.replace(column.astype(TEXT), ",", ".")
    try:
        with np.errstate(over="ignore"):
            values = column.astype(np.float32)
        bad = next(iter(np.flatnonzero(~np.isfinite(values)).tolist()), None)
    except ValueError:
        bad = next(k for k, cell in enumerate(column) if not _is_number(cell))
    if bad is not None:
        raise InputError(f"{at(bad)}: {name} is {quote(column[bad])}; expected a number")
    return values


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _numbered(name: str, *columns: Array) -> tuple[list[str], Array]:
    """The ids, by value if all are whole numbers and else as met, and each cell's place there."""
    places: dict[str, int] = {}
    index = np.empty((len(columns), len(columns[0])), np.int64)
    for start in range(0, index.shape[1], CHUNK):
        for row, column in zip(index, columns, strict=True):
            cells = map(str, column[start : start + CHUNK].tolist())
            row[start : start + CHUNK] = [places.setdefault(cell, len(places)) for cell in cells]
        limits.check(name, len(places), limits.MAX_NODES, "nodes")
    if not all(map(str.isdecimal, places)):
        return list(places), index
    ids = sorted(places, key=lambda node: (len(node), node))
    return ids, np.argsort([places[node] for node in ids])[index]


def _groups(name: str, values: Array, limit: int, what: str) -> list[Array]:
    """The positions of each distinct value, smallest value first."""
    order = np.argsort(values, kind="stable")
    starts = np.flatnonzero(np.diff(values[order])) + 1
    limits.check(name, len(starts) + 1, limit, what)
    return np.split(order, starts)
