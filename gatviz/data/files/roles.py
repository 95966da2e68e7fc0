"""The columns that a user chose for each role, and those that name and place the nodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gatviz.core.arrays import Array, dense
from gatviz.core.errors import InputError, quote
from gatviz.data.choices import NODE_ROLES, Choices
from gatviz.data.files import names
from gatviz.data.files.columns import TEXT, Column, Frame, column_of, text_of
from gatviz.data.files.labels import OWN_VALUES, classes_in
from gatviz.data.files.numbers import numbers_in

Chosen = dict[str, list[Column] | None]  # by role; None leaves it to convention


def which_split(choices: Choices, frame: Frame) -> int | None:
    """The number of a split. In a table with no header, a number means a column instead."""
    is_number = isinstance(choices.split, int | np.integer) and choices.split is not False
    return choices.split if is_number and frame.has_header else None


def claim(frame: Frame, choices: Choices, ids: Sequence[str]) -> Chosen:
    """Give the chosen columns their roles, so that no convention takes them."""
    chosen: Chosen = dict.fromkeys(NODE_ROLES)
    for ref in choices.dropped:
        frame.find(ref, "features").leave("as asked")
    for column in (frame.find(ref, "features") for ref in choices.kept):
        column.role = column.role or "features"
    arrays = []
    for role in reversed(NODE_ROLES):
        value = getattr(choices, role)
        if value is None or (role == "split" and which_split(choices, frame) is not None):
            continue
        chosen[role] = columns = _columns(role, value, frame, ids)
        arrays += [column for column in columns if column not in frame.columns]
        for column in columns:
            if column.hint == "unusable":
                raise InputError(f"{role}= cannot take {quote(column.name)}: {column.why}")
            column.role = role if column.role != "id" else "id"
    for column in set(chosen["label"] or ()).intersection(chosen["features"] or ()):
        raise InputError(f"{quote(column.name)} is the label, so it cannot be in features=")
    frame.columns += arrays
    for column in frame.columns:
        _extend(column, len(ids))
    return chosen


def _columns(role: str, value: Any, frame: Frame, ids: Sequence[str]) -> list[Column]:
    if value is False:
        return []
    if np.isscalar(value):
        return [frame.find(value, role)]
    if isinstance(value, Mapping) or (hasattr(value, "iloc") and frame.holds != "nodes"):
        value = _by_id(role, value, ids)
    if not hasattr(value, "shape") and not isinstance(value, Sequence):
        raise InputError(f"{role}= takes a column or an array, not {type(value).__name__}")
    if role in ("features", "positions") and _lists_columns(value):
        return [frame.find(ref, role) for ref in dict.fromkeys(value) if ref is not None]
    shape = value.shape if hasattr(value, "shape") else (len(value),)
    if shape[:1] not in ((frame.n,), (len(ids),)):
        raise InputError(
            f"{role}= has shape {tuple(shape)}; expected {len(ids):,} entries, one a node"
        )
    parts = value if hasattr(value, "columns") else {"x" if role == "features" else role: value}
    columns = [column_of(str(name), values) for name, values in parts.items()]
    for column in columns:
        column.hint = column.hint or "class numbers"
    return columns


def _lists_columns(value: Any) -> bool:
    """Whether `value` holds names or positions of columns, and not an entry for each node."""
    if hasattr(value, "iloc") or getattr(value, "ndim", 1) != 1:
        return False
    holds_text = not hasattr(value, "shape") or np.asarray(value).dtype.kind in "OUT"
    return holds_text and all(ref is None or np.isscalar(ref) for ref in value)


def _by_id(role: str, value: Any, ids: Sequence[str]) -> Any:
    """A dict, or a Series or DataFrame that is indexed by id, in the order of the nodes."""
    keys = list(value) if isinstance(value, Mapping) else value.index.tolist()
    row = {text_of(key): k for k, key in enumerate(keys)}
    if not isinstance(value, Mapping):
        return value.iloc[[row[node] for node in ids]] if row.keys() >= set(ids) else value
    if row.keys().isdisjoint(ids):
        raise InputError(f"{role}= is a dict, so its keys must be the ids of nodes")
    return [value[keys[row[node]]] if node in row else None for node in ids]


def _extend(column: Column, n: int) -> None:
    """Leave gaps for the nodes that have edges but no row."""
    values = column.values
    if values.shape[0] < n:
        values = dense(values) if column.is_vector or values.dtype.kind == "f" else column.text
        gaps = np.full((n - len(values), *values.shape[1:]), "" if values.dtype == TEXT else np.nan)
        column.values = np.concatenate([values, gaps])
        vars(column).pop("coded", None)


def take_names(frame: Frame, chosen: list[Column] | None, ids: Sequence[str]) -> Column | None:
    """The chosen column, or a name or title, or a label that names single nodes as Gephi's does."""
    if chosen is None:
        by_key = {column.key: column for column in frame.free if not column.is_vector}
        chosen = [by_key[key] for key in names.NAME if key in by_key]
        spare = [c for c in frame.columns if not c.role or c.why == OWN_VALUES]
        labels = [column for column in spare if column.key == "label"]
        own = [c for c in labels if c.name == "Label" or classes_in(c) == OWN_VALUES]
        chosen = [*own, *(column for column in frame.free if column.hint == "names"), *chosen]
        loose = [c for key, c in by_key.items() if key.endswith(("name", "title"))]
        chosen += [column for column in loose if classes_in(column) == OWN_VALUES]
        # A Label that only repeats the ids must not hide the real names.
        chosen.sort(key=lambda column: column.text[:50].tolist() == ids[:50])
    for column in chosen[:1]:
        column.role = "names" if column.role not in ("id", "label") else column.role
        return column
    return None


def take_positions(frame: Frame, chosen: list[Column] | None) -> tuple[list[Column], Array | None]:
    """The columns, and their points, with NaN for a node that has none."""
    spare = [c for c in frame.columns if c.role in ("", "features") and c.hint != "features"]
    by_key = {column.key: column for column in spare}
    options = [[column for column in frame.free if column.hint == "positions"]]
    options += [[by_key[key]] for key in names.POINT if key in by_key]
    options += [[by_key[x], by_key[y]] for x, y in names.AXES if x in by_key and y in by_key]
    for columns in filter(None, options if chosen is None else [chosen]):
        points = _points(columns, frame)
        if points is not None:
            for column, role in zip(columns, "xy" if columns[1:] else ["positions"], strict=True):
                column.role = role if column.role in ("", "positions") else column.role
            return columns, points
        if chosen:
            raise InputError("positions= takes two columns of numbers, or one of pairs")
    return [], None


def _points(columns: list[Column], frame: Frame) -> Array | None:
    parts = [numbers_in(column, frame) for column in columns]
    if [getattr(part, "ndim", None) for part in parts] not in ([2], [1, 1]):
        return None
    points = np.column_stack([dense(part) for part in parts]).astype(float)
    flat = points[:, :2]  # a third axis is seen from above
    return flat if points.shape[1] in (2, 3) and np.isfinite(flat).all(axis=1).any() else None
