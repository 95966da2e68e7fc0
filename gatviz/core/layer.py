"""One graph attention layer (Veličković et al. 2018), with its backward pass beside it.

z_j   = W h_j
e_ij  = score(z_i, z_j)                    see scorers.py
α_ij  = softmax_j(e_ij / T)                see functional.py
out_i = Σ_j α_ij z_j + bias + S h_i        S is the optional skip path; heads are concatenated

d_x stands for ∂loss/∂x. Each backward pass undoes the steps above it, last first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gatviz.core.arrays import Array, Features, first_rows
from gatviz.core.edges import Edges
from gatviz.core.functional import NO_DROPOUT, Dropout, edge_softmax, edge_softmax_backward, masked
from gatviz.core.heads import head_by_head, heads_first, nodes_first
from gatviz.core.linear import linear, linear_backward
from gatviz.core.scorers import Backward, Scorer


def attend(
    scorer: Scorer, edges: Edges, temperature: float, z: Array, a: Array, dropout: Dropout
) -> tuple[Array, Array, Backward]:
    """Attention itself. z is (projections, heads, nodes, f), and z[0] holds the messages."""
    e, score_backward = scorer.score(edges, z, a)  # (heads, edges)
    alpha = edge_softmax(edges, e, temperature)  # (heads, edges)
    alpha_mask, message_mask = dropout.mask(alpha), dropout.mask(z[0])
    weights, messages = masked(alpha, alpha_mask), masked(z[0], message_mask)
    mixed = edges.sum_to_targets(weights, messages)  # (heads, targets, f)

    def backward(d_mixed: Array) -> tuple[Array, Array]:
        d_messages = masked(edges.sum_to_sources(weights, d_mixed), message_mask)
        if not a.size:  # a plain mean has no scores to learn
            return d_messages[None], a
        d_alpha = masked(edges.dot(d_mixed, messages), alpha_mask)
        d_z, d_a = score_backward(edge_softmax_backward(edges, alpha, d_alpha))
        d_z[0] += d_messages  # z was used twice: for the scores and as the messages
        return d_z, d_a

    return mixed, alpha, backward


@dataclass(frozen=True, eq=False)
class Layer:
    scorer: Scorer
    W: Array  # (features in, projections, heads, f)
    a: Array  # (heads, vectors, f)
    bias: Array  # (heads, f)
    skip: Array | None = None  # S: (features in, heads, f)

    def forward(
        self, edges: Edges, h: Features, temperature: float = 1.0, dropout: Dropout | None = None
    ) -> tuple[Array, Array, Callable]:
        """out (targets, heads · f), α (heads, edges) and, given a dropout, the backward pass."""
        edges = self.neighbourhood(edges)
        if dropout and not self.scorer.uses_graph:
            dropout = NO_DROPOUT  # a node's only edge must not be dropped
        z = heads_first(linear(h, self.W))  # (projections, heads, nodes, f)
        attention = partial(attend, self.scorer, edges, temperature)
        mixed, alpha, attend_backward = head_by_head(attention, edges, z, self.a, dropout)
        out = nodes_first(mixed)  # (targets, heads, f)
        out += self.own_term(h, len(out))

        def backward(d_out: Array, needs_d_h: bool) -> tuple[Array | None, tuple[Array, ...]]:
            d_out = d_out.reshape(-1, *self.bias.shape)
            d_z, d_a = attend_backward(heads_first(d_out))
            d_h, d_W = linear_backward(h, self.W, nodes_first(d_z), needs_d_h)
            if self.skip is None:
                return d_h, (d_W, d_a, d_out.sum(axis=0))
            d_own, d_skip = linear_backward(first_rows(h, len(d_out)), self.skip, d_out, needs_d_h)
            if d_h is not None:
                d_h[: len(d_out)] += d_own
            return d_h, (d_W, d_a, d_out.sum(axis=0), d_skip)

        return out.reshape(len(out), -1), alpha, backward

    def own_term(self, h: Features, targets: int) -> Array:
        """bias + S h_i: what a node gets without any message."""
        if self.skip is None:
            return self.bias
        return self.bias + linear(first_rows(h, targets), self.skip)

    def neighbourhood(self, edges: Edges) -> Edges:
        return edges if self.scorer.uses_graph else edges.loops

    @property
    def heads(self) -> int:
        return len(self.bias)

    @property
    def weights(self) -> tuple[Array, ...]:
        return (self.W, self.a, self.bias) + (() if self.skip is None else (self.skip,))

    def only(self, heads: slice) -> Layer:
        skip = None if self.skip is None else self.skip[:, heads]
        return Layer(self.scorer, self.W[:, :, heads], self.a[heads], self.bias[heads], skip)
