"""The cells of CSV, TSV and whitespace-separated text."""

import csv
import json
import re
from collections import Counter
from io import BytesIO, TextIOWrapper
from itertools import islice

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files.columns import tidy

SEPARATORS = "\t;,|"  # a tie goes to the earlier, since a comma may be a decimal mark
# "#python" is a name. Quoted cells are matched too, so that no line inside one is a comment.
COMMENT = r"^[ \t]*[#%](?:[ \t#%].*|(?i:(?:un)?directed graph).*|)$"
QUOTED = r'(?<![^\n\t;,| ])"[^"]*+(?:""[^"]*+)*+"'
EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
# After two nodes and a space: a remark, or the dict that networkx.write_edgelist puts there.
TRAILING = re.compile(r" (?:# |\{['\"}]).*")
MAX_COMMENTS = 1_000  # that are kept
CHUNK = 1_000_000  # cells held as Python strings at a time


def decode(name: str, content: bytes) -> str:
    """UTF-8, -16 or -32. A legacy code page is refused, since a wrong guess would alter names."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, row {row}: this is not UTF-8 text; "
            "save the file with UTF-8 encoding (in Excel, as 'CSV UTF-8' or xlsx)"
        ) from None


def read_cells(name: str, content: bytes) -> tuple[Array, str, dict[int, str]]:
    """A row of cells for each row of the file, the separator, and the comments by row."""
    import pandas as pd  # slow to import

    text = decode(name, content).rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError(f"{name} is not a text file; expected an edge list or another graph file")
    limits.check(name, text.count("\n"), 2 * limits.MAX_EDGES, "lines")
    text, comments = _without_comments(text)
    hint = EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    separator = hint[1] if hint and hint[1] in SEPARATORS else _separator(text)
    if separator == " ":
        text = re.sub("  +", " ", TRAILING.sub("", text.replace("\t", " ")))
    limits.check(name, text.count(separator), limits.MAX_CELLS, "cells")
    content = text.encode(errors="replace") + b"\n"
    try:
        # Told too few columns, pandas may cut a long row short without a word.
        rows = csv.reader(
            TextIOWrapper(BytesIO(content), "utf-8"), delimiter=separator, skipinitialspace=True
        )
        width = max(map(len, rows), default=0) or 1
        limits.check(name, width, 2 * limits.MAX_FEATURES, "columns")
        limits.check(name, width * text.count("\n"), limits.MAX_CELLS, "cells")
        with pd.read_csv(
            BytesIO(content),
            sep=separator,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,  # so that rows keep their numbers
            skipinitialspace=True,
            chunksize=max(CHUNK // width, 100),
        ) as chunks:
            cells = np.concatenate([tidy(part.to_numpy().ravel().tolist()) for part in chunks])
    except (csv.Error, pd.errors.ParserError) as error:
        start = re.search(r"starting at row (\d+)", str(error))
        where = f"{name}, row {int(start[1]) + 1}" if start else name
        raise InputError(f'{where}: a quote (") is opened and never closed') from None
    return cells.reshape(-1, width), separator, comments


def _without_comments(text: str) -> tuple[str, dict[int, str]]:
    comments: dict[int, str] = {}
    row, counted_to = 1, 0

    def blank(match: re.Match[str]) -> str:
        nonlocal row, counted_to
        if match[0].startswith('"'):
            return match[0]
        row, counted_to = row + text.count("\n", counted_to, match.start()), match.start()
        if len(comments) < MAX_COMMENTS:
            comments[row] = match[0].strip()
        return ""

    if "#" not in text and "%" not in text:
        return text, comments
    return re.sub(f"(?m){COMMENT}|{QUOTED}", blank, text), comments


def _separator(text: str) -> str:
    """The mark that is on most of the first lines, or else the space."""
    first = (match[0][:100_000] for match in islice(re.finditer(r".+", text), 60))
    lines = [re.sub(r'"[^"]*"', "text", line).strip(" ") for line in first if line.strip()]
    lines = [TRAILING.sub("", line) for line in lines]

    def evidence(counts: list[int]) -> tuple[int, int]:
        """How many lines are cut at all, and how many of those into the same number of cells."""
        return sum(map(bool, counts)), max(Counter(filter(None, counts)).values(), default=0)

    by_mark = {mark: evidence([line.count(mark) for line in lines]) for mark in SEPARATORS}
    best = max(SEPARATORS, key=by_mark.__getitem__)
    gaps = [len(line.split()) - 1 for line in lines]
    (found, agreeing), spaced = by_mark[best], evidence(gaps)[1]
    if spaced == len(lines):
        only_decimals = not any(re.search(r"(?<!\d),|,(?!\d)", line) for line in lines)
        if best == "," and only_decimals and min(gaps, default=0) > 1:
            return " "
        if best == "\t" and agreeing < spaced:  # tabs and spaces, mixed to line the columns up
            return " "
    return best if 2 * found > len(lines) or found >= max(spaced, 1) else " "
