"""Which column holds the classes."""

from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import MAX_CLASSES, UNLABELLED, is_plus_or_minus_one
from gatviz.data.files import names
from gatviz.data.files.attributes import Attributes, Column, categorise, mostly_distinct
from gatviz.data.files.links import factorise
from gatviz.data.files.numbers import is_missing, is_number, to_numbers

FEW = 20  # more whole numbers than this are class numbers only if they leave no gaps
QUANTITY = "a quantity, not classes"


@dataclass(frozen=True)
class Labels:
    column: str
    y: Array
    class_names: list[str]


def take_labels(attributes: Attributes) -> Labels | None:
    """The first candidate that holds classes. No other form of the label is left as a feature."""
    labels = None
    for column in _candidates(attributes):
        found = _classes(column)
        if labels is None and isinstance(found, Labels):
            labels = found
            attributes.columns.remove(column)
        elif labels is None and attributes.has_header and column.key in names.LABEL:
            attributes.leave(column, str(found))
    if labels:
        for column in list(attributes.columns):
            if _repeats(column, labels):
                attributes.leave(column, "repeats the label")
    return labels


def _candidates(attributes: Attributes) -> list[Column]:
    columns, wanted = attributes.columns, attributes.label_names
    if not attributes.has_header:
        # The only column of words, as in cora.content, or the only column of all.
        words = [c for c in columns if not any(map(is_number, c.cells[:200].tolist()))]
        return list(columns) if len(columns) == 1 else words if len(words) == 1 else []
    found = [column for column in columns if column.key in wanted]
    if any(column.key == "x" and not column.is_vector for column in columns):
        # Beside an x, y is a coordinate unless nothing else can be the label and it looks like one.
        found = [c for c in found if c.key != "y" or (len(found) == 1 and _counts_from_zero(c))]
    return sorted(found, key=lambda column: wanted.index(column.key))


def _counts_from_zero(column: Column) -> bool:
    found = _classes(column)
    if not isinstance(found, Labels):
        return False
    counted = [str(k) for k in range(len(found.class_names))]
    return found.class_names == counted or not any(map(is_number, found.class_names))


def _classes(column: Column) -> Labels | str:
    """The column as classes, or why it is not."""
    cells = column.cells
    if column.is_vector:
        if not (np.isin(cells, (0, 1)).all() and (cells.sum(axis=1) <= 1).all()):
            return "several values for each node"
        y = np.where(cells.any(axis=1), cells.argmax(axis=1), UNLABELLED)
        texts = [str(k) for k in range(cells.shape[1])]
        return Labels(column.name, y, texts) if len(texts) <= MAX_CLASSES else "too many classes"
    texts, codes = categorise(cells)
    missing = is_missing(np.array(texts, cells.dtype))
    texts = ["" if gone else text for text, gone in zip(texts, missing, strict=True)]
    classes = sorted(set(texts) - {""})
    numeric = all(map(is_number, classes))
    if numeric:
        # pandas writes 1 as 1.0 in a column that has gaps.
        values = to_numbers(np.strings.replace(np.array(texts, cells.dtype), ",", "."), ".", str)
        whole = np.unique(values[~missing])
        if not (np.abs(whole) < 1e15).all() or (whole % 1).any():
            return QUANTITY
        if not is_plus_or_minus_one(whole) and whole.min(initial=0) == UNLABELLED:
            whole = whole[1:]
        if len(whole) > FEW and np.ptp(whole) >= len(whole) and column.key in ("y", "target"):
            return QUANTITY
        classes = [str(int(value)) for value in whole]
        texts = ["" if np.isnan(value) else str(int(value)) for value in values]
    number = {text: k for k, text in enumerate(classes)}
    y = np.array([number.get(text, UNLABELLED) for text in texts])[codes]
    if not classes:
        return "empty"
    if mostly_distinct(len(classes), int((y != UNLABELLED).sum()), len(y)):
        return "a different value for nearly every node" if numeric else "names, not classes"
    if len(classes) > MAX_CLASSES:
        return f"more than {MAX_CLASSES:,} classes"
    return Labels(column.name, y, classes)


def _repeats(column: Column, labels: Labels) -> bool:
    """Whether the label decides the column, as it does a class id, a one-hot copy or a colour."""
    known, classes = np.flatnonzero(labels.y != UNLABELLED), len(labels.class_names)
    related = column.key in names.LABEL or column.key.startswith(("label", "class"))
    # Among a few nodes, a true feature may match the label by chance.
    if column.is_vector or (len(known) < max(FEW, 3 * classes) and not related):
        return False
    if len(set(column.cells[known[: 4 * MAX_CLASSES]].tolist())) > 2 * classes:
        return False
    values, codes = factorise(column.cells[known].tolist())
    if len(values) > 2 * classes:
        return False
    counts = np.bincount(codes * classes + labels.y[known], minlength=len(values) * classes)
    counts = counts.reshape(-1, classes)
    unexplained = len(known) - counts.max(axis=0).sum()
    varying = len(known) - counts.sum(axis=1).max()
    # A column that is named after the label may be an older copy of it.
    return bool(varying and unexplained <= (0.1 * varying if related else 0))
