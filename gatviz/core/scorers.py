"""The ways to score an edge j → i. A new kind of attention is one more class in SCORERS.

z holds the projected features W h, with shape (projections, heads, nodes, f). z[0] is also the
message that a node sends. a holds the attention vectors, with shape (heads, vectors, f).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.edges import Edges
from gatviz.core.functional import leaky_relu, leaky_relu_backward
from gatviz.core.parallel import cache_sized

Backward = Callable[[Array], tuple[Array, Array]]  # ∂L/∂e → ∂L/∂z, ∂L/∂a


@dataclass(frozen=True)
class Scorer:
    """Gives every edge the same score, so that attention is a plain mean."""

    slope: float = 0.2

    kind = "uniform"
    title = "Plain mean"
    matrices: ClassVar[tuple[str, ...]] = ("W",)  # the name of each projection
    vectors: ClassVar[tuple[str, ...]] = ()  # the name of each attention vector
    uses_graph = True
    has_edge_vectors = False  # whether training holds a vector for each edge, not just a number

    def score(self, edges: Edges, z: Array, a: Array) -> tuple[Array, Backward]:
        """The scores e, with shape (heads, edges), and their backward pass."""
        e = np.zeros((len(a), len(edges)), z.dtype)
        return e, lambda d_e: (np.zeros_like(z), np.zeros_like(a))

    def terms(self, edges: Edges, z: Array, a: Array) -> dict[str, Array]:
        """The named steps on the way to e, per head and edge, for a reader to check."""
        return {}

    def equation(self) -> str:
        """e_ij in the names of `terms`, each in square brackets."""
        return "0"


@dataclass(frozen=True)
class FeaturesOnly(Scorer):
    """Each node attends to itself alone, which makes the layer a plain linear map."""

    kind = "features"
    title = "Features alone"
    uses_graph = False


@dataclass(frozen=True)
class GAT(Scorer):
    """e_ij = LeakyReLU(a · [W h_i ‖ W h_j]). Veličković et al. 2018."""

    kind = "gat"
    title = "GAT"
    vectors = ("a_left", "a_right")

    def _halves(self, edges: Edges, z: Array, a: Array) -> tuple[Array, Array]:
        # a · [W h_i ‖ W h_j] splits into one number per node for each end of an edge.
        halves = a @ z[0].mT  # (heads, 2, nodes)
        return edges.at_target(halves[:, 0]), edges.at_source(halves[:, 1])

    def score(self, edges: Edges, z: Array, a: Array) -> tuple[Array, Backward]:
        u, from_j = self._halves(edges, z, a)
        u += from_j

        def backward(d_e: Array) -> tuple[Array, Array]:
            d_u = leaky_relu_backward(u, self.slope, d_e)
            d_halves = np.zeros((len(a), 2, edges.n_sources), z.dtype)
            d_halves[:, 0, : edges.n_targets] = edges.row_sum(d_u)
            d_halves[:, 1] = edges.column_sum(d_u)
            return (d_halves.mT @ a)[None], d_halves @ z[0]

        return leaky_relu(u, self.slope), backward

    def terms(self, edges: Edges, z: Array, a: Array) -> dict[str, Array]:
        from_i, from_j = self._halves(edges, z, a)
        return {"a_left · W h_i": from_i, "a_right · W h_j": from_j, "sum": from_i + from_j}

    def equation(self) -> str:
        return "LeakyReLU( [a_left · W h_i] + [a_right · W h_j] )"


@dataclass(frozen=True)
class GATv2(Scorer):
    """e_ij = a · LeakyReLU(V h_i + W h_j). Brody et al. 2022.

    The nonlinearity comes before a, so which neighbour ranks first can depend on i.
    """

    kind = "gatv2"
    title = "GATv2"
    matrices = ("W", "V")
    vectors = ("a",)
    has_edge_vectors = True

    def _sum(self, edges: Edges, z: Array, part: slice = slice(None)) -> Array:
        u = edges.at_target(z[1], part)
        u += edges.at_source(z[0], part)
        return u  # (heads, edges, f)

    def score(self, edges: Edges, z: Array, a: Array) -> tuple[Array, Backward]:
        e = np.empty((len(a), len(edges), 1), z.dtype)
        for part in cache_sized(len(edges), a.size):
            np.matmul(leaky_relu(self._sum(edges, z, part), self.slope), a.mT, out=e[:, part])

        def backward(d_e: Array) -> tuple[Array, Array]:
            d_z, d_a = np.zeros_like(z), np.empty_like(a)
            for heads in cache_sized(len(a), len(edges) * a.shape[2]):
                u = self._sum(edges, z[:, heads])
                d_u = leaky_relu_backward(u, self.slope, d_e[heads, :, None] * a[heads])
                d_z[0, heads] = edges.column_sum(d_u)
                d_z[1, heads, : edges.n_targets] = edges.row_sum(d_u)
                d_a[heads] = d_e[heads, None] @ leaky_relu(u, self.slope)
            return d_z, d_a

        return e[..., 0], backward

    def terms(self, edges: Edges, z: Array, a: Array) -> dict[str, Array]:
        u = self._sum(edges, z)
        bent = leaky_relu(u, self.slope)
        return {"V h_i": edges.at_target(z[1]), "V h_i + W h_j": u, "LeakyReLU": bent}

    def equation(self) -> str:
        return "[a] · [LeakyReLU]( [V h_i] + [W h_j] )"


SCORERS = {scorer.kind: scorer for scorer in (GAT(), GATv2(), Scorer(), FeaturesOnly())}
