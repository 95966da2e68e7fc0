"""ELU, the nonlinearity between layers: u where u > 0, and exp(u) − 1 elsewhere."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.parallel import in_row_tiles


@in_row_tiles
def elu(u: Array) -> None:
    """Overwrites u."""
    negative = u.clip(-np.inf, 0)
    np.exp(negative, out=negative)
    negative -= 1
    np.maximum(u, negative, out=u)


@in_row_tiles
def elu_backward(d_out: Array, out: Array) -> None:
    """Overwrites d_out. The slope is exp(u) = out + 1 below zero, and 1 above."""
    slope = out + 1
    d_out *= slope.clip(0, 1, out=slope)
