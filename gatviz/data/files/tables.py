"""A text file or a sheet as a rectangle of text, with no meaning given to it yet."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files import archives, delimited, workbook
from gatviz.data.files.messages import quote

TEXT = np.dtypes.StringDType()  # a quarter of the memory of Python strings
INVISIBLE = str.maketrans("\u00a0", " ", "\u200b\ufeff")
CHUNK = 100_000  # cells held as Python strings at a time


@dataclass(frozen=True)
class Table:
    """Cells without padding. Comments, blank rows and blank columns are gone; a header is not."""

    name: str
    cells: Array  # (rows, columns) of text, "" where a row is short
    rows: Array  # each row's number in the file, from 1
    widths: Array  # how many of the columns each row spelled out
    comments: dict[int, str]  # by row number

    def at(self, row: int) -> str:
        """Where `cells[row]` is, to start a message."""
        return f"{self.name}, row {self.rows[row]}"


def read_table(name: str, content: bytes) -> Table:
    """The table in a text file, or the first in a workbook."""
    return read_tables(name, content)[0]


def read_tables(name: str, content: bytes) -> list[Table]:
    """The table in a text file, or one for each sheet that holds anything."""
    content = archives.gunzip(name, content)
    if content.startswith(archives.ZIP):
        sheets = workbook.read_sheets(name, content)
        tables = [
            _table(f"{name}, sheet {quote(title)}" if len(sheets) > 1 else name, rows, None)
            for title, rows in sheets
        ]
    else:
        comments: dict[int, str] = {}
        tables = [_table(name, delimited.read_rows(name, content, comments), comments)]
    if not any(tables):
        raise InputError(f"{name} is empty")
    return [table for table in tables if table]


def _table(
    name: str, rows: Iterable[tuple[int, list[str]]], comments: dict[int, str] | None
) -> Table | None:
    """`comments` is None for a sheet, whose rows all span its full width."""
    numbers, counts, chunks = [], [], []
    pending: list[str] = []
    for number, row in rows:
        if any(row):
            numbers.append(number)
            counts.append(len(row))
            pending += row
            if len(pending) > CHUNK:
                chunks.append(_tidy(pending))
                pending = []
    chunks.append(_tidy(pending))
    widths = np.array(counts, dtype=np.int64)
    shape = len(widths), int(widths.max(initial=0))
    limits.check(name, shape[1], 2 * limits.MAX_FEATURES, "columns")
    limits.check(name, shape[0] * shape[1], limits.MAX_CELLS, "cells")
    cells = np.concatenate(chunks)
    chunks.clear()
    if cells.size < shape[0] * shape[1]:
        values, cells = cells, np.zeros(shape, TEXT)
        cells[np.arange(shape[1]) < widths[:, None]] = values
    cells = cells.reshape(shape)
    filled = cells != ""
    used_rows, used_columns = filled.any(axis=1), filled.any(axis=0)
    if not used_rows.any():
        return None
    if not (used_rows.all() and used_columns.all()):
        cells = cells[np.ix_(used_rows, used_columns)]
    if comments is None:
        widths[:] = shape[1]
    widths = np.cumsum(used_columns)[widths[used_rows] - 1]
    return Table(name, cells, np.array(numbers)[used_rows], widths, comments or {})


def _tidy(texts: list[str]) -> Array:
    """Cells that look the same become the same: no padding, and one encoding for an accent."""
    if not all(map(str.isascii, texts)):
        texts = [unicodedata.normalize("NFC", text).translate(INVISIBLE) for text in texts]
    return np.strings.strip(np.array(texts, TEXT))
