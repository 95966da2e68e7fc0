"""Points in the plane, each stored as the complex number x + iy.

A row of points is one connected component.
"""

import numpy as np

from gatviz.core.arrays import Array


def coordinates(z: Array) -> Array:
    """x and y along a new last axis. It is a view, so writing to it moves the points."""
    return z[..., None].view(z.real.dtype)


def squared_length(z: Array) -> Array:
    return z.real**2 + z.imag**2


def jitter(count: int) -> Array:
    """Random offsets of about unit length, the same on every call, to separate equal points."""
    x, y = np.random.default_rng(0).standard_normal((2, count), np.float32)
    return x + 1j * y


def upright(z: Array) -> Array:
    """Rotate each centred row so that it fills a square: its far points go to the corners."""
    tips = np.angle((z**4).sum(axis=1, keepdims=True)) / 4  # in z⁴, the four corners coincide
    return z * np.exp(1j * (np.pi / 4 - tips))


def fitted(z: Array, side: float, max_stretch: float = 1.25) -> Array:
    """Centre each row on 0, and scale it to fill a square of this side."""
    x, y = (v - (v.min(-1, keepdims=True) + v.max(-1, keepdims=True)) / 2 for v in (z.real, z.imag))
    width, height = (2 * v.max(-1, keepdims=True) + 1e-9 for v in (x, y))
    narrowest = np.maximum(width, height) / max_stretch
    return side * (x / np.maximum(width, narrowest) + 1j * y / np.maximum(height, narrowest))
