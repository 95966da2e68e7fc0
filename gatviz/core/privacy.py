"""A network is shared, so what it notes about its training graph must not point at one node."""

import re
from collections.abc import Container

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph

CROWD = 3  # a statistic or a category of fewer nodes than this tells about those nodes


def order_of_magnitude(sizes: Array) -> Array:
    """The nearest power of two. An exact median or spread could be one node's own value."""
    exponents = np.log2(np.maximum(sizes, np.finfo(float).tiny)).round()
    return np.exp2(np.minimum(exponents, np.finfo(float).maxexp - 1))


def private_columns(graph: Graph) -> frozenset[int]:
    """Features whose very names would give a node away, such as `email=ann@example.org`."""
    if not graph.feature_names:
        return frozenset()
    holders, ids = (graph.x != 0).sum(axis=0), set(graph.node_ids)

    def is_private(name: str, count: int) -> bool:
        if re.search(r"\[\d+\]$", name):  # a place in a vector
            return False
        return 0 < count < min(CROWD, graph.n) or names_a_node(name, ids)

    columns = enumerate(zip(graph.feature_names, holders, strict=True))
    return frozenset(k for k, (name, count) in columns if is_private(name, count))


def names_a_node(feature: str, ids: Container[str]) -> bool:
    """As `manager=ann` does. `grade=3` is far more likely to mean a grade than node 3."""
    value = feature.rpartition("=")[2]
    return value in ids and not value.isdigit()
