"""A stack of attention layers with ELU between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.dropout import NO_DROPOUT, Dropout
from gatviz.core.edges import Edges
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.layer import Layer, elu, elu_backward
from gatviz.core.scaling import Scaling
from gatviz.core.seen import Seen
from gatviz.core.trace import AS_TRAINED, Conditions, LayerTrace, Model, Trace


@dataclass(frozen=True, eq=False, repr=False)
class Network(Model):
    layers: tuple[Layer, ...]  # the last one gives the logits
    scaling: Scaling
    classifier: bool = False  # the last layer is a linear classifier, with no attention to show
    class_names: tuple[str, ...] = ()
    feature_names: tuple[str, ...] = ()
    seen: Seen = field(default_factory=Seen)

    @property
    def kind(self) -> str:
        return self.layers[0].scorer.kind

    @property
    def depth(self) -> int:
        """The number of attention layers."""
        return len(self.layers) - self.classifier

    @property
    def description(self) -> str:  # type: ignore[override]
        heads, hidden = self.layers[0].bias.shape
        return (
            f"{self.layers[0].scorer.title}, {self.depth} layer{'s' * (self.depth > 1)}, "
            f"{heads} head{'s' * (heads > 1)} of {hidden} features"
        )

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
        return self.seen.mask(graph, self.inputs(graph))

    def unseen(self, graph: Graph) -> Array:
        return ~self.trained_on(graph) if graph.test_mask is None else super().unseen(graph)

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

    def forward(
        self, edges: Sequence[Edges], h: Features, conditions: Conditions = AS_TRAINED
    ) -> tuple[Array, list[Array]]:
        """Run one layer for each item of `edges`. Returns the output and each layer's α."""
        temperature = np.inf if conditions.uniform else conditions.temperature
        alphas = []
        for k, (layer, layer_edges) in enumerate(zip(self.layers, edges, strict=False)):
            is_hidden = layer is not self.layers[-1]
            h, alpha = layer.forward(layer_edges, h, temperature, elu_after=is_hidden)
            for head in (head for at, head in conditions.muted if at == k and head < layer.heads):
                h.reshape(len(h), layer.heads, -1)[:, head] = (
                    elu(layer.bias) if is_hidden else layer.bias
                )[head]
            alphas.append(alpha)
        return h, alphas

    def differentiate(
        self, edges: Sequence[Edges], h: Features, dropout: Dropout = NO_DROPOUT
    ) -> tuple[Array, Callable[[Array], list[tuple[Array, ...]]]]:
        """The logits, and a function from ∂L/∂logits to each layer's gradients."""
        tape: list[tuple[Features, Callable]] = []
        for layer, layer_edges in zip(self.layers, edges, strict=True):
            h = elu(h) if tape else h
            out, layer_backward = layer.differentiate(layer_edges, h, dropout)
            tape.append((h, layer_backward))
            h = out

        def backward(d_out: Array) -> list[tuple[Array, ...]]:
            gradients: list[tuple[Array, ...]] = []
            for k, (layer_input, layer_backward) in reversed(list(enumerate(tape))):
                d_input, d_weights = layer_backward(d_out, k > 0)
                gradients.insert(0, d_weights)
                if d_input is not None:
                    d_out = elu_backward(layer_input, d_input)
            return gradients

        return h, backward
