"""When training should end, and which network it should keep."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.layer import Layer
from gatviz.core.loss import Fit
from gatviz.core.network import Network

AVERAGED_EPOCHS = 10
UNBALANCED_ABOVE = 2 / 3  # the share of the largest class


class EarlyStopping:
    """As in the paper, a gain in either validation loss or accuracy renews the patience.

    Where one class outnumbers the rest, accuracy says little, so only the loss counts.
    """

    def __init__(self, labels: Array, patience: int) -> None:
        self.patience = patience
        self.by_loss = np.bincount(labels).max() > UNBALANCED_ABOVE * len(labels)
        self.best: list[tuple[Fit, Network]] = []
        self.least_loss, self.waited = np.inf, 0

    def is_due(self, network: Network, score: Fit) -> bool:
        self.waited += 1
        is_most_accurate = bool(self.best) and score.accuracy > self.best[0][0].accuracy
        if score.loss < self.least_loss - 1e-3 or (is_most_accurate and not self.by_loss):
            self.least_loss, self.waited = min(score.loss, self.least_loss), 0
        self.best.append((score, network))
        self.best.sort(key=lambda entry: (-self._merit(entry[0]), entry[0].loss))
        del self.best[AVERAGED_EPOCHS:]
        return self.waited >= self.patience

    def result(self, validate: Callable[[Network], Fit | None]) -> Network:
        """The mean of the best epochs' weights, which owes less to luck than the very best."""
        scores, networks = zip(*self.best, strict=True)
        layers = zip(*(network.layers for network in networks), strict=True)
        mean = replace(networks[0], layers=tuple(map(_mean, layers)))
        score = validate(mean)
        # The mean of weights that lie far apart can be a poor network.
        return mean if score and self._merit(score) > self._merit(scores[0]) - 0.02 else networks[0]

    def _merit(self, score: Fit) -> float:
        return -score.loss if self.by_loss else score.accuracy


def _mean(layers: tuple[Layer, ...]) -> Layer:
    weights = zip(*(layer.weights for layer in layers), strict=True)
    return Layer(layers[0].scorer, *(sum(same[1:], same[0]) / len(same) for same in weights))
