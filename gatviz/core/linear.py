"""z = W h for every node, and its backward pass. Large products are shared among the cores."""

import numpy as np

from gatviz.core.arrays import Array, Features, slices
from gatviz.core.noise import Noisy
from gatviz.core.parallel import each, is_large

PARTS = 8  # fixed, so that sums are rounded alike whatever the number of cores


def linear(h: Features, W: Array) -> Array:
    """(nodes, features in) and (features in, …) → (nodes, …)."""
    if isinstance(h, Noisy):
        return h.mapped(linear, W)
    nodes, matrix = h.shape[0], W.reshape(len(W), -1)
    size = _size(h, nodes * matrix.shape[1])
    if not is_large(size):
        return (h @ matrix).reshape(nodes, *W.shape[1:])
    z = np.empty((nodes, matrix.shape[1]), np.promote_types(h.dtype, W.dtype))
    each(lambda rows: _multiply(h[rows], matrix, z[rows]), _parts(nodes), size)
    return z.reshape(nodes, *W.shape[1:])


def linear_backward(
    h: Features, W: Array, d_z: Array, needs_d_h: bool
) -> tuple[Array | None, Array]:
    """∂L/∂h, if it is needed, and ∂L/∂W."""
    d_z, size = d_z.reshape(len(d_z), -1), _size(h, d_z.size)
    if is_large(size):
        first, *rest = each(lambda rows: h[rows].T @ d_z[rows], _parts(len(d_z)), size)
        d_W = sum(rest, first)
    else:
        d_W = h.T @ d_z
    d_h = linear(d_z, W.reshape(len(W), -1).T) if needs_d_h else None
    return d_h, d_W.reshape(W.shape)


def _size(h: Features, outputs: int) -> int:
    """Cutting a sparse matrix into parts is slow, so only its own values can make that pay."""
    return h.size + outputs if isinstance(h, np.ndarray) else h.nnz


def _parts(nodes: int) -> list[slice]:
    return slices(nodes, -(-nodes // PARTS))


def _multiply(h: Features, matrix: Array, out: Array) -> None:
    if isinstance(h, np.ndarray):
        np.matmul(h, matrix, out=out)
    else:
        out[:] = h @ matrix
