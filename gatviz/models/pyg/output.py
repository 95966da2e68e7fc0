"""Finding the class scores in whatever a model returns."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from gatviz.core import batches
from gatviz.core.graph import Graph
from gatviz.data.pyg_data import NOT_CLASSES

RESHAPES = ("View", "Squeeze", "Unsqueeze", "Reshape", "Select", "Clone", "ToCopy", "Alias")
AMBIGUOUS = (
    "No predictions are shown, since several of the model's outputs could be its class scores. "
    "Choose one, as in call=lambda model, data: model(data.x, data.edge_index)[1]"
)


def tensors(output: Any) -> list[torch.Tensor]:
    """The real-valued tensors of an output, be it one tensor, a tuple or a dict."""
    if isinstance(output, Mapping):
        output = list(output.values())
    items = output if isinstance(output, tuple | list) else [output]
    return [item for item in items if torch.is_tensor(item) and item.is_floating_point()]


def class_scores(output: Any, graph: Graph) -> tuple[torch.Tensor | None, bool]:
    """The (rows, classes) tensor if there is one, and whether its rows are whole graphs."""
    if NOT_CLASSES in graph.extras:
        return None, False
    if isinstance(output, Mapping) and "logits" in output:
        output = output["logits"]
    count, classes, found = batches.size(graph), len(graph.class_names), []
    for tensor in tensors(output):
        if tensor.dim() < 2:  # squeezed: one score per row, or the scores of the only graph
            one_graph = count == 1 and (graph.graph_y is not None or tensor.numel() != graph.n)
            tensor = tensor.reshape((1, -1) if one_graph else (-1, 1))
        if tensor.dim() > 2:
            continue
        per_node = len(tensor) == graph.n and graph.graph_y is None
        per_graph = len(tensor) == count and graph.y is None
        if (per_node or per_graph) and _fits_labels(tensor.shape[1], graph):
            found.append((tensor, not per_node))
    # Next to an embedding, the scores are the ones that match the classes, or else the narrower.
    found.sort(key=lambda item: (item[0].shape[1] != classes, item[0].shape[1]))
    if not found:
        return None, False
    rivals = [tensor for tensor, _ in found[1:] if tensor.shape == found[0][0].shape]
    if any(not torch.equal(found[0][0].argmax(1), rival.argmax(1)) for rival in rivals):
        warnings.warn(AMBIGUOUS, stacklevel=1)
        return None, False
    return found[0]


def _fits_labels(width: int, graph: Graph) -> bool:
    classes = len(graph.class_names)
    if width <= max(classes, 1):
        return width == classes or (width, classes) == (1, 2)
    # Wider is an embedding, unless the labels could have missed the last classes by chance.
    # A run of equal labels counts once, since data sets are often sorted by class.
    whole = graph.extras[batches.ORIGIN].whole if batches.ORIGIN in graph.extras else graph
    labels = whole.labels if whole.graph_y is None else whole.graph_y
    draws = np.count_nonzero(np.diff(labels[labels >= 0], prepend=-1))
    return bool((classes / width) ** draws > 1e-3)


def ends_in_sigmoid(tensor: torch.Tensor) -> bool:
    """Whether a tensor computed with gradients on holds probabilities."""
    step = tensor.grad_fn
    while step is not None and step.name().startswith(RESHAPES):
        step = step.next_functions[0][0]
    return step is not None and step.name().startswith("Sigmoid")
