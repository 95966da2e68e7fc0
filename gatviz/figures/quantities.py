"""The numbers that colours stand for, for the page and for figures alike."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells, entropy

SCALES = ("alpha", "relative")
COLOURS = ("class", "error", "entropy", "received")
ROUND_NUMBERS = np.array([1, 1.5, 2, 3, 4, 5, 6, 8, 10])


def received(cells: Cells, alpha: Array) -> Array:
    """Σ_i α_ij for each node j, from one head's α (cells,). The average node receives 1."""
    return np.bincount(cells.source, alpha, cells.n)


def entropy_share(cells: Cells, alpha: Array) -> Array:
    """Each row's entropy over its maximum, or NaN where it has no choice. Raw bits show degree."""
    total = np.bincount(cells.target, alpha, cells.n)  # above 1 if each relation sums to 1
    bits = entropy((alpha / np.maximum(total, 1e-30)[cells.target])[None], cells.degree)[0]
    share = np.full(cells.n, np.nan)
    share[cells.choosing] = bits[cells.choosing] / np.log2(cells.degree[cells.choosing])
    return share


def fitted_top(values: Array) -> float:
    """The top of a scale that fits these values: the next round number."""
    largest = float(np.nanmax(values, initial=0))
    if largest <= 0:
        return 1.0
    unit = 10 ** np.floor(np.log10(largest))
    return float(f"{unit * ROUND_NUMBERS[np.argmax(unit * ROUND_NUMBERS >= largest * 0.9999)]:.2g}")
