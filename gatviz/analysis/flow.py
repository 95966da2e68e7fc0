"""Flow: attention followed back from one output, through every layer.

r_L       = 1 at the node           how much of the output each node holds after the last layer
flow_l    = r_l[i] · α_l[i, j]      on edge j → i, with heads averaged
r_(l−1)   = r_l · α_l

An edge's flow, summed over the layers, is GAtt (Shin et al. 2025). r_0 is attention rollout.
"""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.trace import LayerTrace, Trace


def follow(
    trace: Trace, node: int | None, muted: frozenset[tuple[int, int]]
) -> tuple[Array, Array, Array, Array]:
    """Into a node's output or, with None, the graph's: the edges in reach, α, flow and r_0."""
    n, depth = trace.graph.n, len(trace.layers)
    r = _at_the_output(trace, node)
    reached = np.ones(n, bool) if node is None else r > 0
    steps = []
    for k in reversed(range(depth)):
        layer = trace.layers[k]
        edges = np.flatnonzero(reached[layer.edge_index[1]])
        source, target = layer.edge_index[:, edges]
        heads = [head for head in range(layer.alpha.shape[1]) if (k, head) not in muted]
        weights = across_relations(layer, layer.alpha[edges].astype(float), edges)
        alpha = weights[:, heads].sum(axis=1) / max(len(heads), 1)
        flow = r[target] * alpha
        steps.append((k, target * n + source, alpha, flow))
        r = np.bincount(source, flow, n).astype(float)
        reached = np.bincount(source, minlength=n) > 0

    keys = np.unique(np.concatenate([np.zeros(0, int), *(key for _, key, _, _ in steps)]))
    alphas, flows = np.full((depth, len(keys)), np.nan), np.zeros((depth, len(keys)))
    for k, key, alpha, flow in steps:
        column = np.searchsorted(keys, key)  # an edge that is listed twice gets the sum
        alphas[k, column] = np.bincount(column, alpha, len(keys))[column]
        flows[k] = np.bincount(column, flow, len(keys))
    return np.stack(np.divmod(keys, n)[::-1]), alphas, flows, r


def across_relations(layer: LayerTrace, alpha: Array, edges: Array | slice = slice(None)) -> Array:
    """α (edges, heads) of whole rows, scaled so that a row sums to 1 over all its relations."""
    if not layer.per_relation or layer.relation is None:
        return alpha
    if layer.relation_weight is not None:
        alpha = alpha * layer.relation_weight[layer.relation[edges], None]
    target = layer.edge_index[1, edges]
    totals = np.stack([np.bincount(target, head)[target] for head in alpha.T], axis=1)
    return alpha / np.maximum(totals, 1e-30)


def _at_the_output(trace: Trace, node: int | None) -> Array:
    """A graph's summary takes from its nodes as its readout says, or else equally."""
    n = trace.graph.n
    if node is not None:
        return (np.arange(n) == node).astype(float)
    if trace.readouts:
        return trace.readouts[-1].alpha.mean(axis=1, dtype=float)
    # Pooling may have dropped some nodes before the last layer.
    left = np.bincount(trace.layers[-1].edge_index[1], minlength=n) > 0
    return left / max(left.sum(), 1)
