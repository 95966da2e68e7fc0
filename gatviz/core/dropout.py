"""Dropout, with its backward pass."""

from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array, Features, stored, with_values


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

    def split(self, count: int) -> list["Dropout"]:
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
