"""A table that is an adjacency matrix. As in the heatmap, row i attends to column j."""

import re
from collections import Counter

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files import headers, names
from gatviz.data.files.links import Links
from gatviz.data.files.messages import quote
from gatviz.data.files.numbers import BOOLEANS, is_number, to_numbers
from gatviz.data.files.tables import Table

DIRECTION = "row i attends to column j, so the columns are the sources"


def read_matrix(table: Table) -> Links | None:
    """None if the table is not laid out as an adjacency matrix."""
    layout = _layout(table)
    if layout is None:
        return None
    ids, columns, body = layout
    n = len(ids)
    for node, count in Counter(ids).most_common(1):
        if count > 1 or not node:
            fault = f"the id {quote(node)} is repeated" if node else "a node has no id"
            row = n - 1 - ids[::-1].index(node)
            raise InputError(f"{body.at(row)}: {fault}; give each node its own")
    for row in np.flatnonzero(body.widths < body.cells.shape[1] - (n > 2))[:1]:
        if not (np.diff(body.widths) == 1).all():  # a lower triangle is short on purpose
            raise InputError(f"{body.at(row)} is too short for a matrix of {n:,} nodes")
    cells = body.cells[:, -n:]
    target, source = np.nonzero((cells != "") & (cells != "0") & (cells != "0.0"))
    # Only whether a value is zero matters, so either decimal mark will do.
    texts = np.strings.replace(cells[target, source], ",", ".")
    values = to_numbers(texts, ".", str)
    for k in np.flatnonzero(np.isnan(values))[:1]:
        raise InputError(
            f"{body.at(target[k])}: {quote(cells[target[k], source[k]])} is not a number; "
            "an adjacency matrix has 0 or an empty cell where there is no edge"
        )
    index = np.stack([columns[source], target])[:, values != 0]
    limits.check(table.name, index.shape[1], limits.MAX_EDGES, "edges")
    symmetric = np.array_equal(np.sort([n, 1] @ index), np.sort([1, n] @ index))
    why = "the matrix is symmetric" if symmetric else DIRECTION
    if not symmetric and _is_half(cells[:, np.argsort(columns)]):
        symmetric, why = True, "only one triangle of the matrix is filled in"
    return Links(
        ids,
        index,
        not symmetric,
        why,
        lambda edge: body.at(index[1, edge]),
        unused=[] if np.isin(values, (0, 1)).all() else ["the weights in the matrix"],
        notes=["Read as an adjacency matrix"],
    )


def _is_half(cells: Array) -> bool:
    """Whether one triangle is written out, zeros too, and the other is left blank as its mirror."""
    filled = cells != ""
    counts = sorted(int(half.sum()) for half in (np.tril(filled, -1), np.triu(filled, 1)))
    return counts == [0, len(cells) * (len(cells) - 1) // 2] and len(cells) > 2


def _layout(table: Table) -> tuple[list[str], Array, Table] | None:
    """The ids, the node that each column stands for, and the rows of values."""
    height, width = table.cells.shape
    if not -1 <= height - width <= 1 or width < 2:
        return None
    top, side = table.cells[0].tolist(), table.cells[:, 0].tolist()
    if names.named_ends(top):
        return None
    below = headers.rows_from(table, 1)
    if height == width > 2:
        top_names = top[:-1] if headers.has_row_names(table) else top[1:]
        corner = headers.has_row_names(table) or not is_number(top[0])
        by_name = sorted(top_names) == sorted(side[1:])
        if corner and _holds_matrix(below.cells[:, 1:], sure=by_name and not is_number(top[1])):
            if by_name:
                row = {node: k for k, node in enumerate(side[1:])}
                return side[1:], np.array([row[node] for node in top_names]), below
            if _are_counters(top_names) or list(map(_r_name, side[1:])) == top_names:
                return side[1:], np.arange(width - 1), below
            if len(set(top_names) & set(side[1:])) > width / 2 and not is_number(top[1]):
                for odd in (k for k, node in enumerate(side[1:]) if node not in top_names):
                    raise InputError(
                        f"{below.at(odd)}: the matrix has a row {quote(side[odd + 1])} but no "
                        "such column; rows and columns must name the same nodes"
                    )
    if height == width and "" not in top[:1] and _holds_matrix(table.cells) and _are_values(top):
        return [str(k) for k in range(width)], np.arange(width), table
    if height == width + 1 and width > 2 and not names.heads_node_table(top):
        named = _are_counters(top) or not any(map(is_number, top))
        if named and _holds_matrix(below.cells):
            return top, np.arange(width), below
    named_rows = height == width - 1 > 2 and not any(map(is_number, side))
    if named_rows and _holds_matrix(table.cells[:, 1:]) and _are_values(top[1:]):
        return side, np.arange(height), table
    return None


def _are_values(texts: list[str]) -> bool:
    return all(not text or is_number(text) or text.lower() in BOOLEANS for text in texts)


def _holds_matrix(cells: Array, sure: bool = False) -> bool:
    """Whether a square block is values. A small one must also look unlike an edge list."""
    if sure:
        return True
    corner = cells[:4, :4]
    if not _are_values(corner.ravel().tolist()):
        return False
    values = to_numbers(np.strings.replace(corner.ravel(), ",", "."), ".", str)
    values = np.nan_to_num(values).reshape(corner.shape)
    symmetric = (values == values.T).all()
    if len(cells) == 2:
        return bool(symmetric and not values.diagonal().any() and values[0, 1] == 1)
    binary = np.isin(values, (0, 1)).all()
    fractional_ends = (values[:, :2] % 1).any()
    return bool(
        len(cells) > 4 or binary or symmetric or fractional_ends or not values.diagonal().any()
    )


def _are_counters(texts: list[str]) -> bool:
    """Whether these are the names that pandas or R give to unnamed columns."""
    numbers = [text.lstrip("VX") for text in texts]
    return any(numbers == [str(k + start) for k in range(len(texts))] for start in (0, 1))


def _r_name(text: str) -> str:
    """What R's data.frame makes of a column name."""
    return re.sub(r"[^\w.]", ".", "X" + text if text[:1].isdigit() else text)
