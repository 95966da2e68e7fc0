"""The simple undirected graph that decides where nodes go."""

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array

type Adjacency = sparse.csr_array  # (n, n), symmetric, with nothing on the diagonal


def undirected(edge_index: Array, n: int) -> Adjacency:
    """1 between each linked pair, whatever the direction and the number of edges."""
    source, target = edge_index[:, edge_index[0] != edge_index[1]].astype(np.int32)
    one_way = sparse.csr_array((np.ones(len(source), bool), (source, target)), (n, n))
    return (one_way + one_way.T).astype(np.float32)
