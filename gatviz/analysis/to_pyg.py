"""An explanation in the form that PyG's metrics and plots take."""

from typing import Any

import numpy as np
import torch
from torch_geometric.explain import Explanation, HeteroExplanation

from gatviz.core.arrays import Array, dense
from gatviz.core.graph import places_within
from gatviz.core.trace import Trace


def to_pyg(
    trace: Trace,
    node: int | None,
    flow: Array,
    effect: Array,
    node_flow: Array,
    model_arguments: dict[str, Any],
) -> Explanation | HeteroExplanation:
    """`flow` and `effect` have an entry for each of the graph's edges.

    There is no `node_mask`: PyG's metrics would multiply the features by it.
    """
    graph, prediction = trace.graph, trace.prediction
    on_edges = {
        "edge_mask": flow / max(flow.max(initial=0), 1e-30),
        "edge_flow": flow,
        "edge_effect": effect,
    }
    on_nodes = {"x": dense(graph.x), "node_flow": node_flow}
    types, rows = graph.types, np.ones(graph.n, bool)
    if types is None or len(types.node_types) == 1:
        explanation = Explanation(
            **_floats(on_edges | on_nodes), edge_index=torch.tensor(graph.edge_index)
        )
    else:
        explanation, number = HeteroExplanation(), places_within(types.of_node)
        del on_nodes["x"]  # each type has a width of its own, so the caller's data holds these
        for k, kind in enumerate(types.node_types):
            nodes = types.of_node == k
            explanation[kind].update(_floats(on_nodes, nodes) | {"num_nodes": int(nodes.sum())})
        for k, relation in enumerate(types.relations):
            edges = types.of_edge == k
            ends = torch.tensor(number[graph.edge_index[:, edges]])
            explanation[relation].update(_floats(on_edges, edges) | {"edge_index": ends})
        if node is not None:
            node, rows = number[node], types.of_node == types.of_node[node]
    if prediction is not None:
        chosen = slice(None) if trace.per_graph else rows
        explanation.prediction = torch.tensor(prediction.output[chosen])
        explanation.target = torch.tensor(prediction.predicted[chosen])
    if node is not None:
        explanation.index = torch.tensor([int(node)])
    for name, value in model_arguments.items():
        explanation[name] = value
    # PyG's metrics read this private list, which only its own Explainer fills in.
    explanation._model_args = list(model_arguments)
    return explanation


def _floats(arrays: dict[str, Array], part: Array | slice = slice(None)) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array[part], dtype=torch.float32) for name, array in arrays.items()}
