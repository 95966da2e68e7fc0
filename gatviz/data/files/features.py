"""Columns as features: numbers as they are, and categories one-hot."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, Features
from gatviz.core.errors import InputError, quote
from gatviz.data import limits
from gatviz.data.files import names
from gatviz.data.files.columns import Column, Frame, as_text, in_order
from gatviz.data.files.labels import FEW, LabelColumn, categories_in, gives_away, mostly_distinct
from gatviz.data.files.numbers import numbers_in

MAX_CATEGORIES = 1_000


class Block(NamedTuple):
    """The features that one column gives."""

    x: Features
    names: list[str]
    described: str
    gaps: str  # how many values were missing, and what stands in for them


def take_features(
    frame: Frame, chosen: list[Column] | None, labels: LabelColumn | None
) -> list[Block]:
    """The chosen columns, or else all that are left and are fit to be features."""
    for column in frame.free:
        if names.is_index(column.name):
            column.leave("")
        elif chosen is not None:
            column.leave("not in features=")
        elif column.hint in ("drawing", "names", "positions"):
            column.leave("how the node is drawn")
        elif not column.is_vector and (
            names.is_identifier(column.name) or column.key in names.NAME
        ):
            column.leave("an identifier")
        elif labels and column.hint != "features" and gives_away(column, labels):
            column.leave("gives the label away; features= overrides this")
        elif column.hint != "features" and _counts_rows(column, frame.n):
            column.leave("numbers the rows; features= overrides this")
    optional = set(frame.free)
    if chosen is None:
        chosen = [column for column in frame.columns if column.role in ("", "features")]
    for column in optional:
        column.role = "features"
    blocks, width = [], 0
    for column in chosen:
        block = _block(column, frame, insist=column not in optional)
        if isinstance(block, str):
            column.leave(block)
        else:
            blocks.append(block)
            width += len(block.names)
            limits.check(frame.name, width, limits.MAX_FEATURES, "features")
    return blocks


def _counts_rows(column: Column, n: int) -> bool:
    """In a table that is sorted by class, a row's number would give its label away."""
    if n < FEW or column.is_vector or (start := as_text(column.values[:1])[0]) not in ("0", "1"):
        return False
    parts = column.values[:FEW], column.values[:n]  # the first few rule out nearly every column
    return all(
        as_text(part).tolist() == [str(int(start) + k) for k in range(len(part))] for part in parts
    )


def side_by_side(blocks: list[Block]) -> Features:
    if len(blocks) == 1:
        return blocks[0].x
    if any(sparse.issparse(block.x) for block in blocks):
        parts = [sparse.csc_array(block.x) for block in blocks]
        return sparse.hstack(parts, format="csc").tocsr()
    return np.concatenate([block.x.T for block in blocks]).T.copy()  # far quicker than hstack


def _block(column: Column, frame: Frame, insist: bool) -> Block | str:
    """A column's features, or why it has none."""
    values, name = numbers_in(column, frame), column.name
    if values is None:
        return _one_hot(column, insist)
    width = values.shape[1] if values.ndim == 2 else 0
    each = [f"{name}[{k}]" for k in range(width)] or [name]
    described = f"{name} ({width:,} values)" if width else name
    if sparse.issparse(values):
        return Block(values, each, described, "")
    x = values.reshape(len(values), -1).astype(np.promote_types(values.dtype, np.float32))
    for row in np.flatnonzero(np.isinf(x).any(axis=1))[:1]:
        raise InputError(f"{frame.place(row)}: {quote(name)} is infinite; correct it")
    gaps = np.isnan(x)
    missing = int(gaps.any(axis=1).sum())
    if not missing:
        return Block(x, each, described, "")
    if gaps.all(axis=0).any() or (2 * gaps[: frame.n].sum() > x[: frame.n].size and not insist):
        return "mostly empty"
    filled: Array = np.where(gaps, np.nanmean(x, axis=0), x)
    return Block(filled, each, described, f"{name} ({missing:,} missing, given the mean)")


def _one_hot(column: Column, insist: bool) -> Block | str:
    categories, codes = in_order(*categories_in(column), key=str)
    has_gaps = categories[0] == ""
    categories, codes = categories[has_gaps:], codes - has_gaps
    rows, n = np.flatnonzero(codes >= 0), len(codes)
    if not categories or (2 * len(rows) < n and not insist):
        return "mostly empty"
    prose = mostly_distinct(len(categories), len(rows), len(rows))
    if not insist and (prose or len(categories) > MAX_CATEGORIES):
        return "free text"
    return Block(
        sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, codes[rows])), (n, len(categories))
        ),
        [f"{column.name}={category}" for category in categories],
        f"{column.name} ({len(categories):,} categories)",
        f"{column.name} ({n - len(rows):,} missing, given no category)" * has_gaps,
    )
