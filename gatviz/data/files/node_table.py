"""A table with one node in each row, joined to the edges by id."""

import re
from dataclasses import replace

import numpy as np

from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files import headers, names
from gatviz.data.files.attributes import Attributes, Column
from gatviz.data.files.headers import Headed
from gatviz.data.files.links import Links
from gatviz.data.files.messages import quote
from gatviz.data.files.numbers import decimal_mark, is_number
from gatviz.data.files.tables import Table


def possible_ids(table: Table) -> set[str]:
    """The cells below the first row that may turn out to be ids, and the first cell if it may."""
    top = [names.key(text) for text in table.cells[0]]
    named = [k for k, key in enumerate(top) if key in names.ID + names.NAME][:3]
    columns = named or ([0, 1] if names.is_index(table.cells[0, 0]) else [0])
    start = 1 if named or headers.text_over_numbers(table) else 0
    return set(table.cells[start:, columns[: len(top)]].ravel().tolist())


def join(links: Links, table: Table) -> tuple[Links, Attributes]:
    """The edges renumbered in the table's order, and the table's other columns."""
    linked = set(links.ids)
    headed = _headed(table, linked)
    table = headed.table
    if not len(table.rows):
        raise InputError(f"{table.name} has a header but no nodes")
    limits.check(table.name, len(table.rows), limits.MAX_NODES, "nodes")
    id_column = _id_column(headed, linked)
    ids = table.cells[:, id_column].tolist()
    number = _numbered(ids, table)
    position = np.array([number.get(node, -1) for node in links.ids], dtype=np.int64)
    if (position < 0).any():
        raise _absent(links, position, table, ids, headed.names[id_column])
    cells = table.cells
    columns = [Column(name, cells[:, k]) for k, name in enumerate(headed.names) if k != id_column]
    attributes = Attributes(columns, table.at, decimal_mark(cells[:200]), headed.has_header)
    notes = [*links.notes, f"Node ids: {_title(headed.names[id_column])} of {table.name}"]
    return replace(links, ids=ids, index=position[links.index], notes=notes), attributes


def _headed(table: Table, linked: set[str]) -> Headed:
    top = table.cells[0].tolist()
    keys = [names.key(text) for text in top]
    if names.heads_node_table(top) and (top[0] not in linked or headers.text_over_numbers(table)):
        header = True
    elif top[0] in linked:
        header = headers.has_row_names(table) or headers.text_over_numbers(table)
        header = header and not is_number(top[0])
    else:
        # A node with no edges has values like the rest; a header has words of its own.
        own = any(
            not is_number(t) and t not in table.cells[1:, k] for k, t in enumerate(top[:50]) if k
        )
        known = any(key in names.LABEL + names.LOOSE_LABEL + names.SPLIT for key in keys)
        header = known or names.is_index(top[0]) or headers.text_over_numbers(table)
        header = header or (own and not is_number(top[0]))
    if not header:
        return headers.without_header(table, names.heads_node_table)
    headed = headers.with_header(table, headers.has_row_names(table))
    seen = set()
    for name in headed.names:
        if name in seen and name:
            raise InputError(f"{table.at(0)}: two columns are called {quote(name)}; rename one")
        seen.add(name)
    return headed


def _id_column(headed: Headed, linked: set[str]) -> int:
    """Of the columns that may hold ids, the first that names most of the edges' nodes."""
    keys = [names.key(name) for name in headed.names]
    candidates = [keys.index(key) for key in names.ID + names.NAME if key in keys]
    is_named = any(key in names.ID for key in keys)
    if not is_named:
        indexed = names.is_index(headed.names[0]) and len(keys) > 1
        candidates += [1, 0] if indexed else [0]
    if "label" in keys:
        candidates.append(keys.index("label"))  # Gephi's display name

    def fit(k: int) -> tuple[bool, int]:
        values = set(headed.table.cells[:, k].tolist())
        found = len(linked & values)
        return found > 0 and len(values) > len(headed.table.rows) / 2, found

    best = max(candidates, key=fit)
    return best if is_named or not headed.has_header else _among_all(headed, linked, best)


def _among_all(headed: Headed, linked: set[str], guess: int) -> int:
    """Row numbers or ranks fit numbered nodes as well as their ids do, so look for rivals."""
    cells = headed.table.cells
    fitting: list[int] = []
    for k in dict.fromkeys([guess, *range(min(cells.shape[1], headers.SAMPLE))]):
        if k != guess and linked.isdisjoint(cells[: headers.SAMPLE, k].tolist()):
            continue
        values = set(cells[:, k].tolist())
        is_copy = any((cells[:, k] == cells[:, other]).all() for other in fitting)
        if len(values) == len(cells) and linked <= values and not is_copy:
            fitting.append(k)
    named = [k for k in fitting if re.search(r"(\b|_)(?i:id|name)$|I[dD]$", headed.names[k])]
    if len(chosen := named or fitting or [guess]) > 1:
        either = " or ".join(_title(headed.names[k]) for k in chosen[:2])
        raise InputError(f"{headed.table.name}: the ids may be {either}; call their column 'id'")
    return chosen[0]


def _numbered(ids: list[str], table: Table) -> dict[str, int]:
    number: dict[str, int] = {}
    for row, node in enumerate(ids):
        if not node:
            raise InputError(f"{table.at(row)}: the node has no id; fill it in or delete the row")
        if number.setdefault(node, row) != row:
            raise InputError(
                f"{table.at(row)}: the id {quote(node)} is already in row "
                f"{table.rows[number[node]]}; give each node one row"
            )
    return number


def _absent(
    links: Links, position: np.ndarray, table: Table, ids: list[str], column: str
) -> InputError:
    """The error for the first edge to a node that the table lacks."""
    uses = np.argwhere(position[links.index.T] < 0)
    if len(uses):
        edge, end = uses[0]
        node, place = links.ids[links.index[end, edge]], f"{links.where(edge)}: node"
    else:
        node, place = links.ids[int(position.argmin())], "The matrix's node"

    def loosely(text: str) -> str:
        return text.casefold().removesuffix(".0").lstrip("0")

    alike = next((other for other in ids if loosely(other) == loosely(node)), None)
    fix = "add it there" if alike is None else f"ids must match exactly, and it has {quote(alike)}"
    return InputError(f"{place} {quote(node)} is not in {table.name} ({_title(column)}); {fix}")


def _title(column: str) -> str:
    if names.is_index(column):
        return "the row names"
    return column if column == "column 1" else f"column {quote(column)}"
