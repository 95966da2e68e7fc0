"""Which two columns of an edge list hold the nodes."""

import re

from gatviz.core.errors import EdgesMissing, InputError
from gatviz.data.files import names
from gatviz.data.files.columns import Column, Frame, as_text
from gatviz.data.files.messages import listing, quote
from gatviz.data.files.numbers import is_number

ROWS = 20_000  # enough to see whether two columns name the same nodes


def ends_of(frame: Frame, chosen: object) -> list[Column]:
    """The source's column and the target's."""
    if chosen is not None:
        if not isinstance(chosen, list | tuple) or len(chosen) != 2 or None in chosen:
            raise InputError("ends= takes two columns: the source's and the target's")
        ends = [frame.find(ref, "ends") for ref in chosen]
        if ends[0] is ends[1]:
            raise InputError(f"ends= names {quote(chosen[0])} twice; it takes two columns")
        return ends
    if pair := names.named_ends([column.name for column in frame.columns]):
        return [frame.columns[k] for k in pair]
    columns = [column for column in frame.columns if not names.is_index(column.name)]
    shown = listing([repr(column.ref) for column in columns])
    if _describes_nodes(frame):
        raise EdgesMissing(
            f"This looks like a node table: {frame.name} ({shown}). Give the edge list as well, "
            "or choose the two columns that hold an edge's nodes with ends="
        )
    if len(columns) < 2:
        raise InputError(
            f"{frame.name} has one column; an edge needs two nodes, "
            "separated by a comma, a semicolon, a tab or a space"
        )
    able = [column for column in columns if column.key not in names.EDGE_DATA]
    if len(able) > 2:
        able = [column for column in able[:50] if not _has_fractions(column)]
    if len(able) == 2:
        return able
    pairs = names.paired_names([column.name for column in able]) if frame.has_header else []
    if len(pairs) == 1 and _share(*(able[k] for k in pairs[0])) and not _share(*able[:2]):
        return [able[k] for k in pairs[0]]
    if len(able) > 2 and _first_two(frame, able, pairs):
        return able[:2]
    numeric = len(columns) > 2 and all(
        is_number(text) for column in columns[1:5] for text in _cells(column, 5)
    )
    square = "; an adjacency matrix must have the same nodes as rows and columns" * numeric
    raise InputError(
        f"{frame.name} has the columns {shown}; choose the two that hold an edge's nodes "
        f"with ends={square}"
    )


def _first_two(frame: Frame, columns: list[Column], pairs: list[tuple[int, int]]) -> bool:
    """Whether the first two of several columns can be nothing but the ends."""
    first, second, *later = columns
    if _cells(first) == [str(k) for k in range(min(frame.n, ROWS))] and frame.n > 4:
        return False  # these may be row numbers
    if len(later) > 2 and all(is_number(t) for column in later for t in _cells(column, 5)):
        return False  # this may be a matrix, or a table of features
    rivals = any(_share(end, other) for end in (first, second) for other in later)
    if frame.has_header:
        return pairs == [(0, 1)] or (_share(first, second) and not rivals)
    return _share(first, second) or not rivals


def _describes_nodes(frame: Frame) -> bool:
    """Whether a column of ids has each once, and no other column refers to them."""
    columns = [column for column in frame.columns if not names.is_index(column.name)]
    if not (frame.has_header and columns) or names.paired_names([c.name for c in columns[:3]]):
        return False
    ids = next((column for column in columns if column.key in names.ID), columns[0])
    keys = [column.key for column in columns]
    if keys.count(ids.key) > 1:
        return False
    if {"label", "class", "split"} & {*keys[:2]} or (ids.key in names.ID and len(keys) != 2):
        return True
    named = names.is_identifier(ids.name) or ids.key in names.NAME
    named = named and not names.both_identifiers([column.name for column in columns])
    once = len(set(_cells(ids))) == min(frame.n, ROWS)
    linked = len(columns) > 1 and _share(*columns[:2])
    return once and not linked and (named or len(columns) > 3)


def _cells(column: Column, rows: int = ROWS) -> list[str]:
    return as_text(column.values[:rows]).tolist()


def _share(first: Column, second: Column) -> bool:
    return not set(_cells(first)).isdisjoint(_cells(second))


def _has_fractions(column: Column) -> bool:
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", text) for text in _cells(column, 200))
