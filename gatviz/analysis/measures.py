"""Numbers that summarise predictions and attention."""

from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells, entropy
from gatviz.core.graph import UNLABELLED
from gatviz.core.trace import Trace

Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class Accuracy:
    right: Array  # for each held-out node, whether its prediction is right

    @property
    def value(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest for few nodes and near 100%."""
        p, k = self.value, Z_95**2 / len(self.right)
        half = np.sqrt(k * p * (1 - p) + k**2 / 4)
        return (p + k / 2 - half) / (1 + k), (p + k / 2 + half) / (1 + k)

    def differs_from(self, other: "Accuracy") -> bool:
        """McNemar's exact test at 5%: is the gap, on the same nodes, more than chance?"""
        from scipy.special import bdtr  # slow to import

        wins, losses = np.sum(self.right & ~other.right), np.sum(~self.right & other.right)
        return bool(2 * bdtr(min(wins, losses), wins + losses, 0.5) < 0.05)


def accuracy(trace: Trace, held_out: Array) -> Accuracy | None:
    """None when there is no node prediction, or no labelled node to check it on."""
    predicted, labels = trace.predicted, trace.graph.labels
    held_out = held_out & (labels != UNLABELLED)
    if predicted is None or trace.per_graph or not held_out.any():
        return None
    return Accuracy(predicted[held_out] == labels[held_out])


def max_entropy(degree: Array) -> Array:
    """The entropy of a plain mean over `degree` cells."""
    return np.log2(np.maximum(degree, 1))


def evenness(cells: Cells, alpha: Array) -> Array:
    """Entropy over its maximum, (heads, rows with a choice): 1 is a plain mean, 0 one cell."""
    rows = cells.choosing
    return entropy(alpha, cells.degree)[:, rows] / max_entropy(cells.degree[rows])


def uniform(cells: Cells) -> Array:
    """The α that the edges alone would give."""
    return 1 / cells.degree[cells.target]


def class_flow(cells: Cells, alpha: Array, labels: Array, classes: int) -> Array:
    """[c, d]: the share of class c's attention that goes to class d, self-loops aside."""
    i, j = labels[cells.target], labels[cells.source]
    counted = (i != UNLABELLED) & (j != UNLABELLED) & (cells.source != cells.target)
    flow = np.bincount((i * classes + j)[counted], alpha[counted], classes**2)
    flow = flow.reshape(classes, classes)
    return flow / np.maximum(flow.sum(axis=1, keepdims=True), 1e-30)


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
