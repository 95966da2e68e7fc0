"""Finding the predictions in whatever a model returns."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.parameter import is_lazy

from gatviz.core import batches
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph, places_within
from gatviz.data.pyg_typed import STORES
from gatviz.models import outputs
from gatviz.models.pyg.data import is_typed

AMBIGUOUS = (
    "No predictions are shown, since several of the model's outputs could be its predictions. "
    "Choose one, as in call=lambda model, data: model(data.x, data.edge_index)[1]"
)


class Found(NamedTuple):
    scores: torch.Tensor  # (rows, columns)
    per_graph: bool = False
    rows: Array | None = None  # the node of each row, unless every node has one


def tensors(output: Any) -> list[torch.Tensor]:
    """The real-valued tensors of an output, be it one tensor, a tuple or a dict."""
    if isinstance(output, Mapping | tuple | list):
        items = output.values() if isinstance(output, Mapping) else output
        return [tensor for item in items for tensor in tensors(item)]
    return [output] if torch.is_tensor(output) and output.is_floating_point() else []


def find(output: Any, graph: Graph, task: str, stated: bool) -> Found | None:
    """The tensor with a row per node or graph and the right width, if there is one.

    `stated` is whether the user has said what the output is, so that its width need not show it.
    """
    whole = batches.whole(graph)
    kind = outputs.labelled_type(whole)
    found = [
        rows
        for tensor in tensors(_named(output, ("logits", kind)))
        if (rows := _rows(tensor, graph, kind)) is not None
    ]
    targets = None if task == "classes" else whole.targets
    width = len(whole.class_names) if targets is None else targets.shape[1]
    if not stated:
        found = [item for item in found if _fits(item.scores.shape[1], whole, task)]
    # Of several tensors, prefer one as wide as the truth, and then the narrowest.
    found.sort(key=lambda item: (item.scores.shape[1] != width, item.scores.shape[1]))
    if not found:
        return None
    best = found[0].scores
    for rival in (item.scores for item in found[1:] if item.scores.shape == best.shape):
        by_class = task == "classes" and best.shape[1] > 1
        if not torch.equal(*(x.argmax(1) if by_class else x for x in (best, rival))):
            warnings.warn(AMBIGUOUS, stacklevel=1)
            return None
    return found[0]


def lone_value(output: Any, graph: Graph) -> Found | None:
    """One number a row, where it cannot stand for one of two classes: with no y, or with counts."""
    whole = batches.whole(graph)
    is_counted = outputs.task_of(whole, None) == "classes" and len(whole.class_names) > 2
    if not is_counted and (outputs.has_truth(whole) or whole.class_names or is_typed(whole)):
        return None
    found = find(output, graph, "values", True) if len(tensors(output)) == 1 else None
    return found if found and found.scores.shape[1] == 1 else None


def is_unclear(scores: Array, graph: Graph, task: str) -> bool:
    """Whether the data leaves open if these are logits, quantities or an embedding."""
    is_wider = task == "classes" and scores.shape[1] > max(len(batches.whole(graph).class_names), 1)
    if is_wider:
        return not outputs.is_distribution(scores)
    return outputs.could_be_values(graph, scores)


def stays_bounded(
    model: torch.nn.Module, graph: Graph, scores_on: Callable[[Graph], torch.Tensor | None]
) -> bool:
    """Whether the output lies in 0 to 1 with random weights too, as only probabilities do.

    One run cannot tell, because small logits lie in that range as well.
    """
    weights = [p for p in model.parameters() if p.is_floating_point() and not is_lazy(p)]
    trained, random = [p.data for p in weights], torch.Generator().manual_seed(0)
    # A few hundred nodes are enough, unless the model only runs on the whole graph.
    few = [batches.subgraph(graph, np.arange(0, graph.n, graph.n // 300))] if graph.n > 600 else []
    try:
        for part in (*few, graph):
            seen = []
            for scale in (3, 3, 100, 100):
                for p in weights:
                    p.data = (torch.randn(p.shape, generator=random) * scale).to(p)
                with warnings.catch_warnings(action="ignore"), suppress(InputError):
                    seen += tensors(scores_on(part))
            if seen:
                break
        return not any(((scores < 0) | (scores > 1.001)).any() for scores in seen)
    finally:
        for p, data in zip(weights, trained, strict=True):
            p.data = data


def _named(output: Any, keys: tuple[str | None, ...]) -> Any:
    """The output, with each dict in it cut down to the entry under one of `keys`, if it has any."""
    if isinstance(output, tuple | list):
        return [_named(item, keys) for item in output]
    if isinstance(output, Mapping):
        return next((_named(output[key], keys) for key in keys if key in output), output)
    return output


def _rows(tensor: torch.Tensor, graph: Graph, kind: str | None) -> Found | None:
    """`tensor` as (rows, columns), if its rows can be nodes or graphs."""
    whole, count = batches.whole(graph), batches.size(graph)
    of_graphs = batches.truth_per_graph(graph)
    if tensor.dim() == 3 and not of_graphs:  # padded, as dense layers give it
        batch = np.zeros(graph.n, int) if graph.batch is None else graph.batch
        if tensor.shape[:2] == (count, np.bincount(batch).max()):
            tensor = tensor[batch.tolist(), places_within(batch).tolist()]
    nodes = [] if of_graphs else _node_sets(graph, kind)
    sizes = [graph.n if rows is None else len(rows) for rows in nodes]
    if tensor.dim() < 2:  # squeezed: one score per row, or the scores of the only row
        one_row = tensor.numel() not in sizes and (count == 1 or 1 in sizes)
        tensor = tensor.reshape((1, -1) if one_row else (-1, 1))
    if tensor.dim() > 2 or not tensor.numel():
        return None
    if sizes.count(len(tensor)) == 1:
        return Found(tensor, False, nodes[sizes.index(len(tensor))])
    per_graph = len(tensor) == count and (of_graphs or not outputs.has_truth(whole))
    return Found(tensor, True) if per_graph else None


def _node_sets(graph: Graph, kind: str | None) -> list[Array | None]:
    """The nodes that an output may be for. None stands for all of them, in order."""
    sets: list[Array | None] = [None]
    seeds = graph.extras.get(batches.SHARED + "batch_size")
    if graph.types is not None and is_typed(graph):
        types = graph.types
        sets = [
            np.flatnonzero(types.of_node == k)
            for k, name in enumerate(types.node_types)
            if kind in (None, name)
        ]
        store = graph.extras.get(STORES, {}).get(kind)
        seeds = store and store.others.get("batch_size")
        if all(len(nodes) < graph.n for nodes in sets if nodes is not None):
            sets.append(np.argsort(types.of_node, kind="stable"))
    first = np.arange(graph.n) if sets[0] is None else sets[0]
    # A model for sampled mini-batches may return its seed nodes alone, which come first.
    return [*sets, first[:seeds]] if isinstance(seeds, int) and seeds < len(first) else sets


def _fits(width: int, graph: Graph, task: str) -> bool:
    if task != "classes" and graph.targets is not None:
        return width == graph.targets.shape[1]
    classes = len(graph.class_names)
    if width <= max(classes, 1):
        return width == classes or (width, classes) == (1, 2)
    if is_typed(graph) and not classes:
        return False  # a link predictor's embeddings, as a rule
    # Wider is an embedding. It is unclear if the labels could have missed the last classes.
    # A run of equal labels counts once, since data sets are often sorted by class.
    labels = graph.labels if graph.graph_y is None else graph.graph_y
    draws = np.count_nonzero(np.diff(labels[labels >= 0], prepend=-1))
    return bool((classes / width) ** draws > 1e-3)
