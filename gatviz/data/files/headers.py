"""Where a table's data starts, below any title, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gatviz.core.errors import InputError
from gatviz.data.files import names
from gatviz.data.files.messages import listing
from gatviz.data.files.numbers import MISSING, is_number
from gatviz.data.files.tables import Table

MAX_TITLE_ROWS = 10
SAMPLE = 200  # rows that show what a column holds


@dataclass(frozen=True)
class Headed:
    """Data rows under their column names."""

    table: Table
    names: list[str]
    has_header: bool


def rows_from(table: Table, start: int) -> Table:
    part = slice(start, None)
    return replace(table, cells=table.cells[part], rows=table.rows[part], widths=table.widths[part])


def without_titles(table: Table) -> tuple[Table, list[str]]:
    """The table from its header or first data row on, and a line for the report if any is cut."""
    filled = table.cells[:SAMPLE] != ""
    counts = filled.sum(axis=1)
    usual = max(Counter(counts.tolist()).items(), key=lambda item: item[::-1])[0]
    top = range(min(MAX_TITLE_ROWS, len(counts) - 1))
    start = 0
    for row in top:
        cells = table.cells[row].tolist()
        next_is_as_wide = abs(counts[row] - counts[row + 1]) <= 1
        first_so_wide = counts[row] not in counts[:row]  # or it is a node that is called "node"
        heads_ids = names.key(cells[0]) in names.ID and next_is_as_wide and first_so_wide
        if names.named_ends(cells) or heads_ids:
            start = row
            break
        lone = counts[row] == 1 and usual > 1 and (filled[row, 0] or usual > 2)
        set_apart = table.rows[row + 1] > table.rows[row] + 1 and not next_is_as_wide
        if row == start and (lone or set_apart):
            start += 1
    if not start:
        return table, []
    for row in np.flatnonzero(filled[:start, :2].sum(axis=1) == 2).tolist():
        if all((table.cells[start + 1 :, :2] == end).any() for end in table.cells[row, :2]):
            raise InputError(
                f"{table.at(row)} looks like data, but row {table.rows[start]} looks like the "
                "start of the table; put the header first, or delete the rows above it"
            )
    skipped = listing([str(row) for row in table.rows[:start]])
    table = rows_from(table, start)
    used = (table.cells != "").any(axis=0)
    table = replace(table, cells=table.cells[:, used], widths=np.cumsum(used)[table.widths - 1])
    return table, [f"Skipped as a title: {table.name}, row {skipped}"]


def comments_among_data(table: Table) -> list[str]:
    """A line for the report, since one of these may be a row whose first id starts like one."""
    rows = [str(row) for row in table.comments if row > table.rows[0]]
    return [f"Skipped as a comment: {table.name}, row {listing(rows)}"] if rows else []


def text_over_numbers(table: Table) -> bool:
    """Whether some column has a word in the first row and numbers below, as under a header."""
    for top, *below in table.cells[:SAMPLE, :SAMPLE].T.tolist():
        below = [text for text in below if text.lower() not in MISSING]
        if (
            top.lower() not in MISSING
            and not is_number(top)
            and below
            and all(map(is_number, below))
        ):
            return True
    return False


def has_row_names(table: Table) -> bool:
    """R's write.table gives row names a column, but gives that column no heading."""
    short = table.widths[0] == table.cells.shape[1] - 1
    return bool(short and len(table.rows) > 1 and (table.widths[1:] > table.widths[0]).all())


def with_header(table: Table, row_names: bool = False) -> Headed:
    """The first row as the header."""
    header = table.cells[0].tolist()
    if row_names:
        header = ["", *header[:-1]]
    else:
        check_widths(table)
    body = rows_from(table, 1)
    # Joining files end to end repeats their header.
    suspects = np.flatnonzero(body.cells[:, -1] == table.cells[0, -1])
    repeats = suspects[(body.cells[suspects] == table.cells[0]).all(axis=1)]
    if len(repeats) and not is_number(header[-1]):
        cells, rows, widths = (
            np.delete(a, repeats, 0) for a in (body.cells, body.rows, body.widths)
        )
        body = replace(body, cells=cells, rows=rows, widths=widths)
    return Headed(body, header, True)


def without_header(table: Table, is_header: Callable[[Sequence[str]], object]) -> Headed:
    """Every row as data. A comment names the columns if it can, as in SNAP and numpy.savetxt."""
    check_widths(table)
    width = table.cells.shape[1]
    for comment in table.comments.values():
        words = re.split(r"\s*[,;|\t]\s*|\s+", comment.lstrip("#% \t"))
        if len(words) == width and is_header(words):
            return Headed(table, words, True)
    return Headed(table, [f"column {k + 1}" for k in range(width)], False)


def check_widths(table: Table) -> None:
    """A row that outruns the first was cut in the wrong place, so none of its cells is safe."""
    width = table.widths[0]
    wide = np.flatnonzero((table.cells[:, width:] != "").any(axis=1))
    if len(wide):
        raise InputError(
            f"{table.at(wide[0])} has {table.widths[wide[0]]} cells, but row {table.rows[0]} has "
            f'{width}; name every column, and put quotes (") round a value that holds the separator'
        )
