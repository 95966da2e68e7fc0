"""Numbers that summarise predictions and attention."""

import numpy as np

from gatviz.analysis.metrics import Accuracy as Accuracy
from gatviz.core.arrays import Array
from gatviz.core.cells import Cells, entropy
from gatviz.core.graph import UNLABELLED
from gatviz.core.trace import Trace


def accuracy(trace: Trace, held_out: Array) -> Accuracy | None:
    """None when there is no node prediction, or no labelled node to check it on."""
    predicted, labels = trace.predicted, trace.graph.labels
    held_out = held_out & (labels != UNLABELLED)
    if predicted is None or trace.per_graph or trace.task != "classes" or not held_out.any():
        return None
    return Accuracy(predicted[held_out] == labels[held_out])


def max_entropy(degree: Array) -> Array:
    """The entropy of a plain mean over `degree` cells."""
    return np.log2(np.maximum(degree, 1))


def evenness(cells: Cells, alpha: Array) -> Array:
    """Entropy over its maximum, (heads, softmaxes with a choice): 1 is a plain mean, 0 one cell."""
    sizes = cells.softmax_sizes
    return entropy(alpha, sizes)[:, sizes > 1] / max_entropy(sizes[sizes > 1])


def uniform(cells: Cells) -> Array:
    """The α that the edges alone would give."""
    return 1 / cells.row_size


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
