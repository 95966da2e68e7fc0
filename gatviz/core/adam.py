"""The Adam optimiser (Kingma and Ba 2015), with L2 decay added to the gradient."""

from dataclasses import replace

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.layer import Layer
from gatviz.core.network import Network


class Adam:
    def __init__(self, network: Network, learning_rate: float, weight_decay: float) -> None:
        self.learning_rate, self.weight_decay, self.steps = learning_rate, weight_decay, 0
        self.moments = [
            [(np.zeros_like(w), np.zeros_like(w)) for w in layer.weights]
            for layer in network.layers
        ]

    def step(self, network: Network, gradients: list[tuple[Array, ...]]) -> Network:
        self.steps += 1
        layers = tuple(
            Layer(layer.scorer, *map(self._update, layer.weights, d_weights, moments, strict=True))
            for layer, d_weights, moments in zip(
                network.layers, gradients, self.moments, strict=True
            )
        )
        return replace(network, layers=layers)

    def _update(self, weight: Array, gradient: Array, moments: tuple[Array, Array]) -> Array:
        mean, square = moments
        gradient = gradient + self.weight_decay * weight
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient * gradient - square)
        size = self.learning_rate / (1 - 0.9**self.steps)
        spread = np.sqrt(square * (1 / (1 - 0.999**self.steps)))
        spread += 1e-8
        return weight - size * mean / spread
