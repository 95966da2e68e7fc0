"""Forces between all pairs of points in linear time, by convolution on a grid."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from gatviz.core.arrays import Array


class Mesh:
    """A grid over the square in which |x| and |y| are at most `reach`.

    The grid's lines are about `pitch` apart, or further if a side would exceed `max_cells`.
    force(gap) is the push on a point that lies at the offset `gap` from another point.
    """

    def __init__(
        self, reach: float, pitch: float, force: Callable[[Array], Array], max_cells: int = 192
    ) -> None:
        self.reach, self.cells = reach, fft.next_fast_len(min(int(2 * reach / pitch), max_cells))
        self.pitch = 2 * reach / (self.cells - 2)
        # Twice the width, so that the convolution does not wrap around.
        offsets = fft.fftfreq(2 * self.cells, 1 / (2 * self.cells)) * self.pitch
        self._spectrum = fft.fft2(force(offsets[:, None] + 1j * offsets).astype(np.complex64))

    def field(self, z: Array, charge: Callable[[Array], Array] = lambda density: density) -> Array:
        """The total push on each point. `charge` gives a place's repulsion from its density."""
        corners, shares = self._corners(z)
        counts = np.bincount(corners.ravel(), shares.ravel(), self.cells**2)
        charges = charge(counts.reshape(self.cells, -1) / self.pitch**2) * self.pitch**2
        spectrum = fft.fft2(charges.astype(np.float32), self._spectrum.shape) * self._spectrum
        pushes = fft.ifft2(spectrum, overwrite_x=True)[: self.cells, : self.cells]
        return (pushes.ravel()[corners] * shares).sum(axis=0)

    def _corners(self, z: Array) -> tuple[Array, Array]:
        """The four grid points around each point, and its bilinear share in each."""
        place = (np.stack([z.real, z.imag]).clip(-self.reach, self.reach) + self.reach) / self.pitch
        whole = np.floor(place)
        (x, y), (i, j) = place - whole, whole.astype(np.intp)
        corners = i * self.cells + j + np.array([[0], [1], [self.cells], [self.cells + 1]])
        return corners, np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
