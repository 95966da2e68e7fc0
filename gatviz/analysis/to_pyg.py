"""An explanation in the form that PyG's metrics and plots take."""

from typing import Any

import numpy as np
import torch
from torch_geometric.explain import Explanation

from gatviz.core.arrays import Array, dense
from gatviz.core.trace import Trace


def to_pyg(
    trace: Trace,
    node: int | None,
    flow: Array,
    effect: Array,
    node_flow: Array,
    model_arguments: dict[str, Any],
) -> Explanation:
    """`flow` and `effect` have an entry for each of the graph's edges.

    There is no `node_mask`: PyG's metrics would multiply the features by it.
    """
    graph, prediction = trace.graph, trace.prediction
    floats = {
        "x": dense(graph.x),
        "edge_mask": flow / max(flow.max(initial=0), 1e-30),
        "edge_flow": flow,
        "edge_effect": effect,
        "node_flow": node_flow,
    }
    fields = {name: torch.tensor(values, dtype=torch.float32) for name, values in floats.items()}
    fields["edge_index"] = torch.tensor(graph.edge_index)
    if prediction is not None:
        fields["prediction"] = torch.tensor(prediction.output)
        fields["target"] = torch.tensor(prediction.predicted)
    if node is not None:
        fields["index"] = torch.tensor(np.array([node]))
    explanation = Explanation(**fields, **model_arguments)
    # PyG's metrics read this private list, which only its own Explainer fills in.
    explanation._model_args = list(model_arguments)
    return explanation
