"""One forward pass: what is asked of it, and the attention that it has shown so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch

from gatviz.core.arrays import Array, frozen
from gatviz.core.graph import Graph
from gatviz.core.trace import Conditions, LayerTrace, Readout
from gatviz.models.pyg.nodes import Numberings

# Masks written as a large negative score: -1e4 is the mildest in common use.
MASKED = -9e3


@dataclass
class Call:
    """A running call of a message-passing layer."""

    module: torch.nn.Module
    arguments: dict[str, Any]
    weighings: int = 0  # how many node types HANConv has weighed the relations for


class Site(NamedTuple):
    """Where in the model an operation runs."""

    path: str
    module: torch.nn.Module
    frames: list[FrameType]  # innermost first
    call: Call | None

    @property
    def title(self) -> str:
        kind = type(self.module).__name__
        return f"{self.path} ({kind})" if self.path else kind


@dataclass
class TappedLayer:
    """A layer's attention, in one part or in a part for each relation."""

    name: str
    per_relation: bool = False
    dense: bool = False
    edges: list[Array] = field(default_factory=list)
    alphas: list[Array] = field(default_factory=list)
    relations: list[Array] = field(default_factory=list)
    seen: set[int] = field(default_factory=set)  # the relations that have a part
    relation_weight: Array | None = None

    def trace(self, n: int, shared: Callable[[Array], Array]) -> LayerTrace:
        relation = shared(_joined(self.relations, 0)) if self.relations else None
        return LayerTrace(
            shared(_joined(self.edges, 1)),
            frozen(_joined(self.alphas, 0)),
            n,
            self.name,
            relation,
            self.per_relation,
            self.relation_weight,
            self.dense,
        )


def _joined(parts: list[Array], axis: int) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


class Pass:
    def __init__(self, graph: Graph, conditions: Conditions, data: Any) -> None:
        self.graph, self.conditions = graph, conditions
        self.steered = conditions.uniform or conditions.temperature != 1
        self.numberings = Numberings(graph)
        self.batch = np.zeros(graph.n, np.int64) if graph.batch is None else graph.batch
        self.features = [store["x"] for store in data.node_stores if "x" in store]
        self.layers: list[TappedLayer] = []
        self.readouts: list[Readout] = []
        self.left_out: dict[str, None] = {}  # sentences, in order and without repeats
        self.unread: set[str] = set()  # the parts whose attention is neither shown nor changed
        self.all_softmax = True
        self.pairs: tuple[Array, Array, Array] | None = None  # of the latest dense layer
        self.calls: list[Call] = []  # those that have not returned yet
        self.finished: list[Call] = []
        # The edges that each relation was handed, which tell the relations apart later.
        self.relation_edges = [
            (key, store[name])
            for key, store in (data.edge_items() if self.numberings.of_type else ())
            for name in ("edge_index", "adj_t")
            if name in store
        ]

    def leave_out(self, site: Site | str, why: str) -> None:
        title = site if isinstance(site, str) else site.title
        self.unread.add(title)
        self.left_out[f"Attention in {title} is neither shown nor changed: {why}."] = None

    def add(
        self,
        layer: TappedLayer,
        edges: Array,
        alpha: Array,
        relation: Array | None = None,
        part: int | None = None,
    ) -> Array:
        """Record attention, and return which heads are muted.

        With `part`, it is one relation's share, and joins the other shares of the same layer.
        """
        place = len(self.layers)
        if part is not None:
            for k in reversed(range(place)):
                other = self.layers[k]
                if other.name != layer.name or part in other.seen or not other.seen:
                    break
                if other.alphas[0].shape[1] == alpha.shape[1]:
                    place, layer = k, other
                    break
            layer.seen.add(part)
        if place == len(self.layers):
            self.layers.append(layer)
        layer.edges.append(edges)
        layer.alphas.append(alpha)
        layer.relations += [] if relation is None else [relation]
        return self._muted(place, alpha.shape[1])

    def add_readout(self, site: Site, nodes: Array, alpha: Array) -> Array:
        """Record a weight on each of `nodes`, and return which heads are muted."""
        spread = np.zeros((self.graph.n, alpha.shape[1]), alpha.dtype)
        spread[nodes] = alpha
        self.readouts.append(Readout(frozen(spread), site.path))
        return self._muted(-len(self.readouts), alpha.shape[1])

    def _muted(self, place: int, heads: int) -> Array:
        return np.array([(place, head) in self.conditions.muted for head in range(heads)])

    def steer(self, scores: torch.Tensor, top: torch.Tensor, masked: torch.Tensor) -> torch.Tensor:
        """The scores as the conditions want them. `top` is the largest score in each softmax."""
        limits = torch.finfo(scores.dtype)
        sharpness = 0.0 if self.conditions.uniform else 1 / float(self.conditions.temperature)
        # Scaling the gaps to the top score, and not the scores, cannot overflow upwards.
        steered = (scores - top) * min(sharpness, limits.max)
        return steered.masked_fill(masked, -torch.inf)

    def steer_dense(self, scores: torch.Tensor, alpha: torch.Tensor, dim: int) -> torch.Tensor:
        if not self.steered:
            return alpha
        masked = (scores <= MASKED) & (alpha == 0)
        steered = self.steer(scores, scores.amax(dim, keepdim=True), masked).softmax(dim)
        return torch.where(scores.isneginf(), alpha, steered.to(alpha.dtype))
