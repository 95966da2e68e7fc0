"""The rows of each visible sheet of an xlsx workbook."""

import re
import zipfile
from io import BytesIO

from gatviz.core.errors import InputError, parsing
from gatviz.data import limits
from gatviz.data.files.archives import unzip
from gatviz.data.files.columns import text_of

EXCEL_ROWS = 1_048_576
MAX_SHEETS = 100
# A formula with no result beside it. An empty result that is marked as text is a real one.
UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
Rows = dict[int, list[str]]


def read_sheets(name: str, content: bytes) -> list[tuple[str, Rows]]:
    """Each sheet's title, and the number and cells of its rows that hold something."""
    import openpyxl

    with parsing(name, "an xlsx workbook"):
        book = openpyxl.load_workbook(
            _checked(name, content), read_only=True, data_only=True, keep_links=False
        )
        sheets = []
        cost = 0
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # the declared range may be wrong, or enormous
            rows: Rows = {}
            for number, values in enumerate(sheet.values, 1):
                cost += len(values) + 1
                limits.check(name, number, EXCEL_ROWS, "rows")
                limits.check(name, cost, limits.MAX_CELLS, "cells")
                if values.count(None) < len(values):
                    rows[number] = [text_of(value) for value in values]
            sheets.append((sheet.title, rows))
    # One long shared string can fill any number of cells.
    size = sum(len(cell) for _, rows in sheets for cells in rows.values() for cell in cells)
    limits.check(name, size, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
    return sheets


def _checked(name: str, content: bytes) -> BytesIO:
    """The workbook, checked against the limits and packed again with its parts' true sizes."""
    plausible = max(limits.MAX_WORKBOOK_RATIO * len(content), 5_000_000)
    parts = unzip(name, content, min(plausible, limits.MAX_UNPACKED_BYTES))
    markup = [data for part, data in parts.items() if "/media/" not in part or b"<" in data[:8]]
    elements = sum(data.count(b"<") - data.count(b"</") for data in markup)
    limits.check(name, elements, limits.MAX_ELEMENTS, "XML elements", "save it as CSV")
    sheets = parts.get("xl/workbook.xml", b"").count(b"sheet ")
    limits.check(name, sheets, MAX_SHEETS, "sheets")
    if any(b"<!DOCTYPE" in data for data in markup):
        raise InputError(f"{name} declares XML entities, which no spreadsheet writes")
    for formula in filter(None, map(UNCALCULATED.search, markup)):
        raise InputError(
            f"{name}, cell {formula[1].decode()}: the formula has no stored value; "
            "open the file in a spreadsheet program and save it"
        )
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for part, data in parts.items():
            archive.writestr(part, data)
    return packed
