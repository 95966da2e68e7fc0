"""A column as classes, and the columns that would give the classes away."""

from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array, dense
from gatviz.core.errors import InputError, quote
from gatviz.core.graph import MAX_CLASSES, UNLABELLED, is_plus_or_minus_one
from gatviz.data.files import names
from gatviz.data.files.columns import TEXT, Column, Frame, as_text, factorise
from gatviz.data.files.numbers import is_missing, is_number, number

FEW = 20  # classes, or nodes
QUANTITY, OWN_VALUES = "a quantity, not classes", "a different value for nearly every node"


class LabelColumn(NamedTuple):
    column: Column
    y: Array
    class_names: list[str]


def take_labels(frame: Frame, chosen: list[Column] | None) -> LabelColumn | None:
    """The chosen column, or the first with a conventional name that holds classes."""
    for column in _conventional(frame) if chosen is None else chosen:
        found = classes_in(column, strict=chosen is None)
        if isinstance(found, LabelColumn):
            column.role = "label"
            return found
        if chosen:
            raise InputError(f"label= cannot be {quote(column.name)}, which has {found}")
        if frame.has_header and column.key in names.LABEL:
            column.leave(found)  # it is what someone wants to predict, so it is no feature
    return None


def _conventional(frame: Frame) -> list[Column]:
    columns = frame.free
    if not frame.has_header:
        # The only column of words, as in cora.content, or the only column of all.
        words = [c for c in columns if not any(map(is_number, as_text(c.values[:50]).tolist()))]
        return columns if len(columns) == 1 else words if len(words) == 1 else []
    by_key = {column.key: column for column in columns if column.hint != "names"}
    named = [by_key[key] for key in names.LABEL + names.LOOSE_LABEL if key in by_key]
    return named + [column for column in columns if column.hint in ("label", "class numbers")]


def could_label(frame: Frame) -> list[Column]:
    """The columns to offer as the label: words first, then those with fewer classes."""
    # In a very wide table, the columns in the middle are measurements.
    outer = dict.fromkeys(frame.columns[:30] + frame.columns[-10:])
    spare = [c for c in outer if c.role == "features" and not c.is_vector]
    found = [classes_in(c) for c in spare if len(set(c.values[:1_000].tolist())) <= 10 * FEW]
    able = [
        labels for labels in found if isinstance(labels, LabelColumn) and labels.class_names[1:]
    ]
    able.sort(key=lambda labels: (is_number(labels.class_names[0]), len(labels.class_names)))
    return [c for c, _, classes in able if len(classes) <= FEW or not is_number(classes[0])]


def classes_in(column: Column, strict: bool = True) -> LabelColumn | str:
    """The column as classes, or what it has instead. A user's own choice is not `strict`."""
    values = column.values
    if column.is_vector:
        values = np.nan_to_num(dense(values)) if values.shape[1] <= MAX_CLASSES else None
        if values is None or not np.isin(values, (0, 1)).all() or (values.sum(axis=1) > 1).any():
            return "several values for each node"
        y = np.where(values.any(axis=1), values.argmax(axis=1), UNLABELLED)
        return LabelColumn(column, y, [str(k) for k in range(values.shape[1])])
    numbered = column.hint == "class numbers" and values.dtype.kind in "iu"
    if numbered and 0 <= values.max() < MAX_CLASSES and not is_plus_or_minus_one(values):
        # They stay as they are, so that they match the user's own model.
        y = np.maximum(values.astype(np.int64), UNLABELLED)
        return LabelColumn(column, y, [str(k) for k in range(y.max() + 1)])
    texts, codes = categories_in(column)
    classes = sorted(set(texts) - {""})
    if not classes:
        return "no values"
    if all(map(is_number, classes)):
        # pandas writes 1 as 1.0 in a column that has gaps.
        values = np.array([number(text.replace(",", ".")) for text in texts])
        whole = np.unique(values[np.array(texts, TEXT) != ""])
        if not (np.abs(whole) < 1e15).all() or (whole % 1).any():
            return QUANTITY
        if not is_plus_or_minus_one(whole) and whole[0] == UNLABELLED:
            whole = whole[1:]
        has_gaps = len(whole) > FEW and np.ptp(whole) >= len(whole)
        if strict and has_gaps and column.key in ("y", "target"):
            return QUANTITY
        classes = [str(int(value)) for value in whole]
        texts = ["" if np.isnan(value) else str(int(value)) for value in values]
    else:
        classes = [text for text in classes if text != str(UNLABELLED)]
    place = {text: k for k, text in enumerate(classes)}
    y = np.array([place.get(text, UNLABELLED) for text in texts])[codes]
    if strict and mostly_distinct(len(classes), int((y != UNLABELLED).sum()), len(y)):
        return OWN_VALUES
    if not 0 < len(classes) <= MAX_CLASSES:
        return f"more than {MAX_CLASSES:,} classes" if classes else "no values"
    return LabelColumn(column, y, classes)


def categories_in(column: Column) -> tuple[list[str], Array]:
    """Like `coded`, with "" for a gap. "Red" and "red" are one value, as it is most often spelt.

    Case does count in short codes, such as the genotypes AA and Aa.
    """
    texts, codes = column.coded
    texts = ["" if is_missing(text) and text != "Na" else text for text in texts]  # Na is sodium
    keys, merged = factorise([text.casefold() if len(text) > 2 else text for text in texts])
    rarest_first = np.argsort(-np.bincount(codes), kind="stable")[::-1]
    spelling = {merged[k]: texts[k] for k in rarest_first}
    return [spelling[k] for k in range(len(keys))], merged[codes]


def mostly_distinct(distinct: int, filled: int, n: int) -> bool:
    """Whether values name single nodes, not groups of them."""
    return distinct > 2 and distinct > n / 2 and (distinct > 0.8 * filled or distinct > FEW)


def gives_away(column: Column, labels: LabelColumn) -> bool:
    """Whether the column nearly decides the label, or is a part of it such as one class's flag."""
    known, classes = np.flatnonzero(labels.y != UNLABELLED), len(labels.class_names)
    related = column.key in names.LABEL or column.key.startswith(("label", "class"))
    # Among a few nodes, or with few nodes to a value, a true feature may match by chance.
    if len(known) < max(FEW, 3 * classes) and not related:
        return False
    most = min(max(2 * classes, len(known) // 10), 2 * MAX_CLASSES)
    if column.is_vector:
        if column.values.shape[1] > 2 * classes:
            return False
        vectors = np.nan_to_num(dense(column.values)[known])
        codes = np.unique(vectors, axis=0, return_inverse=True)[1]
    elif len(set(column.values[known[: 2 * most]].tolist())) > most:
        return False
    else:
        codes = np.unique(column.coded[1][known], return_inverse=True)[1]
    if not len(codes) or codes.max() >= most:
        return False
    pairs = np.bincount(codes * classes + labels.y[known], minlength=(codes.max() + 1) * classes)
    counts = pairs.reshape(-1, classes)
    for table in (counts, counts.T):
        # The mistakes made in predicting one from the other, and in guessing the commonest value.
        wrong, blind = len(known) - table.max(axis=1).sum(), len(known) - table.sum(axis=0).max()
        if blind >= (1 if related else 5) and wrong <= (0.1 if related else 0.05) * blind:
            return True
    return False
