"""Which two columns of an edge list hold the nodes."""

from gatviz.core.errors import EdgesMissing, InputError, listing, quote
from gatviz.data.files import names
from gatviz.data.files.columns import Column, Frame, as_text
from gatviz.data.files.numbers import is_missing, is_number, number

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
    if _describes_nodes(frame, columns):
        raise EdgesMissing(
            f"This looks like a node table: {frame.name} ({shown}). Give the edge list as well, "
            "or choose the two columns that hold an edge's nodes with ends="
        )
    if len(columns) < 2:
        raise InputError(
            f"{frame.name} has one column; an edge needs two nodes, "
            "separated by a comma, a semicolon, a tab or a space"
        )
    if ends := _unnamed_ends(frame, columns):
        return ends
    hint = ""
    if len(columns) > 2 and not frame.has_header and _has_gaps(columns[-1]):
        hint = "; an adjacency list must be saved with one edge in each row"
    elif len(columns) > 2 and all(map(_holds_numbers, columns[1:5])):
        hint = "; an adjacency matrix must have the same nodes as rows and columns"
    raise InputError(
        f"{frame.name} has the columns {shown}; choose the two that hold an edge's nodes "
        f"with ends={hint}"
    )


def _unnamed_ends(frame: Frame, columns: list[Column]) -> list[Column]:
    """The only two columns that can be the ends, or none if that is in doubt."""
    if any(names.is_index(c.name) and not _holds_numbers(c) for c in frame.columns):
        return []  # rows with names are those of a matrix or a node table
    able = [c for c in columns if c.key not in names.EDGE_DATA][:50]
    able = [column for column in able if not _has_fractions(column)]
    if len(able) < 2:
        return []
    first, second, *later = able
    titles = [column.name for column in able]
    pairs = names.paired_names(titles) if frame.has_header else []
    linked = _share(first, second)
    if len(pairs) == 1 and not linked and _share(*(paired := [able[k] for k in pairs[0]])):
        return paired
    if (0, 1) not in pairs and not names.both_identifiers(titles):
        # Numbers may be prices or counts. Without a header, two columns of them are numbered nodes.
        numeric = [_holds_numbers(c) and not names.is_identifier(c.name) for c in (first, second)]
        if not linked and any(numeric) and (frame.has_header or not all(numeric)):
            return []
    if not later:
        return able
    if _cells(first) == [str(k) for k in range(min(frame.n, ROWS))] and frame.n > 4:
        return []  # these may be row numbers
    if len(later) > 2 and all(map(_holds_numbers, later)):
        return []  # this may be a matrix, or a table of features
    rivals = [column for column in later if _share(first, column) or _share(second, column)]
    if frame.has_header:
        is_clear = pairs == [(0, 1)] or (linked and not rivals)
    else:  # rows of uneven length may each list a node and all its neighbours
        is_clear = not rivals or (linked and not any(map(_has_gaps, rivals)))
    return [first, second] if is_clear else []


def _describes_nodes(frame: Frame, columns: list[Column]) -> bool:
    """Whether one column lists each id once, and no other column refers to those ids."""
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


def _has_gaps(column: Column) -> bool:
    return "" in _cells(column)


def _holds_numbers(column: Column) -> bool:
    return all(is_number(text) or is_missing(text) for text in _cells(column, 200))


def _has_fractions(column: Column) -> bool:
    return any(number(text.replace(",", ".")) % 1 > 0 for text in _cells(column, 200))
