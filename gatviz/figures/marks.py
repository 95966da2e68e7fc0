"""What each mark looks like and what it means, for the page and for figures alike."""

import numpy as np

from gatviz.analysis.measures import NODE_MEASURES
from gatviz.core.arrays import Array

# A shape for each type of node. They repeat when there are more types.
SHAPES = ("circle", "square", "triangle", "diamond", "hex", "inverted_triangle", "star", "plus")
MARKERS = ("o", "s", "^", "d", "H", "v", "*", "P")  # Matplotlib's names for the same shapes

# The diameters of a node's marks, and the width of its ring, in node radii.
RING, RING_WIDTH, DISC, CROSS, HALO = 1.5, 0.26, 1.0, 1.15, 2.3

# An edge's width in node radii, and its opacity on screen, run from the first number to the second
# as its strength runs from 0 to 1. Strength is the place of its weight on the colour scale.
EDGE_WIDTH = (0.03, 0.75)
EDGE_OPACITY = (0.5, 1.0)
CALM = 0.75  # scales the widths down when every edge is drawn
TIP_FROM = 1.25  # a half that is this much wider than the other one ends in a point
RELATIVE_WIDTH_POWER = 2.5  # so that a plain mean, halfway up the log scale, is a thin line

# Attention between nodes that no edge joins is a dotted arc, and only the strongest is drawn.
BEYOND_DASHES = (1, 2)
BEYOND_BEND = 0.18  # how far the arc's control point lies from the straight line, over its length
BEYOND_PER_NODE, MOST_BEYOND = 1, 40

# A neighbourhood's inner ring, its outer ring, and each neighbour's share of the outer one.
FIRST_HOP, SECOND_HOP, SECOND_HOP_EACH = 24, 72, 8

NAMED_NODES = 16  # a graph this small shows every name
NAMED_LINKS = 24  # a focused node names this many neighbours

WORDS = {
    "ring": "ring: true label",
    "disc": "disc: prediction",
    "wrong": "wrong",
    "unreliable": "unreliable features",
    "unlabelled": "no label",
    "halves": "what the far end takes from a node",
    "key_halves": "a node's half of an edge: what the far end takes from it",
    "bands": "an atom's half of a bond: what the far end takes from it",
    "row": "what the focused node takes from each neighbour",
    "column": "what each neighbour takes from the focused node",
    "loop": "α on itself",
    "beyond": "α with no edge",
    "no_edge": "no edge",
    "rows": "i: the node that attends",
    "columns": "j: the node attended to",
    "alpha": "attention α",
    "relative": "α × degree (1 is a plain mean)",
    "alpha_pooled": "largest in each block",
    "relative_pooled": "furthest from 1 in each block",
    "density": "commonest class; darker where nodes are denser",
    "error": "error",
    **{name: measure.words for name, measure in NODE_MEASURES.items()},
    "value": "predicted value",
    "readout": "readout attention",
    "readout_relative": "readout α × nodes (1 is a plain mean)",
    "flow": "width: attention flow",
    "supports": "supports the prediction",
    "opposes": "opposes it",
    "unmeasured": "effect not measured",
}


def edge_width(strength: Array, scale: str = "alpha") -> Array:
    """In node radii."""
    power = RELATIVE_WIDTH_POWER if scale == "relative" else 1
    return np.interp(np.clip(strength, 0, 1) ** power, (0, 1), EDGE_WIDTH)


def edge_opacity(strength: Array) -> Array:
    return np.interp(strength, (0, 1), EDGE_OPACITY)
