"""A table with a row per layer, head and edge, as edges and α for each layer."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files.messages import quote
from gatviz.data.files.tables import TEXT, Table
from gatviz.models.csv_export import unescape

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("layer", "head", "source", "target", "alpha")
NEEDED = COLUMNS[2:]
HEADER_WITHIN = 20  # rows, so that a title may come first
MAX_LAYERS = MAX_HEADS = 1_000
CHUNK = 100_000  # ids held as Python strings at a time

Parsed = tuple[list[tuple[Array, Array]], list[str]]  # (edge_index, alpha) per layer; node ids


def header(table: Table) -> tuple[int, list[str]]:
    """The row that names the columns, and its names; no names if there is none."""
    for row, cells in enumerate(table.cells[:HEADER_WITHIN].tolist()):
        names = [cell.lower() for cell in cells]
        if set(NEEDED) <= set(names):
            return row, names
    return 0, []


def from_table(table: Table) -> Parsed:
    row, names = header(table)
    body = table.cells[row + 1 :]
    columns = {name: body[:, names.index(name)] for name in COLUMNS if name in names}
    layers, ids = _parse(table.name, columns, lambda k: table.at(row + 1 + k))
    return layers, [unescape(node) for node in ids]


def from_frame(frame: "pd.DataFrame") -> Parsed:
    columns = {str(name).strip().lower(): column.to_numpy() for name, column in frame.items()}
    return _parse("The table", columns, lambda k: f"The table, row {frame.index[k]}")


def _parse(name: str, columns: Mapping[str, Array], at: Callable[[int], str]) -> Parsed:
    if not columns.keys() >= set(NEEDED):
        raise InputError(f"{name} is not recorded attention: expected columns {', '.join(COLUMNS)}")
    if not len(columns["alpha"]):
        raise InputError(f"{name} has no rows of attention")
    layer, head, alpha = (
        _numbers(key, columns[key], at) if key in columns else np.zeros(len(columns["alpha"]))
        for key in ("layer", "head", "alpha")
    )
    ids, (source, target) = _numbered(name, columns["source"], columns["target"])
    layers = []
    for k, rows in enumerate(_groups(name, layer, MAX_LAYERS, "layers")):
        heads = [rows[group] for group in _groups(name, head[rows], MAX_HEADS, "heads")]
        pairs = [source[rows] * len(ids) + target[rows] for rows in heads]
        # Stable sorts pair up an edge that appears twice; the first head keeps its order.
        orders = [np.argsort(pair, kind="stable") for pair in pairs]
        if not all(
            map(np.array_equal, map(np.take, pairs, orders), [np.sort(pairs[0])] * len(heads))
        ):
            raise InputError(f"{name}, layer {k}: the heads do not all list the same edges")
        back = np.argsort(orders[0])
        weights = [alpha[rows[order][back]] for rows, order in zip(heads, orders, strict=True)]
        layers.append((np.stack([source[heads[0]], target[heads[0]]]), np.stack(weights, axis=1)))
    return layers, ids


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
