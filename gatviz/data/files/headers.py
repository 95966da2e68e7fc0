"""Where a table's data starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Container

import numpy as np

from gatviz.core.errors import InputError, listing, quote
from gatviz.data.files import names
from gatviz.data.files.columns import Column, Frame
from gatviz.data.files.numbers import decimal_mark, is_missing, is_number
from gatviz.data.files.tables import Table

MAX_TITLE_ROWS = 10
SAMPLE = 200  # rows that show what a column holds
USE_QUOTES = 'put quotes (") round a value that holds the separator'


def without_titles(table: Table) -> tuple[Table, list[str]]:
    """The table from its header or first data row on, and lines that report what was skipped."""
    filled = table.cells[:SAMPLE] != ""
    counts = filled.sum(axis=1)
    usual = max(Counter(counts.tolist()).items(), key=lambda item: item[::-1])[0]
    start = 0
    for row in range(min(MAX_TITLE_ROWS, len(counts) - 1)):
        cells = table.cells[row].tolist()
        next_is_as_wide = abs(counts[row] - counts[row + 1]) <= 1
        first_so_wide = counts[row] not in counts[:row]  # if not, "node" is a node's name
        heads_ids = names.key(cells[0]) in names.ID and next_is_as_wide and first_so_wide
        if names.named_ends(cells) or heads_ids:
            start = row
            break
        lone = counts[row] == 1 and usual > 1 and (filled[row, 0] or usual > 2)
        set_apart = table.rows[row + 1] > table.rows[row] + 1 and not next_is_as_wide
        if row == start and (lone or set_apart):
            start += 1
    for row in np.flatnonzero(filled[:start, :2].sum(axis=1) == 2).tolist():
        if all((table.cells[start + 1 :, :2] == end).any() for end in table.cells[row, :2]):
            raise InputError(
                f"{table.at(row)} looks like data, but row {table.rows[start]} looks like the "
                "start of the table; put the header first, or delete the rows above it"
            )
    # A comment among the rows is reported, since it may be a row whose first id starts like one.
    comments = [row for row in table.comments if row > table.rows[start]]
    notes = [
        f"Skipped as a {kind}: {table.name}, row {listing([str(row) for row in rows])}"
        for kind, rows in (("title", table.rows[:start]), ("comment", comments))
        if len(rows)
    ]
    return table.only(slice(start, None)).trimmed() if start else table, notes


def edges_have_header(table: Table, nodes: Container[str]) -> bool | None:
    """None if the first row may be either. `nodes` holds the cells of the node table, if any."""
    top, below = table.cells[0].tolist(), table.cells[1:]
    indexed = names.is_index(top[0]) or (has_row_names(table) and counts_rows(table))
    if names.named_ends(top) or (indexed and len(top) > 2 and len(below)):
        return True
    ends = [text for text in top[:2] if text]
    recurs = any(end in nodes or (below[:, :2] == end).any() for end in ends)
    if recurs or not len(below) or len(top) < 2:
        return False
    others = below[:SAMPLE, :2].ravel().tolist()
    if ends == ["0", "1"]:  # pandas' names for unnamed columns, or the first two nodes
        return None if any(map(is_number, others)) else True
    if any(map(is_number, ends)):
        return False
    for first, _ in names.paired_names(top):
        # "n1,n2" names two columns unless n3 follows, and "u,v" does unless w follows.
        stem = names.key(top[first])[:-1] if top[first][-1] in "1aA" else ""
        if not any(
            names.key(t).startswith(stem) if stem else len(t) == 1 and t.isalpha() for t in others
        ):
            return True
    if names.heads_node_table(top) or names.both_identifiers(top) or words_over_numbers(table):
        return True
    later = [(k, text) for k, text in enumerate(top[:SAMPLE]) if k > 1 and text not in ("", "0")]
    if any(is_number(text) or (below[:, k] == text).any() for k, text in later):
        return False
    has_data_name = any(names.key(text) in names.EDGE_DATA for _, text in later)
    return has_data_name or all(text in nodes for text in others) or None


def nodes_have_header(table: Table, linked: Container[str]) -> bool | None:
    """None if the first row may be either. `linked` holds the ids that the edges use."""
    top = table.cells[0].tolist()
    if words_over_numbers(table) or names.is_index(top[0]):
        return True
    if top[0] in linked:
        return False
    conventional = names.ID + names.NAME + names.LABEL + names.LOOSE_LABEL + names.SPLIT
    if any(names.key(text) in conventional or names.is_identifier(text) for text in top):
        return True
    return False if is_number(top[0]) or any(map(is_number, top[1:2])) else None


def words_over_numbers(table: Table) -> bool:
    """Whether some column has a word in the first row and only numbers below."""
    for top, *below in table.cells[:SAMPLE, :SAMPLE].T.tolist():
        below = [text for text in below if not is_missing(text)]
        if below and not is_missing(top) and not is_number(top) and all(map(is_number, below)):
            return True
    return False


def undecided(table: Table) -> InputError:
    first = listing([quote(text) for text in table.cells[0, :3].tolist()])
    advice = "say which with header=True or header=False"
    return InputError(f"{table.at(0)} ({first}) may be column names or data; {advice}")


def has_row_names(table: Table) -> bool:
    """R's write.table gives row names a column, but gives that column no heading."""
    first, last = table.cells[:, 0].tolist(), table.cells[:, -1]
    short = table.separator and first[0] and not last[0] and (last[1:] != "").all()
    return bool(short and len(set(first[1:])) == len(first) - 1)


def counts_rows(table: Table) -> bool:
    """Whether the first column is R's row numbers, and the last is not an unnamed weight."""
    first, last = table.cells[1:SAMPLE, [0, -1]].T.tolist()
    weights = table.cells.shape[1] == 3 and any(is_number(t) and not t.isdecimal() for t in last)
    return table.cells.shape[1] > 2 and all(map(str.isdecimal, first)) and not weights


def check_rows(table: Table, has_header: bool, holds: str) -> None:
    """Refuse rows of uneven length where that may have moved cells into the wrong column."""
    short = table.cells[has_header:, -1] == ""
    if holds == "nodes" and table.separator == " " and short.any():
        where = table.at(has_header + int(short.argmax()))
        raise InputError(f"{where} is short; write NA for a missing value")
    bare_edges = holds == "edges" and table.separator and not has_header
    if bare_edges and short[0] and table.cells.shape[1] > 2:
        where = table.at(int(short.argmin()))
        raise InputError(f"{where} has more cells than the first; {USE_QUOTES}")


def frame_of(table: Table, has_header: bool, decimal: str | None, row_names: bool = False) -> Frame:
    """The table's columns, named by its first row, by a comment as in SNAP, or by position."""
    top = table.cells[0].tolist()
    header = None
    if has_header:
        header = ["", *top[:-1]] if row_names else top
        # Joining files end to end repeats their header.
        repeats = np.flatnonzero(table.cells[:, 0] == top[0])
        repeats = repeats[(table.cells[repeats] == table.cells[0]).all(axis=1)]
        once = len(repeats) == 1 or is_number(top[-1])
        rows = slice(1, None) if once else np.delete(np.arange(len(table.rows)), repeats)
        table = table.only(rows)
        # A row that is longer than the header was cut in the wrong place, and its cells moved.
        width = max(k for k, name in enumerate(header) if name) + 1
        too_long = (table.cells[:, width:] != "").any(axis=1)
        if table.separator and too_long.any():
            raise InputError(
                f"{table.at(too_long.argmax())} has more cells than the header's {width}; "
                f"name every column, and {USE_QUOTES}"
            )
    for comment in table.comments.values():
        words = re.split(r"\s*[,;|\t]\s*|\s+", comment.lstrip("#% \t"))
        if len(words) == len(top) and (names.named_ends(words) or names.heads_node_table(words)):
            header = header or words
    columns, uses = [], Counter(header)
    for k, cells in enumerate(table.cells.T):
        name = header[k] if header else f"column {k + 1}"
        by_position = not header or not name or uses[name] > 1
        if (header and name) or (cells != "").any():
            columns.append(Column(name, cells, k if by_position else None))
    # A workbook stores its numbers with a point. Semicolons come from locales that use a comma.
    shown = decimal_mark(table.cells[:SAMPLE])
    mark = decimal or (shown if table.separator or shown == "." else None)
    unsure = ",." if table.separator == ";" else ","
    return Frame(table.name, columns, len(table.rows), table.at, bool(header), mark, unsure)
