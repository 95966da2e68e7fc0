"""Checked conversions from what users pass to the arrays that the core works on."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gatviz.core.errors import InputError

type Array = NDArray[Any]
type Features = Any  # (nodes, features): an Array or a scipy.sparse.csr_array


def numbers(name: str, value: Any, expected: str) -> Features:
    """A copy of `value` as finite floats. Sparse stays sparse, and float32 stays float32."""
    value = detached(value)
    try:
        array = sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value)
        if array.dtype.kind == "c":
            raise TypeError("complex numbers")
        array = array.astype(np.promote_types(np.float32, _real_type(array.dtype)))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers of shape {expected}: {error}") from error
    if not np.isfinite(stored(array)).all():
        raise InputError(f"{name} holds NaN or infinity; expected finite values, shape {expected}")
    return array


def detached(value: Any) -> Any:
    """A torch tensor in a form that NumPy takes; anything else as it is."""
    return value.detach().cpu() if hasattr(value, "detach") else value


def _real_type(dtype: np.dtype) -> np.dtype:
    return dtype if dtype.kind in "biuf" and dtype.itemsize <= 8 else np.dtype(np.float64)


def stored(x: Features) -> Array:
    """The values that a dense or sparse matrix keeps in memory."""
    return x.data if sparse.issparse(x) else x


def with_values(matrix: Features, values: Array) -> Features:
    """A sparse matrix with other values in the same places. The indices are shared."""
    twin = copy.copy(matrix)  # much quicker than SciPy's constructor, which checks the indices
    twin.data = values
    return twin


def first_rows(x: Features, count: int) -> Features:
    """x[:count], without the copy that slicing a whole sparse matrix would make."""
    return x if count == x.shape[0] else x[:count]


def dense(x: Features) -> Array:
    return x.toarray() if sparse.issparse(x) else x


def frozen(x: Features) -> Features:
    """Make `x` read-only, so that nothing derived from it can go stale."""
    stored(x).flags.writeable = False
    return x


def ranges(starts: Array, lengths: Array) -> Array:
    """range(start, start + length) for each pair, joined into one array."""
    ends = np.cumsum(lengths)
    return np.arange(lengths.sum()) + (starts - ends + lengths).repeat(lengths)


def slices(length: int, step: int) -> list[slice]:
    """Slices that cover 0 … length, each `step` long (at least 1)."""
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, length, step)]


def strongest(values: Array, among: Array, count: int) -> Array:
    """The places `among` which hold the largest values, largest first."""
    return among[np.argsort(-values[among], kind="stable")[:count]]
