"""Numbers that summarise attention."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells, entropy


def max_entropy(degree: Array) -> Array:
    """The entropy of a plain mean over `degree` cells."""
    return np.log2(np.maximum(degree, 1))


def evenness(cells: Cells, alpha: Array) -> Array:
    """Entropy over its maximum, (heads, softmaxes with a choice): 1 is a plain mean, 0 one cell."""
    sizes = cells.softmax_sizes
    return entropy(alpha, sizes)[:, sizes > 1] / max_entropy(sizes[sizes > 1])


def received(cells: Cells, alpha: Array) -> Array:
    """Σ_i α_ij for each node j. The average node receives 1."""
    return np.bincount(cells.source, alpha, cells.n)


def entropy_share(cells: Cells, alpha: Array) -> Array:
    """Each node's entropy over its maximum, or NaN where it has only one incoming edge."""
    sizes = cells.softmax_sizes
    softmax = np.arange(len(sizes)).repeat(sizes)
    total = np.bincount(softmax, alpha)[softmax]  # below 1 in one relation of a shared softmax
    both = np.stack([alpha / np.maximum(total, 1e-30), 1 / sizes[softmax]])
    bits, most = cells.entropy(both)
    return np.divide(bits, most, out=np.full(cells.n, np.nan), where=most > 0)


class NodeMeasure(NamedTuple):
    """A number for each node, by which the page, figures and the command can colour it."""

    of: Callable[[Cells, Array], Array]  # from one head's α, (cells,)
    title: str  # in the page's menu
    words: str  # beside the colour scale
    top: float | None = None  # of that scale; None fits it to the values


NODE_MEASURES = {
    "entropy": NodeMeasure(entropy_share, "Entropy", "entropy, as a share of its maximum", top=1),
    "received": NodeMeasure(received, "Attention received", "attention received"),
}
NODE_COLOURS = ("class", "error", *NODE_MEASURES)


def rank_agreement(cells: Cells, alpha: Array) -> float:
    """Where two rows both hold two sources: how often do they rank those two the same way?"""
    matrix = np.full((cells.n, cells.n), np.nan)
    matrix[cells.target, cells.source] = alpha
    agreeing = pairs = 0.0
    for j in range(cells.n):
        rows = matrix[~np.isnan(matrix[:, j])]
        above, below = (rows > rows[:, [j]]).sum(axis=0), (rows < rows[:, [j]]).sum(axis=0)
        agreeing += (above * (above - 1) + below * (below - 1)).sum()
        pairs += ((above + below) * (above + below - 1)).sum()
    return agreeing / pairs if pairs else 1.0
