"""What a model's output means: which task it is for, and whether it holds probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED, Graph

OUTPUTS = ("logits", "probabilities", "values", "labels", "none")
SMALLEST = 1e-30  # stands in for a probability of 0, whose logarithm is not finite
FEW = 8  # fewer quantities than this may all be 0, 1 or -1 by chance
UNCLEAR = (
    "No predictions are shown, since the data does not say what the model's output means. "
    "Pass output='logits', 'probabilities', 'values' or 'labels', or 'none' for embeddings."
)


def check_output(output: Any) -> None:
    if output is not None and not (isinstance(output, str) and output in OUTPUTS):
        raise InputError(f"output must be one of {', '.join(OUTPUTS)}, not {output!r}")


def task_of(graph: Graph, output: str | None) -> str:
    """The task that `output=` names, or else the one that the graph's truth is for."""
    if output in ("values", "labels"):
        return output
    whole = batches.whole(graph)
    if whole.targets is None or has_classes(whole):
        return "classes"
    if (np.isin(whole.targets, (0, 1)) | np.isnan(whole.targets)).all():
        return "labels"
    return "values" if output is None else "classes"


def has_classes(graph: Graph) -> bool:
    return graph.y is not None or graph.graph_y is not None


def has_truth(graph: Graph) -> bool:
    return has_classes(graph) or graph.targets is not None


def could_be_values(graph: Graph, scores: Array) -> bool:
    """Whether `y` looks like classes or labels, but a regression's could look the same."""
    whole = batches.whole(graph)
    targets, task = whole.targets, task_of(whole, None)
    if targets is None or task == "values" or scores.shape[1] != targets.shape[1]:
        return False
    if task == "classes" and targets.shape[1] > 1:
        targets = targets.argmax(axis=1)  # a one-hot row is one answer
    known = targets[~np.isnan(targets)]
    return (len(known) < FEW or np.ptp(known) == 0) and not is_distribution(scores)


def is_distribution(scores: Array) -> bool:
    """Whether each row holds the probabilities of several classes, or their logarithms."""
    shares = np.exp(scores) if (scores <= 0).all() else scores
    sum_to_one = np.allclose(shares.sum(axis=1), 1, rtol=0, atol=1e-4)
    return bool(scores.shape[1] > 1 and sum_to_one and (shares >= 0).all())


def labelled_type(graph: Graph) -> str | None:
    """In a typed graph, the one type whose nodes have classes or targets."""
    if graph.types is None or batches.truth_per_graph(graph):
        return None
    known = graph.labels != UNLABELLED
    if graph.targets is not None:
        known = ~np.isnan(graph.targets).all(axis=1)
    kinds = np.unique(graph.types.of_node[known])
    return graph.types.node_types[kinds[0]] if len(kinds) == 1 else None


def as_logits(
    scores: Array, task: str, output: str | None, is_bounded: Callable[[], bool]
) -> Array:
    """Logits in place of probabilities. `is_bounded` says whether scores always lie in 0 to 1."""
    if task == "values" or output == "logits":
        return scores
    in_range = bool(((scores >= 0) & (scores <= 1 + 1e-6)).all())
    if output == "probabilities" and not in_range:
        raise InputError("output='probabilities', but the model gives values outside 0 to 1")
    if not in_range:
        return scores
    is_softmax = scores.shape[1] > 1 and np.allclose(scores.sum(axis=1), 1, atol=0.01)
    if not (output == "probabilities" or is_softmax or is_bounded()):
        return scores
    log = np.log(np.maximum(scores, SMALLEST))
    if is_softmax and task == "classes":
        return log
    # Next to 1, floats are too coarse to tell a probability from certainty.
    return log - np.log(np.maximum(1 - scores, np.finfo(scores.dtype).epsneg))
