"""The numbers that colours stand for, for the page and for figures alike."""

import math

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells

SCALES = ("alpha", "relative")
COLOURS = ("class", "error", "entropy", "received")
ROUND_NUMBERS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


def received(cells: Cells, alpha: Array) -> Array:
    """Σ_i α_ij for each node j, from one head's α (cells,). The average node receives 1."""
    return np.bincount(cells.source, alpha, cells.n)


def entropy_share(cells: Cells, alpha: Array) -> Array:
    """Each node's entropy over its maximum, or NaN where it has only one incoming edge."""
    sizes = cells.softmax_sizes
    softmax = np.arange(len(sizes)).repeat(sizes)
    total = np.bincount(softmax, alpha)[softmax]  # below 1 in one relation of a shared softmax
    both = np.stack([alpha / np.maximum(total, 1e-30), 1 / sizes[softmax]])
    bits, most = cells.entropy(both)
    return np.divide(bits, most, out=np.full(cells.n, np.nan), where=most > 0)


def fitted_top(values: Array) -> float:
    """The top of a scale that fits these values."""
    return round_up(float(np.nanmax(values, initial=0)))


def round_up(value: float) -> float:
    """The next round number, or 1 for a value that is not above 0."""
    if value <= 0:
        return 1.0
    unit = 10 ** math.floor(math.log10(value))
    return float(f"{next(k * unit for k in ROUND_NUMBERS if k * unit >= value * 0.9999):.2g}")


def value_range(truth: Array, predicted: Array) -> tuple[float, float]:
    """The ends of the one scale that a regression's truths and predictions share."""
    both = np.append(truth, predicted)
    finite = both[np.isfinite(both)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
