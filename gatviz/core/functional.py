"""The steps that have no weights, each with its backward pass: activations, softmax and dropout."""

from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array, Features, stored, with_values
from gatviz.core.edges import Edges
from gatviz.core.parallel import in_row_tiles

SAFE_EXPONENT = 30.0  # exp of ±30 is far inside float32's range


def leaky_relu(u: Array, slope: float) -> Array:
    scaled = u * slope
    return (np.maximum if slope <= 1 else np.minimum)(u, scaled, out=scaled)


def leaky_relu_backward(u: Array, slope: float, d_out: Array) -> Array:
    d_u = (u > 0) * u.dtype.type(1 - slope)
    d_u += slope
    d_u *= d_out
    return d_u


@in_row_tiles
def elu(u: Array) -> None:
    """u where u > 0, and exp(u) − 1 elsewhere. Overwrites u."""
    negative = u.clip(-np.inf, 0)
    np.exp(negative, out=negative)
    negative -= 1
    np.maximum(u, negative, out=u)


@in_row_tiles
def elu_backward(d_out: Array, out: Array) -> None:
    """Overwrites d_out. The slope is exp(u) = out + 1 below zero, and 1 above."""
    slope = out + 1
    d_out *= slope.clip(0, 1, out=slope)


def edge_softmax(edges: Edges, e: Array, temperature: float = 1.0) -> Array:
    """α_ij = softmax_j(e_ij / T), over each node's incoming edges. Overwrites e (heads, edges)."""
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


@dataclass(frozen=True)
class Dropout:
    rate: float = 0.0
    rng: np.random.Generator | None = None

    def mask(self, values: Features) -> Array | None:
        """0 for each value that is dropped and 1 / (1 − rate) for the rest; None drops nothing."""
        if self.rng is None or not self.rate:
            return None
        values = stored(values)
        # Each decision takes 16 random bits, which is four times quicker than drawing a float.
        bits = self.rng.bit_generator.random_raw(values.size // 4 + 1).view(np.uint16)
        kept = bits[: values.size].reshape(values.shape) >= round(self.rate * 2**16)
        return kept * values.dtype.type(1 / (1 - self.rate))

    def split(self, count: int) -> list[Dropout]:
        """Independent dropouts, so that the order in which threads use them does not matter."""
        if self.rng is None or not self.rate or count == 1:
            return [self] * count
        return [Dropout(self.rate, rng) for rng in self.rng.spawn(count)]


NO_DROPOUT = Dropout()


def masked(values: Features, mask: Array | None) -> Features:
    """Apply a mask. The same call takes a gradient back through it."""
    if mask is None:
        return values
    if isinstance(values, np.ndarray):
        return values * mask
    return with_values(values, values.data * mask)
