"""How well a network does on some labelled nodes."""

from typing import ClassVar, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.core.network import Network


class Fit(NamedTuple):
    loss: float
    accuracy: float


class Examples:
    """Some labelled nodes, with only the part of the graph that their outputs depend on."""

    _in_use: ClassVar[WeakValueDictionary[tuple, Examples]] = WeakValueDictionary()

    def __init__(self, graph: Graph, network: Network, mask: Array) -> None:
        nodes = np.flatnonzero(mask)
        edges, x = network.layers[0].neighbourhood(graph.edges), network.inputs(graph)
        read, self.edges = edges.receptive_field(nodes, network.depth)
        if network.classifier:
            self.edges += edges.loops.receptive_field(nodes, 1)[1]
        self.nodes, self.x, self.y = nodes, x[read], graph.labels[nodes]
        self._origin = graph, x  # kept alive, because `shared` finds examples by their ids

    @classmethod
    def shared(cls, graph: Graph, network: Network, mask: Array) -> Examples:
        """One copy for all unfinished runs that read the same part of the same graph."""
        reach = network.depth, network.layers[0].scorer.uses_graph
        key = id(graph), id(network.inputs(graph)), reach, mask.tobytes()
        return cls._in_use.get(key) or cls._in_use.setdefault(key, cls(graph, network, mask))

    def scores(self, network: Network, *masks: Array) -> list[Fit | None]:
        """From one pass, the score on each mask's nodes. None where there are none of them here."""
        logits, parts = network.forward(self.edges, self.x)[0], (m[self.nodes] for m in masks)
        return [cross_entropy(logits[p], self.y[p])[0] if p.any() else None for p in parts]


def cross_entropy(logits: Array, y: Array) -> tuple[Fit, Array]:
    """The mean loss with the accuracy, and ∂loss/∂logits."""
    rows, predicted = np.arange(len(y)), logits.argmax(axis=1)
    shifted = logits - logits[rows, predicted, None]
    p = np.exp(shifted)
    total = p @ np.ones(p.shape[1], p.dtype)
    loss = np.mean(np.log(total) - shifted[rows, y])
    p /= total[:, None]
    p[rows, y] -= 1
    return Fit(float(loss), float(np.mean(predicted == y))), p / len(y)
