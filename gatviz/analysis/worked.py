"""Every intermediate number of one head, for one node."""

from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array, Features, dense
from gatviz.core.functional import elu
from gatviz.core.graph import Graph
from gatviz.core.heads import heads_first
from gatviz.core.layer import Layer
from gatviz.core.linear import linear
from gatviz.core.network import Network
from gatviz.core.trace import Conditions


@dataclass(frozen=True, eq=False)
class Worked:
    """Arrays have one row for each incoming edge, unless noted."""

    layer: Layer  # this head alone
    sources: Array
    h: Features
    z: Array
    terms: dict[str, Array]
    e: Array
    alpha: Array
    skip: Array | None  # (f,): S h_i; None in a network with no skip path
    total: Array  # (f,): Σ_j α_ij z_j + bias + skip
    output: Array | None  # (f,): after ELU; None in the last layer, which has none

    def matrix(self, projection: int) -> Array:
        """As the equations write it: (f, features in)."""
        return self.layer.W[:, projection, 0].T

    def inputs(self, row: int) -> Array:
        return dense(self.h[[row]])[0]


def work_through(
    network: Network, graph: Graph, x: Features, conditions: Conditions, k: int, head: int, i: int
) -> Worked:
    whole = network.layers[k]
    layer = whole.only(slice(head, head + 1))
    read, edges = whole.neighbourhood(graph.edges).receptive_field(np.array([i]), k + 1)
    h, _ = network.forward(edges[:k], x[read], conditions)
    row, z = edges[k], heads_first(linear(h, layer.W))
    total, alpha, _ = layer.forward(row, h, conditions.temperature)
    return Worked(
        layer,
        read[row.source],
        h[row.source],
        z[0, 0, row.source],
        {name: term[0] for name, term in layer.scorer.terms(row, z, layer.a).items()},
        layer.scorer.score(row, z, layer.a)[0][0],
        alpha[0],
        None if layer.skip is None else linear(h[:1], layer.skip)[0, 0],
        total[0],
        None if whole is network.layers[-1] else elu(total.copy())[0],
    )
