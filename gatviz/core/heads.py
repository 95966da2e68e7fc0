"""Running a layer's heads a few at a time, so that they fit the cache and share the cores.

There is no maths here. Products with W want each node's heads together, (nodes, heads, f), and
attention is quicker with each head's nodes together, (heads, nodes, f).
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import numpy as np

from gatviz.core.arrays import Array, slices
from gatviz.core.edges import Edges
from gatviz.core.functional import NO_DROPOUT, Dropout
from gatviz.core.parallel import across_cores, cache_sized, each, is_large, one_blas_thread
from gatviz.core.scorers import Backward

HALVES_FROM = 80_000  # weights
TRAINING_WORK = 3  # with dropout and a backward pass, a weight costs this many times as much

Attention = Callable[[Array, Array, Dropout], tuple[Array, Array, Backward]]


def cores_for(heads: int, edges: Sequence[Edges]) -> AbstractContextManager[None]:
    """Keeps BLAS to one thread during a pass that is large enough to use threads of ours."""
    is_shared = any(heads * len(layer) >= HALVES_FROM for layer in edges)
    return one_blas_thread() if is_shared else nullcontext()


def in_halves(
    forward: Callable[[slice], tuple[Array, Array]], heads: int, edges: Edges
) -> tuple[Array, Array]:
    """`forward` for all of a layer's heads. It gives (nodes, heads · f) and α (heads, edges).

    On a graph of Cora's size no single step is worth a thread, but half of a whole layer is.
    """
    size = heads * len(edges)
    if heads == 1 or size < HALVES_FROM or is_large(size):
        return forward(slice(None))
    halves = slice(heads // 2), slice(heads // 2, heads)
    outs, alphas = zip(*across_cores(forward, halves), strict=True)
    return np.hstack(outs), np.vstack(alphas)


def head_by_head(
    attention: Attention, edges: Edges, z: Array, a: Array, dropout: Dropout | None
) -> tuple[Array, Array, Backward]:
    """The same as `attention(z, a, dropout)`, worked out in groups of heads.

    With no dropout this is not training, so nothing is kept for a backward pass.
    """
    _, heads, _, f = z.shape
    groups, size = cache_sized(heads, len(edges)), heads * len(edges)
    if dropout:
        size *= TRAINING_WORK
    if len(groups) == 1 and not is_large(size):
        return attention(z, a, dropout or NO_DROPOUT)
    if is_large(size):  # an even number of equal groups keeps two cores equally busy
        groups = slices(heads, -(-heads // (len(groups) + len(groups) % 2)))
    dropouts = (dropout or NO_DROPOUT).split(len(groups))
    mixed = np.empty((heads, edges.n_targets, f), z.dtype)
    alpha = np.empty((heads, len(edges)), z.dtype)
    backwards: dict[int, Backward] = {}

    def forward_group(k: int) -> None:
        group = groups[k]
        mixed[group], alpha[group], backward = attention(z[:, group], a[group], dropouts[k])
        if dropout:
            backwards[k] = backward

    def backward(d_mixed: Array) -> tuple[Array, Array]:
        d_z, d_a = np.empty_like(z), np.empty_like(a)

        def backward_group(k: int) -> None:
            d_z[:, groups[k]], d_a[groups[k]] = backwards[k](d_mixed[groups[k]])

        each(backward_group, range(len(groups)), size)
        return d_z, d_a

    each(forward_group, range(len(groups)), size)
    return mixed, alpha, backward


def heads_first(array: Array) -> Array:
    """(nodes, …, f) → (…, nodes, f), in contiguous memory."""
    nodes, *middle, f = array.shape
    return _swapped(array.reshape(nodes, -1, f), node_axis=0).reshape(*middle, nodes, f)


def nodes_first(array: Array) -> Array:
    """(…, nodes, f) → (nodes, …, f), in contiguous memory."""
    *middle, nodes, f = array.shape
    return _swapped(array.reshape(-1, nodes, f), node_axis=1).reshape(nodes, *middle, f)


def _swapped(array: Array, node_axis: int) -> Array:
    """(a, b, f) → (b, a, f). With one head the values are in that order already."""
    array = np.ascontiguousarray(array)
    if array.shape[1 - node_axis] == 1:
        return array
    # NumPy copies twice as fast when each vector of f values is one opaque item.
    items = array.view(_opaque(array.shape[2] * array.itemsize))[..., 0]
    if not is_large(array.size):
        return items.T.copy().view(array.dtype)
    swapped = np.empty(items.shape[::-1], items.dtype)
    source, to = (items, swapped.T) if node_axis == 0 else (items.T, swapped)
    tiles = cache_sized(len(source), 4 * array.size // len(source))
    each(lambda nodes: np.copyto(to[nodes], source[nodes]), tiles, array.size)
    return swapped.view(array.dtype)


@cache
def _opaque(size: int) -> np.dtype:
    return np.dtype(f"V{size}")
