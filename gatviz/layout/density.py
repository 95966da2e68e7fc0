"""A graph with too many nodes to draw, as a small image of where each class lies."""

from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import UNLABELLED
from gatviz.layout.pooling import Box

NODES_PER_PIXEL = 6  # with fewer, chance decides a pixel's count and the image is speckled
SIDES = (24, 128)  # the least and the most pixels along a side


class Density(NamedTuple):
    """Both are (side, side). Row 0 is the low end of y, and column 0 the left."""

    label: Array  # the commonest class, or UNLABELLED where no node has one
    nodes: Array  # how many


def density(positions: Array, labels: Array, box: Box, side: int | None = None) -> Density:
    """Count the nodes inside `box`. By default, the more there are, the finer the image."""
    low, high = np.array(box[::2]), np.array(box[1::2])
    inside = ((positions >= low) & (positions <= high)).all(axis=1)
    side = side or int(np.clip(np.sqrt(inside.sum() / NODES_PER_PIXEL), *SIDES))
    span = np.where(high > low, high - low, 1)
    share = (positions[inside] - low) / span
    column, row = np.minimum(share * side, side - 1).astype(np.int64).T
    pixel, labels = row * side + column, labels[inside]

    classes, known = int(labels.max(initial=0)) + 1, labels != UNLABELLED
    pairs, votes = np.unique((pixel * classes + labels)[known], return_counts=True)
    voted_in, voted_for = np.divmod(pairs, classes)
    ranked = np.lexsort((-votes, voted_in))
    winners = ranked[np.diff(voted_in[ranked], prepend=-1) > 0]
    label = np.full(side**2, UNLABELLED, np.int16)
    label[voted_in[winners]] = voted_for[winners]
    count = np.bincount(pixel, minlength=side**2)
    return Density(label.reshape(side, side), count.reshape(side, side))
