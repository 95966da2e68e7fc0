"""A table with one edge in each row."""

import re
from collections.abc import Iterable

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError, listing, quote
from gatviz.data import limits
from gatviz.data.files import names
from gatviz.data.files.columns import Column, Frame, factorise, in_order
from gatviz.data.files.ends import ends_of
from gatviz.data.files.links import Links
from gatviz.data.files.numbers import FAILED, MISSING, is_missing

ONE_WAY = {
    "type": {"directed": True, "undirected": False, "mutual": False},  # Gephi
    "directed": {"true": True, "false": False, "1": True, "0": False},
}
DIRECTED_COMMENT = re.compile(r"(?i)[#%\s]+(directed\b|asym\b)")  # SNAP and KONECT


def read_edge_list(frame: Frame, chosen: object, comments: Iterable[str] = ()) -> Links:
    limits.check(frame.name, frame.n, limits.MAX_EDGES, "edges")
    source, target = ends_of(frame, chosen)
    source.role, target.role = "source", "target"
    if "alpha" in (keys := {column.key for column in frame.free}) and keys & {"layer", "head"}:
        raise InputError(
            f"{frame.name} holds recorded attention, so give it as the network (--network FILE)"
        )
    ids, index = _numbered(frame, source, target)
    one_way, why = _direction(frame, comments)
    others = [column for column in frame.free if not names.is_index(column.name)]
    notes = [f"Edge columns: {quote(source.name)}, {quote(target.name)}"] * frame.has_header
    rows = np.flatnonzero(~_zeros_of_a_matrix(frame, others, index, len(ids)))
    if len(rows) < frame.n:
        notes.append("Read as a matrix with one pair in each row: a pair with 0 is no edge")
        index, one_way = index[:, rows], np.broadcast_to(one_way, frame.n)[rows]
    unused = [column.name for column in others]
    return Links(
        ids, index, one_way, why, lambda k: frame.place(rows[k]), unused=unused, notes=notes
    )


def _numbered(frame: Frame, source: Column, target: Column) -> tuple[list[str], Array]:
    """The ids, sorted if all are whole numbers and else in order of appearance, and the edges."""
    sides = [source.coded[0], target.coded[0]]
    # NA may be a name, but among numbered nodes it is how R and pandas write a gap.
    is_numbered = all(text.isdecimal() or is_missing(text) for side in sides for text in side)
    gaps = MISSING if is_numbered else {"", *FAILED}
    for k, column in enumerate((source, target)):
        texts = column.coded[0]
        for code, text in enumerate(texts):
            if text.lower() in gaps or "\n" in text:
                fault = f"no {column.role}; fill it in or delete the row"
                if "\n" in text:
                    fault = 'an id that runs over several lines; is a quote (") left open?'
                raise InputError(f"{frame.first_with(column, code)}: the edge has {fault}")
        # Once a column has held a missing value, pandas writes 2 as 2.0, in that column alone.
        if all(re.fullmatch(r"\d+\.0", t) for t in texts) and all(map(str.isdecimal, sides[1 - k])):
            sides[k] = [text[:-2] for text in texts]
    ids, merged = factorise(sides[0] + sides[1])
    index = np.stack([merged[source.coded[1]], merged[len(sides[0]) + target.coded[1]]])
    if all(map(str.isdecimal, ids)):
        return in_order(ids, index, key=lambda node: (len(node), node))
    first_met = dict(zip(ids, np.unique(index.T, return_index=True)[1].tolist(), strict=True))
    return in_order(ids, index, key=first_met.__getitem__)


def _zeros_of_a_matrix(frame: Frame, others: list[Column], index: Array, n: int) -> Array:
    """A melted matrix lists every pair of nodes, and says with a 0 which are not linked."""
    none, pairs = np.zeros(frame.n, bool), n * (n - 1) // 2
    weights = [column for column in others if column.key in names.WEIGHT or not frame.has_header]
    if len(weights) != 1 or n < 4 or frame.n < pairs:
        return none
    low, high = np.sort(index, axis=0)
    texts, codes = weights[0].coded
    zero = np.array([re.fullmatch(r"0([.,]0*)?", text) is not None for text in texts])
    complete = len(np.unique((low * n + high)[low != high])) == pairs
    return zero[codes] if complete and not zero.all() else none


def _direction(frame: Frame, comments: Iterable[str]) -> tuple[Array | bool, str]:
    """Which edges go one way, and how the file says so."""
    for column in (column for column in frame.free if column.key in ONE_WAY):
        words, (texts, codes) = ONE_WAY[column.key], column.coded
        values = [text.lower() for text in texts]
        if not words.keys() & values:
            continue  # the type of a relation, not of its direction
        for k, value in enumerate(values):
            if value and value not in words:
                raise frame.bad_value(column, k, f"; expected {listing(list(words))}")
        column.role = "direction"
        one_way = np.array([words.get(value, False) for value in values])[codes]
        return one_way, f"from column {quote(column.name)}"
    if any(map(DIRECTED_COMMENT.match, comments)):
        return True, "as a comment in the file says"
    return False, "the default for an edge list"
