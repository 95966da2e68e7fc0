"""How much memory training will take, worked out before any of it is spent.

The numbers are bytes per value. The tests compare the estimate with measured peaks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array, stored
from gatviz.core.graph import Graph
from gatviz.core.parallel import CORES
from gatviz.core.scorers import Scorer

MARGIN = 1.2  # for the small arrays that are not counted


class Shape(NamedTuple):
    """A layer, before it has weights."""

    scorer: Scorer
    f_in: int
    heads: int
    f: int
    skip: bool


class Reach(NamedTuple):
    """The part of the graph that one layer reads."""

    sources: int
    edges: int
    targets: int


class Budget:
    def __init__(self, graph: Graph, train: Array, scored: Array, depth: int) -> None:
        self.graph = graph
        self.hops = [_hops(graph, mask, depth) for mask in (train, scored)]

    def gigabytes(self, shapes: Sequence[Shape]) -> float:
        """The peak of training these layers, beyond what the graph itself takes."""
        train, validation = (_reaches(shapes, hops) for hops in self.hops)
        read = (3 * train[0].sources + validation[0].sources) / self.graph.n
        values = stored(self.graph.x).size * (1 if isinstance(self.graph.x, np.ndarray) else 2)
        inputs = 4 * values * (1 + read)  # scaled, then the examples' rows and their dropout
        batches = sum(45 * reach.edges for reach in (*train, *validation))
        weights = sum(80 * s.f_in * s.heads * s.f * (_projections(s) + s.skip) for s in shapes)
        step = sum(map(_kept, shapes, train, strict=True))
        step += max(map(_passing, shapes, train, strict=True))
        scoring = max(map(_passing, shapes, validation, strict=True))
        scoring += sum(4 * s.heads * r.edges for s, r in zip(shapes, validation, strict=True))
        return MARGIN * (inputs + batches + weights + max(step, scoring, 12 * values)) / 1e9


def _kept(shape: Shape, reach: Reach) -> int:
    """Bytes that a layer keeps for its backward pass: α and z, with their dropout."""
    on_nodes = 4 * (_projections(shape) + 2) * reach.sources + 12 * reach.targets
    return shape.heads * (16 * reach.edges + shape.f * on_nodes)


def _passing(shape: Shape, reach: Reach) -> int:
    """Bytes that a layer needs only while it runs. Each core works on a head of its own."""
    z = 4 * _projections(shape) * reach.sources * shape.f
    per_edge = 20 + 16 * shape.f * shape.scorer.has_edge_vectors
    per_core = per_edge * reach.edges + 3 * z
    whole = shape.heads * (z + 4 * reach.edges + 4 * shape.f * reach.targets)
    return whole + min(shape.heads, CORES) * per_core


def _projections(shape: Shape) -> int:
    return len(shape.scorer.matrices)


def _hops(graph: Graph, mask: Array, depth: int) -> list[Reach]:
    """What the output at `mask` depends on, from the last layer back to the first."""
    edges, hops = graph.edges, []
    for _ in range(depth):
        sources = np.zeros_like(mask)
        sources[edges.source[mask[edges.target]]] = True
        hops.append(Reach(int(sources.sum()), int(edges.degree[mask].sum()), int(mask.sum())))
        mask = sources
    return hops


def _reaches(shapes: Sequence[Shape], hops: list[Reach]) -> list[Reach]:
    """Each layer's reach. One that ignores the graph reads the labelled nodes alone."""
    labelled = hops[0].targets
    reaches = hops[: sum(shape.scorer.uses_graph for shape in shapes)][::-1]
    return reaches + [Reach(labelled, labelled, labelled)] * (len(shapes) - len(reaches))
