"""Which nodes train, validate and test."""

import re

import numpy as np

from gatviz.core.arrays import Array, dense
from gatviz.core.errors import InputError
from gatviz.data.files import names
from gatviz.data.files.columns import TEXT, Column, Frame
from gatviz.data.files.numbers import MISSING

PARTS = ("train", "val", "test")
WORDS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "validate", "dev"), "val"
)
NO_PART = (*MISSING, "none", "unused", "unlabelled", "unlabeled", "-")
YES, NO = ("1", "1.0", "true", "t", "yes", "wahr"), ("0", "0.0", "false", "f", "no", "falsch")


def take_split(frame: Frame, chosen: list[Column] | None) -> dict[str, Array]:
    """For each part that has nodes, a mask of shape (nodes, splits)."""
    masks: dict[str, Array] = {}
    others = sorted(frame.free, key=lambda column: column.key not in names.SPLIT)
    for column in [*(chosen or ()), *others]:
        insist = column in (chosen or ()) or (chosen is None and column.key == "split")
        found = _mask(column, frame) or _parts(column, frame, insist)
        if found and (found.keys() & masks.keys() or (chosen is not None and not insist)):
            column.leave("another split")
        elif found:
            column.role = "split"
            masks |= {part: mask.reshape(len(mask), -1) for part, mask in found.items()}
    for node in np.flatnonzero(np.sum([mask[:, 0] for mask in masks.values()], axis=0) > 1)[:1]:
        both = " and ".join(part for part, mask in masks.items() if mask[node, 0])
        raise InputError(f"{frame.place(node)}: the node is in {both}; choose one")
    return {part: mask for part, mask in masks.items() if mask.any()}


def _mask(column: Column, frame: Frame) -> dict[str, Array]:
    """A column such as train_mask or is_test."""
    part = WORDS.get(re.sub(r"^is|masks?$", "", column.key))
    if part is None:
        return {}
    if column.is_vector:  # several splits, as in PyG's WebKB
        return {part: np.nan_to_num(dense(column.values)) != 0}
    values, codes = [text.lower() for text in column.coded[0]], column.coded[1]
    wrong = [k for k, value in enumerate(values) if value not in (*YES, *NO, *MISSING)]
    if wrong and column.key not in WORDS:  # a column called "test" may be a score
        raise _unknown(column, wrong[0], frame, "true or false")
    return {} if wrong else {part: np.isin(values, YES)[codes]}


def _parts(column: Column, frame: Frame, insist: bool) -> dict[str, Array]:
    """A column of the words train, val and test, whatever it is called."""
    named = insist or column.key in names.SPLIT
    worded = column.values.dtype == TEXT and column.values[0].lower() in (*WORDS, *NO_PART)
    if not (named or worded):
        return {}
    values, codes = [text.lower() for text in column.coded[0]], column.coded[1]
    parts = np.array([WORDS.get(value, "") for value in values])
    wrong = [k for k, value in enumerate(values) if value not in (*WORDS, *NO_PART)]
    if wrong and (insist or (named and any(parts) and column.key != "split")):
        raise _unknown(column, wrong[0], frame, "train, val, test or an empty cell")
    if wrong or len(set(parts) - {""}) < (1 if named else 2):
        return {}
    return {part: (parts == part)[codes] for part in PARTS}


def _unknown(column: Column, code: int, frame: Frame, expected: str) -> InputError:
    column.role = "split"
    advice = f"; expected {expected}, or choose another column with split="
    return frame.bad_value(column, code, advice)
