"""Feature noise: one fixed draw, rescaled, so that the picture changes smoothly with σ."""

import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gatviz.core.arrays import Array, Features, dense, slices

MAX_NOISY_VALUES = 50_000_000  # noise fills in every zero of a sparse matrix
KEPT_BYTES = 64_000_000  # of projections, for all visitors together

Linear = Callable[[Features, Array], Array]


def noise_like(x: Features) -> Array:
    """A Gaussian draw in which each column has the spread of that column of x."""
    draw = np.random.default_rng(0).standard_normal(x.shape, dtype=np.float32)
    for columns in slices(x.shape[1], 1_000_000 // x.shape[0]):  # all at once takes 4× the memory
        draw[:, columns] *= dense(x[:, columns]).std(axis=0, dtype=float)
    return draw


def with_noise(x: Features, draw: Array, amount: float) -> Array:
    noisy = np.multiply(draw, amount, dtype=x.dtype)
    if isinstance(x, np.ndarray):
        noisy += x
    else:
        noisy[x.tocoo().coords] += x.data
    return noisy


@dataclass(frozen=True, eq=False)
class Noisy:
    """x + amount · draw, without the memory of that sum. A Network takes it as its features.

    A layer's first step is linear, so W (x + σ draw) = W x + σ W draw. Those two products are
    kept, and serve every σ and every visitor. Neither x nor draw may change afterwards.
    """

    x: Features
    draw: Array
    amount: float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.draw.shape

    def __getitem__(self, rows: Any) -> Array:
        """The sum, for an array or a slice of rows."""
        return with_noise(self.x[rows], self.draw[rows], self.amount)

    def dense(self) -> Array:
        """The whole sum, for a model that needs an array."""
        return with_noise(self.x, self.draw, self.amount)

    def mapped(self, linear: Linear, W: Array) -> Array:
        """linear(self.dense(), W)."""
        width = W.size // len(W)
        if width >= len(W) or 8 * len(self.draw) * width > KEPT_BYTES:
            return linear(self.dense(), W)  # the products are too large to be worth keeping
        products = _products(self, linear, W)
        return with_noise(products.of_x, products.of_draw, self.amount)


class _Products(NamedTuple):
    x: weakref.ref
    draw: weakref.ref
    W: Array
    of_x: Array
    of_draw: Array


_kept: list[_Products] = []  # the most recently used comes last
_lock = threading.Lock()


def _products(noisy: Noisy, linear: Linear, W: Array) -> _Products:
    x, draw = noisy.x, noisy.draw
    with _lock:
        for k, kept in enumerate(_kept):
            if kept.x() is x and kept.draw() is draw and np.array_equal(kept.W, W):
                _kept.append(_kept.pop(k))
                return kept
    made = _Products(weakref.ref(x), weakref.ref(draw), W.copy(), linear(x, W), linear(draw, W))
    with _lock:
        _kept[:] = [kept for kept in _kept if kept.draw() is not None] + [made]
        while sum(k.W.nbytes + k.of_x.nbytes + k.of_draw.nbytes for k in _kept) > KEPT_BYTES:
            del _kept[0]
    return made
