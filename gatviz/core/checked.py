"""Each part of a Graph in its one form, or an error that says what is wrong with it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gatviz.core.arrays import Array, Features, frozen, numbers
from gatviz.core.errors import InputError

UNLABELLED = -1
MAX_CLASSES = 1_000


def features(x: Any) -> Features:
    x = numbers("x", x, "(nodes, features)")
    if x.ndim == 1:
        x = x.reshape(-1, 1)
    if x.ndim != 2 or 0 in x.shape:
        raise InputError(f"x has shape {x.shape}; expected (nodes, features), at least 1 of each")
    if not isinstance(x, np.ndarray):
        x = x.tocsr()
        x.sum_duplicates()
        x.eliminate_zeros()
    return frozen(x)


def edge_index(given: Any, n: int) -> Array:
    index = numbers("edge_index", given, "(2, edges)")
    if index.size == 0:
        index = np.empty((2, 0))
    if not isinstance(index, np.ndarray) or index.ndim != 2 or len(index) != 2:
        raise InputError(f"edge_index has shape {index.shape}; expected a dense (2, edges) array")
    wrong = (index < 0) | (index >= n) | (index != np.floor(index))
    if wrong.any():
        raise InputError(
            f"edge_index names node {index[wrong][0]:g}, but x has rows for nodes 0 to {n - 1}"
        )
    return frozen(index.astype(np.int64, order="C"))


def labels(y: Any, names: Sequence[str] | None, n: int) -> tuple[Array | None, list[str]]:
    if y is None:
        return None, list(names or ())
    if hasattr(y, "isna"):  # pandas has missing values of its own
        y = y.astype(object).where(~y.isna(), None)
    y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if y.shape not in ((n,), (n, 1)):
        raise InputError(f"y has shape {y.shape}; expected ({n},), one class for each node")
    y = y.ravel()
    if y.dtype.kind in "OUT" and any(isinstance(label, str) for label in y):
        written = ["" if label is None or label != label else str(label) for label in y]
        names = names or sorted(set(written) - {""})
        if unknown := set(written) - {"", *names}:
            raise InputError(f"y holds {min(unknown)!r}, which is not in class_names")
        number = {name: k for k, name in enumerate(names)}
        y = np.array([number.get(text, UNLABELLED) for text in written])
    y = y.astype(float)
    if names is None and is_plus_or_minus_one(y):
        y, names = (y + 1) / 2, ["-1", "1"]
    y = np.maximum(np.nan_to_num(y, nan=UNLABELLED), UNLABELLED)
    if (y != np.floor(y)).any():
        raise InputError("y holds fractions; expected a class for each node, not a quantity")
    classes = int(y.max()) + 1
    if classes > MAX_CLASSES:
        raise InputError(f"y implies {classes:.6g} classes; the limit is {MAX_CLASSES:,}")
    if names is not None and len(names) < classes:
        raise InputError(f"class_names has {len(names)} names for {classes} classes")
    return frozen(y.astype(np.int64)), list(names or (f"Class {k}" for k in range(classes)))


def is_plus_or_minus_one(y: Array) -> bool:
    """Such labels are two classes, not one class and no label."""
    return y.dtype.kind in "if" and np.array_equal(np.unique(y[~np.isnan(y)]), [-1, 1])


def masks(name: str, mask: Any, n: int) -> Array | None:
    """(nodes, splits)."""
    if mask is None:
        return None
    mask = np.asarray(mask)
    is_boolean = mask.dtype == bool or np.isin(mask, (0, 1)).all()
    if mask.shape[:1] != (n,) or mask.ndim > 2 or not mask.size or not is_boolean:
        raise InputError(f"{name} must be True or False for each node, shape ({n},)")
    return frozen(mask.astype(bool).reshape(n, -1))


def positions(given: Any, n: int) -> Array:
    points = numbers("positions", given, f"({n}, 2)")
    if points.shape != (n, 2):
        raise InputError(f"positions has shape {points.shape}; expected ({n}, 2)")
    return frozen(points)


def texts(names: Any) -> Any:
    """Names as a list of text, or None. A tensor's own items would read "tensor(0)"."""
    names = names.tolist() if hasattr(names, "tolist") else names
    return None if names is None else [str(name) for name in names]


def distinct_ids(ids: list[str], n: int) -> list[str]:
    if len(ids) != n:
        raise InputError(f"node_ids has {len(ids):,} names; expected {n:,}, one for each row of x")
    if len(set(ids)) < n:
        raise InputError(f"node_ids repeats {Counter(ids).most_common(1)[0][0]!r}")
    return ids
