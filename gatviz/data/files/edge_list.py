"""A table with one edge in each row."""

import re
from collections.abc import Container

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files import first_row, headers, names
from gatviz.data.files.ends import ends_of
from gatviz.data.files.headers import Headed
from gatviz.data.files.links import Links, factorise, in_order
from gatviz.data.files.messages import listing, quote
from gatviz.data.files.numbers import is_number
from gatviz.data.files.tables import Table

ONE_WAY = {
    "type": {"directed": True, "undirected": False, "mutual": False},  # Gephi
    "directed": {"true": True, "false": False, "1": True, "0": False},
}
WEIGHT = ("weight", "value", "freq", "count", "0")  # also from melt, as.table and stack
DIRECTED_COMMENT = re.compile(r"(?i)[#%\s]+(directed\b|asym\b)")  # SNAP and KONECT


def read_edge_list(table: Table, known: Container[str] | None) -> Links:
    """`known` holds the cells that may be ids in the node table, if there is one."""
    if table.cells.shape[1] < 2:
        raise InputError(
            f"{table.at(0)} has one column, {quote(table.cells[0, 0])}; an edge needs two nodes, "
            "separated by a comma, a semicolon, a tab or a space"
        )
    headed = _headed(table, known)
    table = headed.table
    limits.check(table.name, len(table.rows), limits.MAX_EDGES, "edges")
    ends = list(ends_of(headed))
    if "alpha" in (keys := set(map(names.key, headed.names))) and keys & {"layer", "head"}:
        raise InputError(
            f"{table.name} holds recorded attention, so give it as the network (--network FILE)"
        )
    pairs = table.cells[:, ends]
    _restore_whole_numbers(pairs)
    for row, end in np.argwhere(pairs == "")[:1]:
        raise InputError(
            f"{table.at(row)}: the edge has no {('source', 'target')[end]}; "
            "fill it in or delete the row"
        )
    ids, codes = factorise(pairs.ravel().tolist())
    for node in (node for node in ids if "\n" in node):
        raise InputError(
            f"{table.at(int(np.argmax(codes == ids.index(node))) // 2)}: the id {quote(node)} "
            'runs over several lines; is a quote (") left open?'
        )
    if all(node.isdecimal() for node in ids):
        ids, codes = in_order(ids, codes, key=lambda node: (len(node), node))
    one_way, why, direction_column = _direction(headed)
    unused = [
        name or ("the row names" if k == 0 else f"column {k + 1}")
        for k, name in enumerate(headed.names)
        if k not in (*ends, direction_column)
    ]
    columns = listing([quote(headed.names[k]) for k in ends])
    notes = [f"Edge columns: {columns}"] if headed.has_header or ends != [0, 1] else []
    index = codes.reshape(-1, 2).T
    rows = np.flatnonzero(~_zeros_of_a_matrix(headed, ends, index, len(ids)))
    if len(rows) < len(table.rows):
        notes.append("Read as a matrix with one pair in each row: a pair with 0 is no edge")
        index, one_way = index[:, rows], np.broadcast_to(one_way, len(table.rows))[rows]
    return Links(ids, index, one_way, why, lambda k: table.at(rows[k]), unused=unused, notes=notes)


def _restore_whole_numbers(pairs: Array) -> None:
    """Once a column has held a missing value, pandas writes 2 as 2.0, in that column alone."""
    for plain, spoiled in (pairs.T, pairs.T[::-1]):
        if np.strings.endswith(spoiled, ".0").all() and np.strings.isdecimal(plain).all():
            whole = np.strings.slice(spoiled, -2)
            if np.strings.isdecimal(whole).all():
                spoiled[:] = whole


def _zeros_of_a_matrix(headed: Headed, ends: list[int], index: Array, n: int) -> Array:
    """A melted matrix lists every pair of nodes, and says with a 0 which are not linked."""
    none = np.zeros(index.shape[1], bool)
    weights = [
        k
        for k, name in enumerate(headed.names)
        if k not in ends and (names.key(name) in WEIGHT or not headed.has_header)
    ]
    pairs = n * (n - 1) // 2
    if len(weights) != 1 or n < 4 or len(none) < pairs:
        return none
    low, high = np.sort(index, axis=0)
    if len(np.unique((low * n + high)[low != high])) < pairs:
        return none
    texts, codes = factorise(headed.table.cells[:, weights[0]].tolist())
    zero = np.array([re.fullmatch(r"0([.,]0*)?", text) is not None for text in texts])
    return none if zero.all() else zero[codes]


def _headed(table: Table, known: Container[str] | None) -> Headed:
    top = table.cells[0].tolist()
    row_names = headers.has_row_names(table) and _counts_rows(table)
    indexed = names.is_index(top[0]) and len(top) > 2 and len(table.rows) > 1
    later = names.later_ends(top)
    heads_later = later and not any((table.cells[1:, later] == top[k]).any() for k in later)
    if names.named_ends(top) or heads_later or indexed or (row_names and len(top) > 2):
        return headers.with_header(table, row_names)
    below = table.cells[1:, :2]
    # A first row that shares a node with the rest is an edge.
    alone = not any((below == end).any() for end in top[:2])
    if known is None:
        header = alone and len(below) > 0 and first_row.is_header(table)
    else:
        # An edge between two nodes that the node table lacks must be named, not dropped.
        unknown = alone and not any(end in known for end in top[:2])
        header = unknown and not first_row.is_plainly_an_edge(table)
    if header:
        return headers.with_header(table)
    return headers.without_header(table, names.named_ends)


def _counts_rows(table: Table) -> bool:
    """Whether the first column is R's row numbers, and the last is not an unnamed weight."""
    first, last = table.cells[1 : headers.SAMPLE, [0, -1]].T.tolist()
    if not all(text.isdecimal() and len(text) < 10 for text in first):
        return False
    weights = table.cells.shape[1] == 3 and any(is_number(t) and not t.isdecimal() for t in last)
    return not weights and len(set(first)) == len(first)


def _direction(headed: Headed) -> tuple[Array | bool, str, int | None]:
    """Which edges go one way, how the file says so, and the column that does."""
    table = headed.table
    for k, name in enumerate(headed.names):
        if words := ONE_WAY.get(names.key(name)):
            values, codes = factorise(np.strings.lower(table.cells[:, k]).tolist())
            if not words.keys() & values:
                continue  # the type of a relation, not of its direction
            for row in np.flatnonzero(np.array([v not in (*words, "") for v in values])[codes])[:1]:
                raise InputError(
                    f"{table.at(row)}: {quote(name)} is {quote(table.cells[row, k])}; "
                    f"expected {listing(list(words))}"
                )
            one_way = np.array([words.get(value, False) for value in values])[codes]
            return one_way, f"from column {quote(name)}", k
    if any(DIRECTED_COMMENT.match(comment) for comment in table.comments.values()):
        return True, "as a comment in the file says", None
    return False, "the default for an edge list", None
