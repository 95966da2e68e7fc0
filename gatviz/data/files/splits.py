"""Which nodes train, validate and test."""

import re

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.data.files import names
from gatviz.data.files.attributes import Attributes, Column
from gatviz.data.files.links import factorise
from gatviz.data.files.messages import listing, quote
from gatviz.data.files.numbers import MISSING

PARTS = ("train", "val", "test")
WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "validate", "dev"), "val"
)
NO_PART = (*MISSING, "none", "unused", "unlabelled", "unlabeled", "-")
YES, NO = ("1", "1.0", "true", "t", "yes"), ("0", "0.0", "false", "f", "no", *MISSING)


def take_split(attributes: Attributes) -> tuple[dict[str, Array], str]:
    """A mask for each part that has nodes, and the columns that they came from."""
    masks: dict[str, Array] = {}
    used = []
    for column in sorted(attributes.columns, key=lambda column: column.key not in names.SPLIT):
        found = _mask(column, attributes) or _parts(column, attributes)
        if found.keys() & masks.keys():
            attributes.leave(column, "a second split")
        elif found:
            attributes.columns.remove(column)
            used.append(quote(column.name))
            masks |= found
    for node in np.flatnonzero(np.sum(list(masks.values()), axis=0) > 1)[:1]:
        both = " and ".join(part for part, mask in masks.items() if mask[node])
        raise InputError(f"{attributes.place(node)}: the node is in {both}; choose one")
    return {part: mask for part, mask in masks.items() if mask.any()}, listing(used)


def _mask(column: Column, attributes: Attributes) -> dict[str, Array]:
    """A column such as train_mask or is_test."""
    part = WORDS.get(re.sub(r"^is|masks?$", "", column.key))
    if part is None:
        return {}
    if column.is_vector:  # several splits, as in PyG's WebKB
        return {part: column.cells[:, 0] != 0}
    values, codes = factorise(np.strings.lower(column.cells).tolist())
    wrong = [k for k, value in enumerate(values) if value not in YES + NO]
    if not wrong:
        return {part: np.array([value in YES for value in values])[codes]}
    if column.key in WORDS:
        return {}  # a test score, say
    raise _unknown(column, int(np.argmax(codes == wrong[0])), attributes, "true or false")


def _parts(column: Column, attributes: Attributes) -> dict[str, Array]:
    """A column of the words train, val and test, whatever it is called."""
    if column.is_vector:
        return {}
    named = column.key in names.SPLIT
    if not named and column.cells[0].lower() not in (*WORDS, *NO_PART):
        return {}
    values, codes = factorise(np.strings.lower(column.cells).tolist())
    parts = np.array([WORDS.get(value, "") for value in values])
    wrong = [k for k, value in enumerate(values) if value not in (*WORDS, *NO_PART)]
    if wrong and named and (column.key == "split" or any(parts)):
        node = int(np.argmax(codes == wrong[0]))
        raise _unknown(column, node, attributes, "train, val, test or an empty cell")
    if wrong or len(set(parts) - {""}) < (1 if named else 2):
        return {}
    return {part: (parts == part)[codes] for part in PARTS}


def _unknown(column: Column, node: int, attributes: Attributes, expected: str) -> InputError:
    value = f"{quote(column.name)} is {quote(column.cells[node])}"
    return InputError(f"{attributes.place(node)}: {value}; expected {expected}")
