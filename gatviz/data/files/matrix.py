"""Adjacency matrices. As in the heatmap, row i attends to column j."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, numbers
from gatviz.core.errors import InputError, quote
from gatviz.data import limits
from gatviz.data.files import headers, names
from gatviz.data.files.columns import TEXT, Frame, factorise
from gatviz.data.files.links import Links
from gatviz.data.files.numbers import is_number, number
from gatviz.data.files.tables import Table

DIRECTION = "row i attends to column j, so the columns are the sources"


def from_array(name: str, matrix: Any, ids: list[str] | None = None) -> Links:
    """A NumPy or SciPy matrix."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"{name} has shape {matrix.shape}, but an adjacency matrix is square; give a list of "
            "edges as a DataFrame, or to gatviz.Graph"
        )
    limits.check(name, matrix.shape[0], limits.MAX_NODES, "nodes")
    if not sparse.issparse(matrix) and matrix.dtype.char not in "?bBhHiIlLqQfd":
        matrix = numbers(name, matrix, "(nodes, nodes)")
    cells = numbers(name, sparse.csr_array(matrix), "(nodes, nodes)")
    cells.sum_duplicates()
    cells.eliminate_zeros()
    symmetric = ((cells != 0) != (cells != 0).T).nnz == 0
    return Links(
        ids or [str(k) for k in range(matrix.shape[0])],
        np.stack(cells.tocoo().coords[::-1]).astype(np.int64),
        not symmetric,
        "the matrix is symmetric" if symmetric else DIRECTION,
        lambda _: name,
        unused=[] if (cells.data == 1).all() else ["the weights in the matrix"],
        notes=["Read as an adjacency matrix"],
    )


def from_frame(frame: Frame) -> Links | None:
    """None unless a DataFrame's columns have the names of its rows."""
    if not 0 < len(frame.columns) - frame.n < 3 or frame.n < (2 if frame.has_header else 3):
        return None
    side, *body = frame.columns[-frame.n - 1 :]
    ids, named = side.text.tolist(), {column.name: column.values for column in body}
    if set(ids) != named.keys() or any(values.dtype == TEXT for values in named.values()):
        return None
    matrix = np.nan_to_num(np.column_stack([named[node] for node in ids]))
    return from_array(frame.name, matrix, ids) if frame.has_header or _is_matrix(matrix) else None


def from_table(table: Table) -> Links | None:
    """None if the table is not laid out as an adjacency matrix."""
    height, width = table.cells.shape
    top, side = table.cells[0].tolist(), table.cells[:, 0].tolist()
    if abs(height - width) > 1 or width < 3 or names.named_ends(top):
        return None
    below, words = table.only(slice(1, None)), not any(map(is_number, top[1:]))
    if height == width and not is_number(top[0]):
        top = top[:-1] if headers.has_row_names(table) else top[1:]
        rows, words = side[1:], not any(map(is_number, top))
        if sorted(top) == sorted(rows):
            place = {node: k + 1 for k, node in enumerate(top)}
            return _read(below, below.cells[:, [place[node] for node in rows]], rows, words)
        if _are_counters(top) or [re.sub(r"[^\w.]", ".", _as_in_r(node)) for node in rows] == top:
            return _read(below, below.cells[:, 1:], rows)
    if height == width and top[0]:
        return _read(table, table.cells, [str(k) for k in range(width)])
    if height > width and (words or _are_counters(top)) and not names.heads_node_table(top):
        return _read(below, below.cells, top)
    if 2 < height < width and not any(map(is_number, side)):
        return _read(table, table.cells[:, 1:], side)
    return None


def _read(body: Table, cells: Array, ids: list[str], certain: bool = False) -> Links | None:
    corner = [[_value(text) for text in row] for row in cells[:5, :5].tolist()]
    if not certain and not _is_matrix(np.array(corner)):
        return None
    for node, count in Counter(ids).items():
        if count > 1 or not node:
            fault = f"the id {quote(node)} is repeated" if node else "a node has no id"
            raise InputError(f"{body.name}: {fault}; give each node its own")
    filled = cells != ""
    target, source = np.nonzero(filled & (cells != "0"))
    texts, codes = factorise(cells[target, source].tolist())
    values = np.array([_value(text) for text in texts])[codes]
    for k in np.flatnonzero(np.isnan(values))[:1]:
        raise InputError(
            f"{body.at(target[k])}: {quote(texts[codes[k]])} is not a number; "
            "an adjacency matrix has 0 or an empty cell where there is no edge"
        )
    links = from_array(body.name, sparse.coo_array((values, (target, source)), cells.shape), ids)
    halves = sorted(int(half.sum()) for half in (np.tril(filled, -1), np.triu(filled, 1)))
    if halves == [0, len(ids) * (len(ids) - 1) // 2] and len(ids) > 2:
        return replace(links, one_way=False, why="only one triangle of the matrix is filled in")
    return links


def _value(text: str) -> float:
    """Only whether a value is zero matters, so either decimal mark will do."""
    return number(text.replace(",", ".")) if text else 0


def _is_matrix(values: Array) -> bool:
    """A square of up to four rows of numbers is more often a short list of weighted edges."""
    plain = np.isin(values, (0, 1)).all() or not values.diagonal().any()
    fractional = (np.floor(values[:, :2]) != values[:, :2]).any()
    return bool(not np.isnan(values).any() and (len(values) > 4 or plain or fractional))


def _are_counters(texts: list[str]) -> bool:
    """Whether these are the names that pandas or R give to unnamed columns."""
    numerals = [text.lstrip("VX") for text in texts]
    return any(numerals == [str(k + start) for k in range(len(texts))] for start in (0, 1))


def _as_in_r(name: str) -> str:
    return "X" + name if name[:1].isdigit() else name
