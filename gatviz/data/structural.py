"""Features for a graph that has none, computed from its edges and its nodes' ids.

Saved networks depend on these values, so a change here needs a new network file version.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gatviz.core.arrays import Array

POSITIONS = 12  # random projections kept at each scale
SCALES = {"near": 8, "far": 32}  # steps of smoothing


def structural_features(edge_index: Array, ids: Sequence[object]) -> tuple[Array, list[str]]:
    """Standardised (nodes, features) and their names, in time linear in the edges.

    Degrees say what role a node plays; positions say which part of the graph it is in.
    """
    n, digests = len(ids), b"".join(map(_digest, ids))
    # Working in an order that the ids decide makes even the rounding ignore the order of a file.
    order = np.frombuffer(digests, f"S{POSITIONS}").argsort()
    rank = order.argsort()
    noise = np.frombuffer(digests, np.int8).reshape(n, POSITIONS)[order] / np.float32(74)  # σ = 1
    source, target = rank[np.asarray(edge_index, dtype=np.int64).reshape(2, -1)]
    keep = source != target
    incoming = sparse.csr_array((np.ones(keep.sum(), bool), (target[keep], source[keep])), (n, n))
    adjacency = (incoming + incoming.T).astype(np.float32)
    degree = adjacency.sum(axis=1)
    columns = {
        "log degree": np.log1p(degree),
        "neighbours' log degree": adjacency @ np.log1p(degree) / np.maximum(degree, 1),
    }
    if incoming.nnz != adjacency.nnz:
        columns["log in-degree"] = np.log1p(incoming.sum(axis=1))
        columns["log out-degree"] = np.log1p(incoming.sum(axis=0))
    columns |= _positions(adjacency, degree, noise)
    x = np.stack(list(columns.values()), axis=1, dtype=np.float64)
    x -= x.mean(axis=0)
    spread = x.std(axis=0)
    x /= np.where(spread > 1e-5, spread, np.inf)  # rounding noise must not become a feature
    return x.astype(np.float32)[rank], list(columns)


def _digest(node: object) -> bytes:
    return blake2b(str(node).encode(errors="replace"), digest_size=POSITIONS).digest()


def _positions(adjacency: sparse.csr_array, degree: Array, z: Array) -> dict[str, Array]:
    """The noise z, smoothed along the edges until the nodes of a community agree."""
    _, component = connected_components(adjacency, directed=False)
    weight = (degree / np.maximum(np.bincount(component, degree), 1)[component]).astype(np.float32)
    mean = sparse.csr_array((weight, (component, np.arange(len(degree)))))
    # Added at the end, so that components differ from each other by more than their own nodes do.
    share = np.bincount(component).astype(np.float32)[component] ** -0.5
    pooled = sparse.csr_array((share, (component, np.arange(len(degree))))) @ z
    offset = 2 * pooled[component] / POSITIONS**0.5
    size = np.maximum(degree, 1)[:, None]
    columns: dict[str, Array] = {}
    for step in range(1, max(SCALES.values()) + 1):
        # Keeping a quarter stops a bipartite graph from oscillating.
        z = 0.25 * z + 0.75 * (adjacency @ z) / size
        # Each component tends to its own constant, which would drown the differences inside it.
        z -= (mean @ z)[component]
        z /= np.abs(z).max() or 1
        for scale in (name for name, steps in SCALES.items() if steps == step):
            # Only the direction counts: some parts of a graph fade far sooner than others.
            unit = z / np.maximum(np.linalg.norm(z, axis=1, keepdims=True), 1e-20) + offset
            columns |= {f"{scale} position {k + 1}": unit[:, k] for k in range(POSITIONS)}
    return columns
