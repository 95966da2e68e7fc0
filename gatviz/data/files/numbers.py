"""Text as numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data.files.messages import quote

MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "?")
BOOLEANS = {"true": 1.0, "false": 0.0}
_SPACES = " '’\u00a0\u202f"  # between thousands


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in NUMBER.values())


def is_missing(cells: Array) -> Array:
    lower = np.strings.lower(cells)
    return np.logical_or.reduce([lower == word for word in MISSING])


def decimal_mark(cells: Array) -> str | None:
    """The mark shown by the first cell that can be read only one way, as 0,5 can and 1,234 not."""
    marked = (np.strings.find(cells, ",") >= 0) | (np.strings.find(cells, ".") >= 0)
    for text in cells[marked][:2_000].tolist():
        marks = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text)]
        if len(marks) == 1:
            return marks[0]
    return None


def to_numbers(cells: Array, table_mark: str | None, where: Callable[[int], str]) -> Array:
    """A column as floats, NaN where a cell is no number. TRUE and FALSE are 1 and 0.

    `table_mark` settles the decimal mark if the column itself does not.
    """
    if table_mark != ",":
        with suppress(ValueError):
            return cells.astype(np.float64)
    mark = decimal_mark(cells[:200]) or decimal_mark(cells) or table_mark
    if mark == "," and not (np.strings.find(cells, ".") >= 0).any():
        with suppress(ValueError):
            return np.strings.replace(cells, ",", ".").astype(np.float64)
    texts = cells.tolist()
    values = {text: _number(text, mark or ".") for text in dict.fromkeys(texts)}
    for text, value in values.items():
        if mark is None and "," in text and value == value:
            raise InputError(
                f"{where(texts.index(text))}: the comma in {quote(text)} may mark decimals or "
                "thousands; write decimals with a point, and thousands with no mark"
            )
    return np.fromiter(map(values.__getitem__, texts), np.float64, len(texts))


def _number(text: str, mark: str) -> float:
    if NUMBER[mark].fullmatch(text):
        return float(text.translate(_PLAIN[mark]))
    return BOOLEANS.get(text.lower(), np.nan)
