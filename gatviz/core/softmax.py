"""α_ij = softmax_j(e_ij / T), over each node's incoming edges."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.edges import Edges

SAFE_EXPONENT = 30.0  # exp of ±30 is far inside float32's range


def edge_softmax(edges: Edges, e: Array, temperature: float = 1.0) -> Array:
    """Turns the scores (heads, edges), in place, into weights that sum to 1 in each row."""
    largest = max(float(e.max()), -float(e.min()))
    if largest == 0:  # a plain mean
        e[:] = edges.at_target(1 / edges.degree[None].astype(e.dtype))
        return e
    if largest < SAFE_EXPONENT * temperature > 1e-6:
        if temperature != 1:
            e *= 1 / float(temperature)
    else:
        # Shifting a row leaves its softmax alone, and keeps exp from overflowing.
        limits = np.finfo(e.dtype)
        sharpness = min(max(1 / float(temperature), float(limits.tiny)), float(limits.max))
        with np.errstate(over="ignore"):  # -inf is the right limit: its weight is 0
            e -= edges.at_target(edges.row_max(e))
            e *= sharpness
    weight = np.exp(e, out=e)
    weight /= edges.at_target(edges.row_sum(weight))
    return weight


def edge_softmax_backward(edges: Edges, alpha: Array, d_alpha: Array) -> Array:
    """∂L/∂e_ij = α_ij (∂L/∂α_ij − Σ_k α_ik ∂L/∂α_ik), at T = 1."""
    d_e = d_alpha - edges.at_target(edges.row_sum(alpha * d_alpha))
    d_e *= alpha
    return d_e
