"""The rows of CSV, TSV and whitespace-separated text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from itertools import islice

from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files.text import decode

SEPARATORS = "\t;,|"  # a tie goes to the earlier, since a comma may be a decimal mark
COMMENT = re.compile(r"\s*[#%]([\s#%]|$|(?i:(un)?directed graph))")  # "#python" is a name
MAX_COMMENTS = 1_000  # that are kept
EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE)
EDGE_DATA = re.compile(r" \{.*")  # what networkx.write_edgelist puts after the two nodes


def read_rows(
    name: str, content: bytes, comments: dict[int, str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. Comment lines go to `comments` instead, by number."""
    content = decode(name, content).rstrip("\x1a").encode()
    if b"\0" in content:
        raise InputError(f"{name} is not a text file; expected an edge list or another graph file")
    breaks = max(content.count(b"\n"), content.count(b"\r"))
    limits.check(name, breaks, 2 * limits.MAX_EDGES, "lines")
    separator = _separator(content)
    limits.check(name, breaks + _count(content, separator), limits.MAX_CELLS, "cells")
    start = 0  # the line on which the row in progress began

    def lines() -> Iterator[str]:
        nonlocal start
        for number, line in enumerate(_lines(content), 1):
            if not start:
                if COMMENT.match(line) or (number == 1 and EXCEL_HINT.match(line)):
                    if len(comments) < MAX_COMMENTS:
                        comments[number] = line.strip()
                    continue
                start = number
            yield _single_spaced(line) if separator == " " else line
        if start:
            raise InputError(f'{name}, row {start}: a quote (") is opened and never closed')

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            yield start, cells
            start = 0
    except csv.Error:
        raise InputError(
            f'{name}, row {start}: a cell is far too long; is a quote (") left open?'
        ) from None


def _lines(content: bytes) -> Iterator[str]:
    return TextIOWrapper(BytesIO(content), encoding="utf-8")


def _single_spaced(line: str) -> str:
    line = line.replace("\t", " ").partition(" # ")[0].strip()
    return EDGE_DATA.sub(" {…}", line) if line.endswith("}") else line


def _count(content: bytes, separator: str) -> int:
    if separator == " ":
        content = content.replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
    return content.count(separator.encode())


def _separator(content: bytes) -> str:
    """The separator that cuts most of the first lines into the same number of cells."""
    lines = (line.strip("\n ") for line in islice(_lines(content), 10_000))
    wanted = (line[:100_000] for line in lines if line.strip() and not COMMENT.match(line))
    sample = [re.sub(r'"[^"]*"', "text", line) for line in islice(wanted, 60)]
    if hint := EXCEL_HINT.match(next(_lines(content), "")):
        return hint[1] if hint[1] in SEPARATORS else " "

    def agreement(counts: list[int]) -> int:
        return max(Counter(filter(None, counts)).values(), default=0)

    counts = {mark: [line.count(mark) for line in sample] for mark in SEPARATORS}
    # Rows may be cut short, so count those that hold the mark at all, then those that agree.
    best = max(SEPARATORS, key=lambda mark: (sum(map(bool, counts[mark])), agreement(counts[mark])))
    gaps = [len(_single_spaced(line).split()) - 1 for line in sample]
    spaced = agreement(gaps)
    if best == "," and spaced == len(sample) and min(gaps, default=0) > 1:
        decimal_commas = not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in sample)
        if decimal_commas:
            return " "
    if best == "," and not any("," in _single_spaced(line) for line in sample):
        return " "
    found = sum(map(bool, counts[best]))
    if best == "\t" and spaced == len(sample) > agreement(counts[best]):
        return " "  # tabs and spaces, mixed to line the columns up
    return best if 2 * found > len(sample) or found >= max(spaced, 1) else " "
