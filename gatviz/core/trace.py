"""The record of one forward pass, and what any model must offer to produce one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.cells import Cells, entropy
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.prediction import TASKS, Prediction

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LayerTrace:
    """alpha[e, h] is how much target edge_index[1, e] takes from source edge_index[0, e]."""

    edge_index: Array  # (2, edges), self-loops included
    alpha: Array  # (edges, heads)
    nodes: int  # in the whole graph
    name: str = ""  # the module's path in a user's model
    relation: Array | None = None  # (edges,): a place in graph.types.relations
    per_relation: bool = False  # a row sums to 1 within each relation, not across them
    relation_weight: Array | None = None  # (relations,): how HAN then weighs them
    dense: bool = False  # it attends to pairs of nodes, whether or not an edge joins them

    @cached_property
    def entropy(self) -> Array:
        """(nodes, heads), in bits."""
        cells = Cells(self.edge_index, self.nodes)
        return entropy(cells.values(self.alpha), cells.degree).T


@dataclass(frozen=True, eq=False)
class Readout:
    """Attention from nodes to their graph's summary. It sums to 1 over each graph."""

    alpha: Array  # (nodes, heads)
    name: str = ""


@dataclass(frozen=True, eq=False)
class Trace:
    """Every layer's attention on one graph, and the output that it led to."""

    graph: Graph
    layers: tuple[LayerTrace, ...]
    output: Array | None  # logits, or values; None when the model predicts nothing that we read
    task: str = "classes"  # one of prediction.TASKS
    per_graph: bool = False  # the rows of the output are whole graphs, not nodes
    rows: Array | None = None  # the node of each row, where the output is for some nodes only
    readouts: tuple[Readout, ...] = ()
    left_out: tuple[str, ...] = ()  # a sentence for each part of the model that is not shown

    @property
    def logits(self) -> Array | None:
        return None if self.task == "values" else self.output

    @cached_property
    def prediction(self) -> Prediction | None:
        output = self.output
        if output is None:
            return None
        if self.rows is not None:
            output = np.full((self.graph.n, output.shape[1]), np.nan, output.dtype)
            output[self.rows] = self.output
        return TASKS[self.task](self.graph, output, self.per_graph)

    @property
    def predicted(self) -> Array | None:
        return None if self.prediction is None else self.prediction.predicted

    def to_frame(self) -> "pd.DataFrame":
        """One row per layer, head and edge. Sources and targets are node ids."""
        import pandas as pd  # slow to import, and needed only here

        ids = pd.array(self.graph.node_ids, dtype="str")
        tables = [
            pd.DataFrame(
                {
                    "layer": k,
                    "head": np.arange(layer.alpha.shape[1]).repeat(len(layer.alpha)),
                    "source": ids[np.tile(layer.edge_index[0], layer.alpha.shape[1])],
                    "target": ids[np.tile(layer.edge_index[1], layer.alpha.shape[1])],
                    "alpha": layer.alpha.T.ravel(),
                }
            )
            for k, layer in enumerate(self.layers)
        ]
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        shapes = ", ".join("{:,} edges × {} heads".format(*k.alpha.shape) for k in self.layers)
        return f"Trace({self.graph.n:,} nodes; {shapes})"


@dataclass(frozen=True)
class Conditions:
    """Changes to a forward pass that leave the trained weights alone."""

    temperature: float = 1.0
    uniform: bool = False  # every α_ij is 1 / degree
    muted: frozenset[tuple[int, int]] = frozenset()  # (layer, head) pairs that send no messages

    def __post_init__(self) -> None:
        if not (isinstance(self.temperature, int | float | np.number) and self.temperature > 0):
            raise InputError(f"temperature must be a number above 0, not {self.temperature!r}")


AS_TRAINED = Conditions()


class Model(ABC):
    """Anything whose attention can be shown: our network, a PyG module, or a recording."""

    description: str  # a few words for the page, such as "GAT, 2 layers"

    @abstractmethod
    def run(
        self, graph: Graph, conditions: Conditions = AS_TRAINED, x: Features | None = None
    ) -> Trace:
        """One forward pass. `x` stands in for `inputs(graph)`, as when noise is added."""

    def matched(self, graph: Graph) -> Graph:
        """The graph with its features and classes in the order that this model knows."""
        return graph

    def inputs(self, graph: Graph) -> Features:
        """The features as the first layer receives them."""
        return graph.x

    def cannot(self, graph: Graph) -> dict[str, str]:
        """Which of temperature, noise, uniform, mute and cut do not apply, each with why."""
        return {}

    def trained_on(self, graph: Graph) -> Array:
        """A mask of the nodes whose labels are known to have trained it, or stopped it."""
        masks = (mask for mask in (graph.train_mask, graph.val_mask) if mask is not None)
        return np.any([np.zeros(graph.n, bool), *masks], axis=0)

    def unseen(self, graph: Graph) -> Array:
        """A mask of the nodes on which accuracy may be measured."""
        if graph.test_mask is None:
            return np.zeros(graph.n, bool)
        return graph.test_mask & ~self.trained_on(graph)
