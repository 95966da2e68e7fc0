"""The record of one forward pass, and what any model must offer to produce one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array, Features
from gatviz.core.cells import Cells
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
    def cells(self) -> Cells:
        return Cells(self.edge_index, self.nodes, self.relation, self.per_relation)

    @cached_property
    def entropy(self) -> Array:
        """(nodes, heads), in bits. With a softmax per relation, the mean over a node's own."""
        return self.cells.entropy(self.cells.values(self.alpha)).T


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
    task: str = "classes"  # one of prediction.TASKS, or "unknown" for an output with no prediction
    per_graph: bool = False  # the rows of the output are whole graphs, not nodes
    rows: Array | None = None  # the node of each row, where the output is for some nodes only
    readouts: tuple[Readout, ...] = ()
    left_out: tuple[str, ...] = ()  # a sentence for each part of the model that is not shown
    is_partial: bool = False  # one of those parts holds attention, which then cannot be judged

    @property
    def logits(self) -> Array | None:
        return None if self.task == "values" else self.output

    @cached_property
    def prediction(self) -> Prediction | None:
        output = self.output
        if output is None or self.task == "unknown":
            return None
        if self.rows is not None:
            output = np.full((self.graph.n, output.shape[1]), np.nan, output.dtype)
            output[self.rows] = self.output
        return TASKS[self.task](self.graph, output, self.per_graph)

    @property
    def predicted(self) -> Array | None:
        return None if self.prediction is None else self.prediction.predicted

    def outer_layer(self, layer: int, heard: bool) -> int | None:
        """Where a node's neighbours gathered what it takes or, if `heard`, pass on what it gave."""
        outer = layer + (1 if heard else -1)
        return outer if outer in range(len(self.layers)) else None

    def edge_columns(self) -> list[EdgeColumn]:
        """The columns that say which edge a row of an attention table is about."""
        graph, types = self.graph, self.graph.types
        ids, numbers = graph.own_ids, batches.graph_numbers(graph)
        source = EdgeColumn("source", ids, lambda layer, part: layer.edge_index[0, part])
        target = EdgeColumn("target", ids, lambda layer, part: layer.edge_index[1, part])
        columns = [source, target]
        if types is not None:
            # A layer that ignores relations gets the empty name at the end.
            relations = [*(relation for _, relation, _ in types.relations), ""]
            columns = [
                source.looked_up("source_type", types.node_types, types.of_node),
                source,
                EdgeColumn("relation", relations, _relation_places),
                target.looked_up("target_type", types.node_types, types.of_node),
                target,
            ]
        if numbers is not None:
            columns.insert(0, target.looked_up("graph", range(numbers.max() + 1), numbers))
        return columns

    def to_frame(self) -> pd.DataFrame:
        """One row per layer, head and edge. Sources and targets are `graph.own_ids`."""
        import pandas as pd  # slow to import, and needed only here

        columns = [(column, pd.Index(column.entries)) for column in self.edge_columns()]
        tables = []
        for k, layer in enumerate(self.layers):
            edges, heads = layer.alpha.shape
            ends = {
                column.name: entries[np.tile(column.places(layer, slice(None)), heads)]
                for column, entries in columns
            }
            head, alpha = np.arange(heads).repeat(edges), layer.alpha.T.ravel()
            tables.append(pd.DataFrame({"layer": k, "head": head, **ends, "alpha": alpha}))
        names = ["layer", "head", *(column.name for column, _ in columns), "alpha"]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=names)

    def __repr__(self) -> str:
        shapes = ", ".join("{:,} edges × {} heads".format(*k.alpha.shape) for k in self.layers)
        return f"Trace({self.graph.n:,} nodes; {shapes})"


class EdgeColumn(NamedTuple):
    """A column of an attention table. Each entry is held once, however many rows it is in."""

    name: str
    entries: Sequence[Any]
    places: Callable[[LayerTrace, slice], Array]  # the entry for each of a run of a layer's edges

    def looked_up(self, name: str, entries: Sequence[Any], of_node: Array) -> EdgeColumn:
        """From a column of nodes, a column of something that each node has."""
        return EdgeColumn(name, entries, lambda layer, part: of_node[self.places(layer, part)])


def _relation_places(layer: LayerTrace, part: slice) -> Array:
    if layer.relation is None:
        return np.full(len(layer.alpha[part]), -1)
    return layer.relation[part]


@dataclass(frozen=True)
class Conditions:
    """Changes to a forward pass that leave the trained weights alone."""

    temperature: float = 1.0
    uniform: bool = False  # every α_ij is 1 / degree
    # (layer, head) pairs that send no messages. Readout k counts as layer -1 - k.
    muted: frozenset[tuple[int, int]] = frozenset()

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

    def predict(self, graph: Graph) -> Prediction | None:
        """The prediction alone, which some models give faster than a whole trace."""
        return self.run(graph).prediction

    def returned(self, graph: Graph, conditions: Conditions) -> tuple[Any, Any]:
        """The output and the data in the model's own types, as a user's metric takes them."""
        return self.run(graph, conditions).output, graph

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


class TrainedElsewhere(Model):
    """A user's model. With several splits, only the user can say which one it was trained on."""

    def trained_on(self, graph: Graph) -> Array:
        return super().trained_on(graph) & (graph.split is not None)

    def unseen(self, graph: Graph) -> Array:
        return super().unseen(graph) & (graph.split is not None)
