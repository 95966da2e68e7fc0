"""Text as numbers, as spreadsheets write them: either decimal mark, thousands, % and currency."""

import re
from contextlib import suppress

import numpy as np

from gatviz.core.arrays import Array
from gatviz.data import limits
from gatviz.data.files.columns import TEXT, Column, Frame

FAILED = ("#n/a", "#nv", "#ref!", "#bezug!", "#div/0!", "#value!", "#wert!", "#name?", "#num!")
MISSING = frozenset(("", "na", "nan", "n/a", "<na>", "null", "#null!", "?", *FAILED))
BOOLEANS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
SPACES = " '’\u00a0\u202f"  # between thousands


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{other}{SPACES}]\d{{3}})+|\d+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"(?:[-+−]?(?:[$€£¥₹] ?)?|[$€£¥₹] ?[-−]){digits}(?:\s?[%$€£¥₹])?")


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
PLAIN = {
    ".": str.maketrans("−", "-", ",%$€£¥₹" + SPACES),
    ",": str.maketrans("−,", "-.", ".%$€£¥₹" + SPACES),
}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in NUMBER.values())


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def number(text: str, mark: str = ".") -> float:
    """NaN if it is none. TRUE is 1, and 45% is 0.45, as in the spreadsheet that showed them."""
    if not NUMBER[mark].fullmatch(text):
        return BOOLEANS.get(text.lower(), np.nan)
    return float("".join(text.translate(PLAIN[mark]).split())) / (100 if "%" in text else 1)


def decimal_mark(cells: Array) -> str | None:
    """The mark shown by the first cell that can be read only one way, as 0,5 can and 1,234 not."""
    marked = (np.strings.find(cells, ",") >= 0) | (np.strings.find(cells, ".") >= 0)
    for text in cells[marked][:2_000].tolist():
        marks = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text)]
        if len(marks) == 1:
            return marks[0]
    return None


def numbers_in(column: Column, frame: Frame) -> Array | None:
    """A column as floats, NaN in its gaps, or None if it holds words."""
    if column.values.dtype != TEXT:
        return column.values
    has_points = frame.decimal == "." or (frame.decimal is None and "." not in frame.unsure)
    if has_points and "_" not in column.values[0]:  # NumPy would read the code 2_1 as 21
        with suppress(ValueError):
            return column.values.astype(np.float64)
    texts, codes = column.coded
    mark = decimal_mark(np.array(texts, TEXT)) or frame.decimal
    values = np.array([number(text, mark or ".") for text in texts])
    is_word = np.isnan(values) & ~np.array([is_missing(text) for text in texts])
    # Numbers may be most of the rows, or most of the values when "unknown" fills many rows.
    lead = np.isfinite(values).astype(int) - is_word
    if lead[codes].sum() <= 0 and lead.sum() <= 0:
        vectors = _vectors(texts, codes)
        if vectors is not None or not all(is_number(text) or is_missing(text) for text in texts):
            return vectors
    for k, text in enumerate(texts):
        if is_word[k]:
            fault = "it has the other decimal mark" if is_number(text) else "it is a number"
            advice = f", but elsewhere {fault}; correct it, or leave it out with features="
            raise frame.bad_value(column, k, advice)
        if mark is None and _is_unsure(text, frame.unsure):
            advice = ", where the mark may be for decimals or thousands; say which with "
            raise frame.bad_value(column, k, advice + "decimal='.' or decimal=','")
    return values[codes]


def _is_unsure(text: str, marks: str) -> bool:
    """Whether a mark may be either kind. After a leading $, a comma is for thousands."""
    return any(mark in text for mark in marks) and not (marks == "," and text[0] in "$£¥₹")


def _vectors(texts: list[str], codes: Array) -> Array | None:
    """Cells that each hold the same count of numbers, such as "1,0,0" or "[0.5 2.0]"."""
    rows: dict[int, Array] = {}
    for k, text in enumerate(texts):
        # A date, a telephone number, an accountant's negative number, or a code such as 2_1.
        if re.fullmatch(r"\+?\d+( \d+){1,4}|\([\d.]+\)|.*_.*", text):
            return None
        try:
            if not is_missing(text):
                rows[k] = np.array(re.sub("[,;|]", " ", text.strip("[]()")).split(), float)
        except ValueError:
            return None
    if len(sizes := {row.size for row in rows.values()}) != 1 or not min(sizes):
        return None
    limits.check("A column of vectors", len(codes) * min(sizes), limits.MAX_VALUES, "values")
    matrix = np.full((len(texts), *sizes), np.nan)
    matrix[list(rows)] = list(rows.values())
    return matrix[codes]
