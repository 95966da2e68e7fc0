"""Small graphs and networks that several test files share."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

import gatviz
from gatviz.core.layer import Layer
from gatviz.core.training import Recipe, untrained


def random_graph(n=12, edges=30, features=5, classes=3, seed=0, **more):
    """Directed, with repeated edges, self-loops and, at the end, an isolated node."""
    rng = np.random.default_rng(seed)
    edge_index = rng.integers(0, max(n - 1, 1), (2, edges))
    x = rng.standard_normal((n, features))
    return gatviz.Graph(edge_index, x, np.arange(n) % classes, **more)


def block_graph(n, degree=10, classes=4, features=8, seed=0, **more):
    """Undirected communities whose features hint at the class."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    source = rng.integers(0, n, n * degree // 2)
    target = rng.integers(0, n // classes, len(source)) * classes + y[source]
    target = np.where(rng.random(len(source)) < 0.1, rng.integers(0, n, len(source)), target)
    x = np.eye(classes, features)[y] + rng.standard_normal((n, features))
    edges = np.stack([source, target])
    return gatviz.Graph(np.hstack([edges, edges[::-1]]), x.astype("f4"), y, **more)


def in_float64(graph, **recipe):
    """An untrained network with no scaling, and biases that are not zero."""
    network = untrained(graph, Recipe(scale=False, **recipe))
    rng = np.random.default_rng(1)
    layers = tuple(
        replace(
            Layer(k.scorer, *(weight.astype(float) for weight in k.weights)),
            bias=rng.normal(0, 0.3, k.bias.shape),
        )
        for k in network.layers
    )
    return replace(network, layers=layers)


graphs = st.builds(
    random_graph,
    n=st.integers(1, 15),
    edges=st.integers(0, 40),
    features=st.integers(1, 4),
    seed=st.integers(0, 999),
)


def dense_alpha(layer, n):
    """(heads, target, source); repeated edges add up."""
    alpha = np.zeros((layer.alpha.shape[1], n, n))
    np.add.at(alpha.T, tuple(layer.edge_index), layer.alpha)
    return alpha
