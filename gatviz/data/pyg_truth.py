"""What PyG data says is true: `y` as classes or targets, and the masks of its splits."""

from typing import Any

import numpy as np

from gatviz.core.arrays import Array, frozen
from gatviz.core.graph import MAX_CLASSES, UNLABELLED, is_plus_or_minus_one
from gatviz.data.pyg_values import plain


def truth(y: Any, names: Any, n: int, count: int, report: list[str]) -> dict[str, Any]:
    """Graph's arguments for a `y` with a row for each of `n` nodes or `count` graphs."""
    if y is None:
        report.append("Labels: none")
        return {}
    y = np.atleast_1d(plain(y))
    if y.dtype.kind == "U":
        found, y = np.unique(y, return_inverse=True)
        names = found.tolist()
    if len(y) not in (n, count) or y.dtype.kind not in "biuf" or not y.size:
        report.append(f"Labels: none, since y of shape {y.shape} has no row per node or graph")
        return {}
    rows, each = y.reshape(len(y), -1).astype(float), "graph" if len(y) == count else "node"
    is_signed, is_float = names is None and is_plus_or_minus_one(y), y.dtype.kind == "f"
    classes = _classes((rows + 1) / 2 if is_signed else rows, is_float)
    if classes is None:
        report.append(f"Targets: {rows.shape[1]:,} from y, per {each}")
        names = None if names is None else list(names)
        return {"targets": frozen(rows), "class_names": names}
    known: dict[str, Any] = {"graph_y" if each == "graph" else "y": classes}
    if names is None and (is_float or is_signed):
        known["targets"] = frozen(rows)  # they may be a regression's after all
    if names is None:
        count = max(2, classes.max() + 1, rows.shape[1])  # one logit has a class on each side
        names = ["-1", "1"] if is_signed else [f"Class {k}" for k in range(count)]
    report.append(f"Labels: {len(names):,} classes from y, per {each}")
    return known | {"class_names": list(names)}


def _classes(rows: Array, is_float: bool) -> Array | None:
    """Class numbers, or None if the rows hold quantities or several labels at once."""
    if rows.shape[1] != 1:
        one_hot = np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all()
        return rows.argmax(axis=1) if one_hot and rows.shape[1] <= MAX_CLASSES else None
    values = np.nan_to_num(rows[:, 0], nan=UNLABELLED)
    if is_float:
        # Floats are classes only as 0, 1, 2, … with no gap: a count can be a whole number too.
        seen = np.setdiff1d(values, (UNLABELLED, 0, 1))
        if not np.array_equal(seen, np.arange(2, len(seen) + 2)):
            return None
    return np.maximum(values, UNLABELLED).astype(np.int64) if values.max() < MAX_CLASSES else None


def node_mask(name: str, mask: Any, n: int, report: list[str]) -> Array | None:
    """(nodes,), or (nodes, splits), from booleans or from a list of nodes."""
    if mask is None:
        return None
    mask = np.asarray(plain(mask))
    if mask.shape[:1] == (n,) and mask.ndim <= 2 and mask.size and np.isin(mask, (0, 1)).all():
        if mask.size > n:
            report.append(f"{name}: {mask.shape[1]} splits")
        return mask
    if mask.ndim == 1 and mask.dtype.kind == "i" and ((mask >= 0) & (mask < n)).all():
        return np.isin(np.arange(n), mask)
    report.append(f"{name}: unused, since shape {mask.shape} does not pick out nodes")
    return None
