"""A text file or a sheet as a rectangle of text, with no meaning given to it yet."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError, quote
from gatviz.data import limits
from gatviz.data.files import archives, delimited, workbook
from gatviz.data.files.columns import TEXT, tidy


@dataclass(frozen=True, eq=False)
class Table:
    """Cells without padding. Comments and blank rows are gone; a header is not."""

    name: str
    cells: Array  # (rows, columns) of text, "" where a row is short
    rows: Array  # each row's number in the file, from 1
    separator: str = ""  # none for a sheet
    comments: dict[int, str] = field(default_factory=dict)  # by row number

    def at(self, row: int | np.integer) -> str:
        """Where `cells[row]` is, to start a message."""
        return f"{self.name}, row {self.rows[row]}"

    def only(self, rows: Any) -> Table:
        return replace(self, cells=self.cells[rows], rows=self.rows[rows])

    def trimmed(self) -> Table:
        """Without blank rows, and without the blank columns on either side."""
        filled = self.cells != ""
        rows, columns = filled.any(axis=1), np.flatnonzero(filled.any(axis=0))
        table = self if rows.all() else self.only(rows)
        span = slice(columns[0], columns[-1] + 1) if len(columns) else slice(0)
        return replace(table, cells=table.cells[:, span])


def read_table(name: str, content: bytes) -> Table:
    """The table in a text file, or the first in a workbook."""
    return read_tables(name, content)[0]


def read_tables(name: str, content: bytes) -> list[Table]:
    """The table in a text file, or one for each sheet that holds anything."""
    content = archives.gunzip(name, content)
    if content.startswith(archives.ZIP):
        sheets = workbook.read_sheets(name, content)
        tables = [
            _sheet(f"{name}, sheet {quote(title)}" if len(sheets) > 1 else name, rows)
            for title, rows in sheets
        ]
    else:
        cells, separator, comments = delimited.read_cells(name, content)
        tables = [Table(name, cells, np.arange(len(cells)) + 1, separator, comments)]
    tables = [table for table in map(Table.trimmed, tables) if table.cells.size]
    if not tables:
        raise InputError(f"{name} is empty")
    return tables


def _sheet(name: str, rows: workbook.Rows) -> Table:
    width = max(map(len, rows.values()), default=0)
    limits.check(name, len(rows) * width, limits.MAX_CELLS, "cells")
    cells = [cell for row in rows.values() for cell in row + [""] * (width - len(row))]
    return Table(name, tidy(cells).astype(TEXT).reshape(len(rows), width), np.array(list(rows)))
