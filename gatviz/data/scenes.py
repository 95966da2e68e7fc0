"""Synthetic graphs, each drawn from a family that a network can be trained on beforehand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.core.split import Split
from gatviz.core.training import Recipe

DEFAULT_NOISE, MAX_NOISE = 0.6, 2.0
DEFAULT_MIXING = 0.15
CLASSES = ("Class A", "Class B", "Class C")
AVERAGE_DEGREE = 7
UNRELIABLE_SHARE = 0.4
KEYS = 6
# Two random streams. The first graph of this one scores close to its family's average.
SHOWN, TRAINING = 59, 1


class Scene(Graph):
    """A synthetic graph, which knows how its noise was made."""

    noise = 0.0  # the σ that x already holds
    noise_draw: Array | None = None  # what one more unit of σ adds to x
    unreliable: Array | None = None  # a mask of the nodes with very noisy features


def communities(
    rng: np.random.Generator,
    noise: float = DEFAULT_NOISE,
    mixing: float = DEFAULT_MIXING,
    *,
    equal_noise: bool = False,
    nodes: int = 48,
) -> Scene:
    """Three communities. A node's features are its class's centre, plus noise.

    Unless the noise is equal, some nodes are far noisier than the rest, and a last feature gives
    each node's noise level. `mixing` is the share of edges that join different classes.
    """
    y = np.arange(nodes) * len(CLASSES) // nodes
    edge_index = _community_edges(rng, y, mixing)
    x, draw = np.eye(len(CLASSES))[y], rng.standard_normal((nodes, len(CLASSES)))
    unreliable = None
    if not equal_noise:
        # The last of each class, so that they sit together in the matrix.
        unreliable = np.arange(nodes) * len(CLASSES) / nodes % 1 > 1 - UNRELIABLE_SHARE
        level = np.where(unreliable, rng.uniform(3, 6, nodes), rng.uniform(0.3, 0.9, nodes))
        x = np.column_stack([x, np.log(level)])
        draw = np.column_stack([draw * level[:, None], np.zeros(nodes)])
    scene = Scene(
        edge_index,
        (x + noise * draw).astype(np.float32),
        y,
        class_names=CLASSES,
        name="Plain communities" if equal_noise else "Unreliable neighbours",
    )
    scene.noise, scene.noise_draw = noise, draw.astype(np.float32)
    scene.unreliable, scene.order = unreliable, np.arange(nodes)
    return scene


def _community_edges(rng: np.random.Generator, y: Array, mixing: float) -> Array:
    # The pairs are shuffled once, so a change of mixing rewires few edges and keeps the rest.
    pairs = rng.permutation(np.stack(np.triu_indices(len(y), 1)), axis=1)
    between = y[pairs[0]] != y[pairs[1]]
    total = len(y) * AVERAGE_DEGREE // 2
    across = round(mixing * total)
    chosen = np.hstack([pairs[:, between][:, :across], pairs[:, ~between][:, : total - across]])
    return np.hstack([chosen, chosen[::-1]])


def dictionary_lookup(
    rng: np.random.Generator, noise: float = 0.0, mixing: float = 0.0, *, odd: bool = True
) -> Scene:
    """Each query must fetch the value of the key with its letter (Brody et al. 2022).

    A node's features are its letter and, for a key, its value. Its class is the value.
    Dictionaries are so few that chance would repeat one, so training sees only even
    permutations of the values, and the page only odd ones.
    """
    letter, value = np.arange(KEYS), rng.permutation(KEYS)
    if np.triu(value[:, None] > value).sum() % 2 != odd:
        value[:2] = value[1], value[0]
    x = np.zeros((2 * KEYS, 2 * KEYS), np.float32)
    x[letter, letter] = x[KEYS + letter, letter] = x[KEYS + letter, KEYS + value] = 1
    is_query = np.arange(2 * KEYS) < KEYS
    rows = np.tile(np.linspace(0.92, 0.08, KEYS), 2)
    scene = Scene(
        [np.tile(KEYS + letter, KEYS), letter.repeat(KEYS)],
        x,
        np.tile(value, 2),
        test_mask=is_query,
        node_ids=[f"{role} {name}" for role in ("query", "key") for name in ascii_uppercase[:KEYS]],
        class_names=[f"Value {k + 1}" for k in range(KEYS)],
        name="Dictionary lookup",
        positions=np.column_stack([np.where(is_query, 0.25, 0.75), rows]),
    )
    scene.order = np.arange(2 * KEYS)
    return scene


Draw = Callable[[np.random.Generator, float, float], Scene]  # from a generator, σ and mixing


@dataclass(frozen=True)
class Family:
    """A way to draw scenes, and to train on other scenes than those shown."""

    draw: Draw
    recipe: Recipe
    noise: float  # the default σ; where it is above 0, training covers the whole range
    training_graphs: int = 40
    draw_for_training: Draw | None = None
    has_mixing: bool = True
    judged_on: int = 1  # graphs that it takes to tell two networks apart

    def scene(self, seed: int, mixing: float = DEFAULT_MIXING) -> Scene:
        return self.draw(np.random.default_rng([SHOWN, seed]), self.noise, mixing)

    def sample(self, seed: int) -> Scene:
        """The graph of this seed, followed by those of the next, as one graph."""
        return _side_by_side([self.scene(seed + k) for k in range(self.judged_on)], "sample")

    def training_set(self, mixing: float = DEFAULT_MIXING) -> tuple[Graph, Split]:
        """Graphs from a random stream that no seed shows, as one graph. Every fifth validates."""
        rng = np.random.default_rng([TRAINING, 0])
        levels = np.linspace(0.05, 1, self.training_graphs) * (MAX_NOISE if self.noise else 0)
        graphs = [(self.draw_for_training or self.draw)(rng, noise, mixing) for noise in levels]
        union = _side_by_side(graphs, "training")
        validation = (np.arange(len(graphs)) % 5 == 2).repeat(graphs[0].n)
        scored = True if union.test_mask is None else union.test_mask
        return union, Split(~validation, validation & scored, np.zeros(union.n, bool))


def _side_by_side(graphs: Sequence[Graph], name: str) -> Scene:
    n, test_mask = graphs[0].n, graphs[0].test_mask
    return Scene(
        np.hstack([graph.edge_index + k * n for k, graph in enumerate(graphs)]),
        np.vstack([graph.x for graph in graphs]),
        np.hstack([graph.labels for graph in graphs]),
        test_mask=None if test_mask is None else np.tile(test_mask, len(graphs)),
        node_ids=[f"{name} {node}" for node in range(n * len(graphs))],
        class_names=graphs[0].class_names,
    )


_COMMUNITIES = Recipe(layers=1, hidden=4, epochs=120, dropout=0, learning_rate=0.03, scale=False)
_LOOKUP = Recipe(layers=1, hidden=12, epochs=200, dropout=0, learning_rate=0.02, scale=False)

FAMILIES = {
    "communities": Family(communities, _COMMUNITIES, DEFAULT_NOISE),
    "plain": Family(partial(communities, equal_noise=True), _COMMUNITIES, DEFAULT_NOISE),
    "lookup": Family(
        dictionary_lookup,
        _LOOKUP,
        0.0,
        50,
        partial(dictionary_lookup, odd=False),
        has_mixing=False,
        judged_on=20,
    ),
}
