"""Why one node, or one graph, got its prediction: each edge's flow beside its measured effect."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gatviz.analysis.flow import follow
from gatviz.analysis.lookup import edge_keys, pair_keys, positions
from gatviz.core.arrays import Array
from gatviz.core.trace import AS_TRAINED, Conditions, Trace

if TYPE_CHECKING:
    import pandas as pd

SHOWN_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The arrays have an entry for each distinct edge in reach, largest flow first."""

    trace: Trace
    node: int | None  # a position; None for a graph's output
    edge_index: Array  # (2, edges): sources and targets, self-loops included
    layer_alpha: Array  # (layers, edges), heads averaged; NaN in a layer where it is out of reach
    layer_flow: Array  # (layers, edges)
    effect: Array  # (edges,): the output with the edge, minus without it; NaN if not measured
    node_flow: Array  # (nodes,), for every node of the graph
    notes: tuple[str, ...] = ()  # sentences on what flow does not see, or what was not measured

    @classmethod
    def of_flow(
        cls, trace: Trace, node: int | None, conditions: Conditions = AS_TRAINED
    ) -> Explanation:
        """Flow alone, which needs no run of the model. `conditions` are those of the trace."""
        edge_index, alpha, flow, nodes = follow(trace, node, conditions.muted)
        order = np.argsort(-flow.sum(axis=0), kind="stable")
        unmeasured = np.full(len(order), np.nan)
        return cls(
            trace, node, edge_index[:, order], alpha[:, order], flow[:, order], unmeasured, nodes
        )

    def with_edges(self, edge_index: Array) -> Explanation:
        """This explanation, with those of the edges that it lacks added at a flow of 0."""
        n = self.trace.graph.n
        keys = np.setdiff1d(edge_keys(edge_index, n), edge_keys(self.edge_index, n))
        blank = np.full((len(self.layer_flow), len(keys)), np.nan)
        return replace(
            self,
            edge_index=np.hstack([self.edge_index, np.divmod(keys, n)[::-1]]),
            layer_alpha=np.hstack([self.layer_alpha, blank]),
            layer_flow=np.hstack([self.layer_flow, np.zeros_like(blank)]),
            effect=np.append(self.effect, np.full(len(keys), np.nan)),
        )

    @cached_property
    def flow(self) -> Array:
        return self.layer_flow.sum(axis=0)

    @cached_property
    def layer(self) -> Array:
        """The last layer in which each edge feeds the output; -1 if attention never uses it."""
        numbers = np.arange(len(self.layer_alpha))[:, None]
        return np.where(np.isnan(self.layer_alpha), -1, numbers).max(axis=0, initial=-1)

    @cached_property
    def alpha(self) -> Array:
        """Each edge's weight in its `layer`."""
        padded = np.vstack([self.layer_alpha, np.full(len(self.layer), np.nan)])
        return padded[self.layer, np.arange(len(self.layer))]

    @cached_property
    def cuts(self) -> Array:
        """For each pair of nodes, the index of its direction with more flow. Real edges first."""
        source, target = self.edge_index
        _, first = np.unique(pair_keys(self.edge_index, self.trace.graph.n), return_index=True)
        first = first[source[first] != target[first]]
        return first[np.lexsort([first, ~self.trace.graph.joins(*self.edge_index[:, first])])]

    @cached_property
    def edges(self) -> pd.DataFrame:
        """source, target, flow, effect. The ends are ids, as in `Trace.to_frame`."""
        import pandas as pd  # slow to import

        source, target = self.edge_index
        ends = self._named("source", source) | self._named("target", target)
        return pd.DataFrame(ends | {"flow": self.flow, "effect": self.effect})

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """node, flow: every node in reach, largest flow first."""
        import pandas as pd

        nodes = np.union1d(self.edge_index, np.flatnonzero(self.node_flow))
        nodes = nodes[np.argsort(-self.node_flow[nodes], kind="stable")]
        return pd.DataFrame(self._named("node", nodes) | {"flow": self.node_flow[nodes]})

    def _named(self, column: str, nodes: Array) -> dict[str, Any]:
        graph = self.trace.graph
        ids, columns = graph.own_ids, {}
        if graph.types is not None:
            columns[f"{column}_type"] = np.take(graph.types.node_types, graph.types.of_node[nodes])
        return columns | {column: [ids[node] for node in nodes]}

    def to_pyg(self, **model_arguments: Any) -> Any:
        """A torch_geometric Explanation, whose `edge_mask` is flow scaled to a largest of 1.

        `model_arguments` are what the model takes besides x and edge_index, such as `batch`.
        """
        from gatviz.analysis.to_pyg import to_pyg  # imports torch

        graph = self.trace.graph
        at = positions(edge_keys(graph.edge_index, graph.n), edge_keys(self.edge_index, graph.n))
        flow, effect = np.append(self.flow, 0)[at], np.append(self.effect, np.nan)[at]
        return to_pyg(self.trace, self.node, flow, effect, self.node_flow, model_arguments)

    def __repr__(self) -> str:
        graph = self.trace.graph
        subject = "the graph's output" if self.node is None else f"node {graph.node_ids[self.node]}"
        title = f"Explanation of {subject}: {len(self.flow):,} edges in reach"
        table = self.edges.head(SHOWN_ROWS).to_string(index=False, float_format="{:z.3f}".format)
        return "\n".join([title, *self._measured(), table, *self.notes])

    def _measured(self) -> list[str]:
        """A sentence on what the effects are changes in, if any was measured."""
        prediction, row = self.trace.prediction, self.node or 0
        if prediction is None or np.isnan(self.effect).all():
            return []
        name, strength = prediction.measured(row), prediction.strength(prediction)[row]
        what = "the predicted value" if name is None else f"the log-odds of {name}"
        if name is None and prediction.output.shape[1] > 1:
            what = "the first predicted value"
        return [f"An effect is what the edge adds to {what} ({strength:.4g})."]
