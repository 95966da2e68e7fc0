"""A stack of attention layers with ELU between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.batches import ORIGIN
from gatviz.core.edges import Edges
from gatviz.core.errors import InputError, counted
from gatviz.core.functional import NO_DROPOUT, Dropout, elu, elu_backward, masked
from gatviz.core.graph import Graph
from gatviz.core.heads import cores_for, in_halves
from gatviz.core.layer import Layer
from gatviz.core.scaling import Scaling
from gatviz.core.seen import Recognised, Seen
from gatviz.core.trace import AS_TRAINED, Conditions, LayerTrace, Model, Trace


@dataclass(frozen=True, eq=False, repr=False)
class Network(Model):
    layers: tuple[Layer, ...]  # the last one gives the logits
    scaling: Scaling
    classifier: bool = False  # the last layer is a linear classifier, with no attention to show
    class_names: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()
    seen: Seen | None = None  # None until it is trained
    private_columns: frozenset[int] = frozenset()  # features whose names must not be saved

    @property
    def kind(self) -> str:
        return self.layers[0].scorer.kind

    @property
    def depth(self) -> int:
        """The number of attention layers."""
        return len(self.layers) - self.classifier

    @property
    def skip(self) -> bool:
        """Whether each attention layer adds a linear map of the node's own input."""
        return self.layers[0].skip is not None

    @property
    def description(self) -> str:  # type: ignore[override]
        heads, hidden = self.layers[0].bias.shape
        shape = f"{counted(self.depth, 'layer')}, {counted(heads, 'head')} of {hidden} features"
        return f"{self.layers[0].scorer.title}, {shape}{', with skip' * self.skip}"

    def __repr__(self) -> str:
        return f"Network({self.description})"

    def inputs(self, graph: Graph) -> Features:
        expected = len(self.layers[0].W)
        if graph.x.shape[1] != expected:
            raise InputError(
                f"The network was trained on {expected} features; the graph has {graph.x.shape[1]}"
            )
        return self.scaling.apply(graph)

    def trained_on(self, graph: Graph) -> Array:
        return self._recognise(graph).used

    def unseen(self, graph: Graph) -> Array:
        """Where it is not known which nodes training left out, only a test split can tell."""
        used, is_complete = self._recognise(graph)
        if is_complete:
            return ~used if graph.test_mask is None else graph.test_mask & ~used
        if graph.test_mask is None:
            return np.zeros(graph.n, bool)
        return graph.test_mask & ~used & ~super().trained_on(graph)

    def _recognise(self, graph: Graph) -> Recognised:
        if self.seen is None:
            return Recognised(np.zeros(graph.n, bool), True)
        if origin := graph.extras.get(ORIGIN):  # one graph of a batch
            used, is_complete = self._recognise(origin.whole)
            if used.any():
                return Recognised(used[origin.nodes], is_complete)
        return self.seen.recognise(graph, self.inputs(graph))

    def run(
        self, graph: Graph, conditions: Conditions = AS_TRAINED, x: Features | None = None
    ) -> Trace:
        h = self.inputs(graph) if x is None else x
        logits, alphas = self.forward([graph.edges] * len(self.layers), h, conditions)
        layers = tuple(
            LayerTrace(layer.neighbourhood(graph.edges).index, alpha.T, graph.n)
            for layer, alpha in zip(self.layers[: self.depth], alphas, strict=False)
        )
        return Trace(graph, layers, logits)

    def head_alpha(
        self,
        graph: Graph,
        layer: int,
        head: int,
        conditions: Conditions = AS_TRAINED,
        x: Features | None = None,
    ) -> Array:
        """`run(...).layers[layer].alpha[:, head]`, without the other heads and later layers."""
        h = self.inputs(graph) if x is None else x
        h, _ = self.forward([graph.edges] * layer, h, conditions)
        one_head = self.layers[layer].only(slice(head, head + 1))
        return one_head.forward(graph.edges, h, _temperature(conditions))[1][0]

    def forward(
        self, edges: Sequence[Edges], h: Features, conditions: Conditions = AS_TRAINED
    ) -> tuple[Array, list[Array]]:
        """Run one layer for each item of `edges`. Returns the output and each layer's α."""
        alphas = []
        with cores_for(self.layers[0].heads, edges):
            for k, (layer, layer_edges) in enumerate(zip(self.layers, edges, strict=False)):
                some_heads = partial(self._layer_output, k, layer_edges, h, conditions)
                h, alpha = in_halves(some_heads, layer.heads, layer.neighbourhood(layer_edges))
                alphas.append(alpha)
        return h, alphas

    def _layer_output(
        self, k: int, edges: Edges, h: Features, conditions: Conditions, heads: slice
    ) -> tuple[Array, Array]:
        """What these heads of layer k pass on, and their α."""
        layer, numbers = self.layers[k].only(heads), range(self.layers[k].heads)[heads]
        out, alpha = layer.forward(edges, h, _temperature(conditions))[:2]
        if muted := [place for place, head in enumerate(numbers) if (k, head) in conditions.muted]:
            own = layer.own_term(h, len(out))
            out.reshape(len(out), layer.heads, -1)[:, muted] = own[..., muted, :]
        return out if k == len(self.layers) - 1 else elu(out), alpha

    def differentiate(
        self, edges: Sequence[Edges], h: Features, dropout: Dropout = NO_DROPOUT
    ) -> tuple[Array, Callable[[Array], list[tuple[Array, ...]]]]:
        """The logits, and a function from ∂L/∂logits to each layer's gradients."""
        tape: list[tuple[Features, Array | None, Callable]] = []
        for layer, layer_edges in zip(self.layers, edges, strict=True):
            mask = dropout.mask(h)
            out, layer_backward = layer.forward(layer_edges, masked(h, mask), 1, dropout)[::2]
            tape.append((h, mask, layer_backward))
            h = out if layer is self.layers[-1] else elu(out)

        def backward(d_out: Array) -> list[tuple[Array, ...]]:
            gradients: list[tuple[Array, ...]] = []
            for k, (h, mask, layer_backward) in reversed(list(enumerate(tape))):
                d_h, d_weights = layer_backward(d_out, needs_d_h=k > 0)
                gradients.insert(0, d_weights)
                if d_h is not None:
                    d_out = elu_backward(masked(d_h, mask), h)
            return gradients

        return h, backward


def _temperature(conditions: Conditions) -> float:
    return np.inf if conditions.uniform else conditions.temperature
