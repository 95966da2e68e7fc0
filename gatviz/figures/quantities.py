"""The numbers that colours stand for, for the page and for figures alike."""

import math

import numpy as np

from gatviz.analysis.measures import NODE_MEASURES
from gatviz.core.arrays import Array

SCALES = ("alpha", "relative")
ROUND_NUMBERS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


def node_top(colour: str, values: Array) -> float:
    """The top of the scale on which `colour` shows these values."""
    return (colour in NODE_MEASURES and NODE_MEASURES[colour].top) or fitted_top(values)


def fitted_top(values: Array) -> float:
    """The top of a scale that fits these values."""
    return round_up(float(np.nanmax(values, initial=0)))


def round_up(value: float) -> float:
    """The next round number, or 1 for a value that is not above 0."""
    if value <= 0:
        return 1.0
    unit = 10 ** math.floor(math.log10(value))
    return float(f"{next(k * unit for k in ROUND_NUMBERS if k * unit >= value * 0.9999):.2g}")


def value_range(truth: Array, predicted: Array) -> tuple[float, float]:
    """The ends of the one scale that a regression's truths and predictions share."""
    both = np.append(truth, predicted)
    finite = both[np.isfinite(both)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
