"""The networks without attention that a model is compared with."""

from gatviz.core.graph import UNLABELLED, Graph
from gatviz.core.network import Network
from gatviz.core.split import Split, split_within
from gatviz.core.trace import Model
from gatviz.core.training import Recipe

# Each one's kind, and whether it has a skip path, for which attention may merely stand in.
BASELINES = {
    "plain_mean": ("uniform", False),
    "plain_mean_with_skip": ("uniform", True),
    "features_alone": ("features", False),
}
Baselines = tuple[tuple[str, Network], ...]  # trained networks, by their names above


def baseline_plan(graph: Graph, model: Model) -> tuple[Split, Recipe] | None:
    """What baselines learn from, and their shape; None if there is nothing to learn or test on.

    They learn from the nodes that trained the model, and never from those that measure it.
    """
    labelled = graph.labels != UNLABELLED
    used, held_out = model.trained_on(graph) & labelled, model.unseen(graph) & labelled
    if not held_out.any() or not used.any() or graph.types:
        return None
    recipe = Recipe()
    if isinstance(model, Network):
        heads, hidden = model.layers[0].bias.shape
        recipe = Recipe(layers=model.depth, heads=heads, hidden=hidden)
    return split_within(graph, used, held_out), recipe
