"""Columns as features: numbers as they are, and categories one-hot."""

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, Features
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files import names
from gatviz.data.files.attributes import Attributes, Column, categorise, mostly_distinct
from gatviz.data.files.links import in_order
from gatviz.data.files.messages import quote
from gatviz.data.files.numbers import is_missing, to_numbers

MAX_CATEGORIES = 1_000
IDENTIFIERS = names.ID + names.NAME


def take_features(name: str, attributes: Attributes) -> tuple[Features, list[str], list[str]]:
    """x, a name for each of its columns, and a few words on each source. x is None for none."""
    blocks, feature_names, described = [], [], []
    for column in list(attributes.columns):
        if column.is_vector:
            block, width = column.cells, column.cells.shape[1]
            feature_names += [f"{column.name}[{k}]" for k in range(width)]
            described.append(f"{column.name} ({width:,} values)")
        elif column.key in IDENTIFIERS or names.is_index(column.name):
            attributes.unused.append(f"{column.name or 'an unnamed column'} (names or row numbers)")
            continue
        elif (values := _numbers(column, attributes)) is not None:
            block = values[:, None]
            feature_names.append(column.name)
            described.append(column.name)
        elif one_hot := _categories(column, attributes):
            block, categories = one_hot
            feature_names += [f"{column.name}={category}" for category in categories]
            described.append(f"{column.name} ({len(categories):,} categories)")
        else:
            continue
        blocks.append(block)
        limits.check(name, len(feature_names), limits.MAX_FEATURES, "features")
    if not blocks:
        return None, [], []
    if any(map(sparse.issparse, blocks)):
        x = sparse.hstack([sparse.csc_array(block) for block in blocks], format="csc").tocsr()
    else:
        x = np.concatenate([block.T for block in blocks]).T.copy()  # far quicker than hstack
    return x, feature_names, described


def _numbers(column: Column, attributes: Attributes) -> Array | None:
    """None if most of the column is words. A few words among numbers are a mistake."""
    values = to_numbers(column.cells, attributes.decimal_mark, attributes.place)
    wrong = ~np.isfinite(values)
    if not wrong.any():
        return values
    missing = is_missing(column.cells)
    if (~wrong).sum() <= (np.isnan(values) & ~missing).sum():
        return None
    node = int(wrong.argmax())
    if missing[node]:
        raise _missing(column, node, attributes)
    raise InputError(
        f"{attributes.place(node)}: {quote(column.name)} is {quote(column.cells[node])}, but "
        "elsewhere it is a finite number; correct the value or delete the column"
    )


def _categories(column: Column, attributes: Attributes) -> tuple[Features, list[str]] | None:
    n = len(column.cells)
    categories, codes = categorise(column.cells)
    empty = column.cells == ""
    filled, distinct = n - int(empty.sum()), len(categories) - int(empty.any())
    if filled < n / 2 or is_missing(column.cells).all():
        attributes.leave(column, "mostly empty")
    elif mostly_distinct(distinct, filled, filled) or distinct > MAX_CATEGORIES:
        attributes.leave(column, "free text")
    elif empty.any():
        raise _missing(column, int(empty.argmax()), attributes)
    else:
        categories, codes = in_order(categories, codes, key=str)
        return sparse.csr_array((np.ones(n, np.float32), codes, np.arange(n + 1))), categories
    return None


def _missing(column: Column, node: int, attributes: Attributes) -> InputError:
    text = column.cells[node]
    return InputError(
        f"{attributes.place(node)}: {quote(column.name)} has no value"
        f"{f' ({quote(text)})' if text else ''}; fill it in or delete the column"
    )
