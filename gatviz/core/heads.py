"""Running a layer's heads a few at a time, so that they fit the cache and share the cores.

There is no maths here. A layer keeps each node's heads together, (nodes, heads, f), which suits
the product with W. Attention is quicker with each head's nodes together, (heads, nodes, f).
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.dropout import NO_DROPOUT, Dropout
from gatviz.core.edges import Edges
from gatviz.core.parallel import cache_sized, each
from gatviz.core.scorers import Backward

Attention = Callable[[Array, Array, Dropout], tuple[Array, Array, Backward]]


def head_by_head(
    attention: Attention, edges: Edges, z: Array, a: Array, dropout: Dropout | None
) -> tuple[Array, Array, Backward]:
    """Call `attention(z, a, dropout)` for groups of heads, and join the results.

    Takes z as (nodes, projections, heads, f), and gives the output as (targets, heads, f).
    With no dropout this is not training, so nothing is kept for a backward pass.
    """
    shape, dtype = z.shape, z.dtype
    heads, f = shape[2:]
    groups, size = cache_sized(heads, len(edges)), heads * len(edges)
    dropouts = (dropout or NO_DROPOUT).split(len(groups))
    out = np.empty((edges.n_targets, heads, f), dtype)
    alpha = np.empty((heads, len(edges)), dtype)
    backwards: dict[int, Backward] = {}

    def forward_group(k: int) -> None:
        group = groups[k]
        mixed, alpha[group], backward = attention(
            heads_first(z[:, :, group]), a[group], dropouts[k]
        )
        _write_nodes_first(mixed, out[:, group])
        if dropout:
            backwards[k] = backward

    def backward(d_out: Array) -> tuple[Array, Array]:
        d_z, d_a = np.empty(shape, dtype), np.empty_like(a)

        def backward_group(k: int) -> None:
            group = groups[k]
            d_group, d_a[group] = backwards[k](heads_first(d_out[:, group]))
            _write_nodes_first(d_group, d_z[:, :, group])

        each(backward_group, range(len(groups)), size)
        return d_z, d_a

    each(forward_group, range(len(groups)), size)
    return out, alpha, backward


def heads_first(array: Array) -> Array:
    """(nodes, …, f) → (…, nodes, f), in contiguous memory."""
    items = _vectors(array)
    moved = items.transpose(*range(1, items.ndim), 0).copy()
    return moved[..., None].view(array.dtype)


def _write_nodes_first(array: Array, to: Array) -> None:
    """Copy (…, nodes, f) into (nodes, …, f)."""
    items = _vectors(np.ascontiguousarray(array, to.dtype))
    _vectors(to)[...] = items.transpose(-1, *range(items.ndim - 1))


def _vectors(array: Array) -> Array:
    """Each vector along the last axis as one opaque item, which NumPy copies twice as fast."""
    return array.view(_opaque(array.shape[-1] * array.itemsize))[..., 0]


@cache
def _opaque(size: int) -> np.dtype:
    return np.dtype(f"V{size}")
