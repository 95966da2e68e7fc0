"""The numbers and words that Python and the scripts both need. A page gets them from here."""

from typing import Any

import numpy as np

from gatviz.figures import marks
from gatviz.figures.colours import RELATIVE_RANGE, UNKNOWN
from gatviz.state.settings import MEAN, SLIDERS

MOST_NODES = 4_000  # where more are in sight, the graph is a density image
MARKED_NODES = 100  # a graph this small marks the labels that training used
BITS_DECIMALS, TOP_DECIMALS = 2, 6  # of an entropy, and of the top of a fitted scale
NOTHING = -99_999  # in a column of whole numbers: not known
FONT = "Inter, system-ui, Helvetica, Arial, sans-serif"
EDGE_LEVELS = 65  # how many widths an edge can have
_OF_MARKS = ["RING", "RING_WIDTH", "DISC", "CROSS", "HALO", "NAMED_NODES", "NAMED_LINKS"]
_OF_MARKS += ["CALM", "TIP_FROM", "BEYOND_BEND", "BEYOND_DASHES", "BEYOND_PER_NODE", "MOST_BEYOND"]
_OF_MARKS += ["FIRST_HOP", "SECOND_HOP", "SECOND_HOP_EACH", "SHAPES", "WORDS"]


def for_scripts() -> dict[str, Any]:
    """The page fills scripts/shared.js with these."""
    levels = np.linspace(0, 1, EDGE_LEVELS)
    return {
        "MEAN": MEAN,
        "SLIDERS": SLIDERS,
        "MOST_NODES": MOST_NODES,
        "MARKED_NODES": MARKED_NODES,
        "BITS_DECIMALS": BITS_DECIMALS,
        "TOP_DECIMALS": TOP_DECIMALS,
        "NOTHING": NOTHING,
        "FONT": FONT,
        "UNKNOWN": UNKNOWN,
        "RELATIVE_RANGE": RELATIVE_RANGE,
        "EDGE_WIDTHS": {
            scale: marks.edge_width(levels, scale).round(3).tolist()
            for scale in ("alpha", "relative")
        },
        "EDGE_OPACITIES": marks.edge_opacity(levels).round(3).tolist(),
    } | {name: getattr(marks, name) for name in _OF_MARKS}
