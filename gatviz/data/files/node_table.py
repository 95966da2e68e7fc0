"""A table with one node in each row, joined to the edges by id."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gatviz.core.errors import InputError, counted, listing, quote
from gatviz.data import limits
from gatviz.data.files import names
from gatviz.data.files.columns import Column, Frame, as_text
from gatviz.data.files.links import Links
from gatviz.data.files.numbers import FAILED


def join(links: Links, frame: Frame, chosen: object) -> Links:
    """The edges renumbered in the table's order. Nodes that it lacks follow its own."""
    if not frame.n:
        raise InputError(f"{frame.name} has a header but no nodes")
    limits.check(frame.name, frame.n, limits.MAX_NODES, "nodes")
    for name, count in Counter(column.name for column in frame.columns).items():
        if name and count > 1:
            raise InputError(f"{frame.name}: two columns are called {quote(name)}; rename one")
    if chosen is False:
        column = Column("", np.arange(frame.n))
    else:
        column = _id_column(frame, set(links.ids)) if chosen is None else frame.find(chosen, "id")
    column.role = "id"
    number = numbered(column.text.tolist(), frame)
    _check_last_row(frame, column, links)
    absent = [node for node in links.ids if node not in number]
    notes = [*links.notes, f"Node ids: {_title(column)} of {frame.name}"]
    if absent:
        _check_absent(absent, links, list(number), f"{frame.name} ({_title(column)})")
        shown = listing([quote(node) for node in absent], 5)
        notes.append(
            f"Not in {frame.name}, so unlabelled: {counted(len(absent), 'node')} ({shown})"
        )
        number |= {node: frame.n + k for k, node in enumerate(absent)}
    position = np.array([number[node] for node in links.ids], dtype=np.int64)
    return replace(links, ids=list(number), index=position[links.index], notes=notes)


def numbered(ids: list[str], frame: Frame) -> dict[str, int]:
    """Each id's row."""
    number: dict[str, int] = {}
    for row, node in enumerate(ids):
        if not node or (node[0] == "#" and node.lower() in FAILED):
            raise InputError(f"{frame.place(row)}: the node has no id; give each node its own")
        if number.setdefault(node, row) != row:
            first = frame.place(number[node]).removeprefix(f"{frame.name}, ")
            raise InputError(
                f"{frame.place(row)}: the id {quote(node)} is already in {first}; "
                "give each node its own"
            )
    return number


def _id_column(frame: Frame, linked: set[str]) -> Column:
    """The column called id if it holds the edges' nodes, or else the only column that does."""
    by_key = {column.key: column for column in frame.columns}
    named = next((by_key[key] for key in names.ID if key in by_key), None)
    if not frame.has_header and frame.columns[0].name:
        return frame.columns[0]
    held: dict[Column, int] = {}
    for column in filter(None, (named, *frame.columns)):
        if column.is_vector or not (column is named or _distinct(column)):
            continue
        found = len(linked.intersection(column.coded[0]))
        if column is named and found == len(linked):
            return column
        if 2 * found >= len(linked) and not any((c.text == column.text).all() for c in held):
            held[column] = found
    able = [c for c in held if names.is_identifier(c.name) or c.key in names.NAME] or list(held)
    complete = [column for column in able if held[column] == len(linked)]
    if len(complete) == 1 and named not in able and not names.is_index(complete[0].name):
        return complete[0]
    if len(able) > 1:
        either = " or ".join(map(_title, able[:3]))
        raise InputError(f"{frame.name}: the ids may be {either}; choose with id=")
    return able[0] if able else named or frame.columns[0]


def _distinct(column: Column) -> bool:
    first = as_text(column.values[:50]).tolist()  # a quick way to rule out most columns
    return len(set(first)) == len(first) and len(column.coded[0]) == len(column.values)


def _check_last_row(frame: Frame, ids: Column, links: Links) -> None:
    """With its gaps filled in, a total or a footnote would pass for a node."""
    node = as_text(ids.values[-1:])[0]
    filled = (c for c in frame.columns if c is not ids and as_text(c.values[-1:])[0])
    is_alone = len(frame.columns) > 2 and not any(filled)
    if (is_alone or names.key(node) in names.TOTAL) and node not in links.ids:
        raise InputError(
            f"{frame.place(frame.n - 1)}: {quote(node)} has no edges, and looks like a total or "
            "a footnote; delete the row, or move it up if it is a node"
        )


def _check_absent(absent: list[str], links: Links, ids: list[str], table: str) -> None:
    """A few nodes may have no row. A misspelt id, or a table of other nodes, is a mistake."""

    def loosely(text: str) -> str:
        return text.casefold().removesuffix(".0").lstrip("0")

    linked = set(links.ids)
    alike = {loosely(node): node for node in ids if node not in linked}
    node = next((node for node in absent if loosely(node) in alike), None)
    if node is not None:
        fix = f"ids must match exactly, and it has {quote(alike[loosely(node)])}"
    elif 2 * len(absent) > len(links.ids):
        node, fix = absent[0], "nor are most of the others; choose the column of ids with id="
    else:
        return
    uses = np.flatnonzero((links.index == links.ids.index(node)).any(axis=0))
    where = f"{links.place(uses[0])}: node" if len(uses) else "Node"
    raise InputError(f"{where} {quote(node)} is not in {table}; {fix}")


def _title(column: Column) -> str:
    return "the row names" if names.is_index(column.name) else f"column {column.ref!r}"
