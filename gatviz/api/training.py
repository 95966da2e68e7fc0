"""`gatviz.train`."""

from collections.abc import Callable
from typing import Any

from gatviz.core.training import GIGABYTES, Epoch, Recipe, training
from gatviz.data.load import load
from gatviz.models.portable import PortableNetwork


def train(
    graph: Any,
    kind: str = "gat",
    layers: int = 2,
    heads: int = 8,
    hidden: int = 8,
    epochs: int | None = None,
    seed: int = 0,
    *,
    skip: bool = False,
    dropout: float | None = None,
    learning_rate: float | None = None,
    weight_decay: float | None = None,
    patience: int | None = None,
    gigabytes: float = GIGABYTES,
    progress: Callable[[Epoch], None] | None = None,
) -> PortableNetwork:
    """Train a network to classify the graph's nodes.

    kind    "gat", "gatv2", "uniform" (a plain mean over neighbours) or "features" (no graph).
    layers  1 to 4. With 2 or more, the last layer has one head and gives the logits. With 1, a
            linear classifier follows the attention layer.
    hidden  Features per head.
    epochs  None stops early on the validation nodes; a number runs exactly that many.
    skip    Each attention layer adds a linear map of the node's own input.

    Training that would take more than `gigabytes` of memory is refused before it starts.
    """
    settings = dropout, learning_rate, weight_decay, patience
    recipe = Recipe(
        kind, layers, heads, hidden, epochs, seed, *settings, skip=skip, gigabytes=gigabytes
    )
    for epoch in training(load(graph), recipe, watched=progress is not None):
        network = PortableNetwork.of(epoch.network)
        if progress:
            progress(epoch._replace(network=network))
    return network
