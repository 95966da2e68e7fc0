"""Every colour that carries meaning, for the page and for figures alike."""

import colorsys
from collections.abc import Sequence

import numpy as np

from gatviz.core.arrays import Array
from gatviz.layout.density import Density

# Okabe and Ito's colour-blind-safe set, with the yellow darkened to show on white.
SAFE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800")
UNKNOWN = "#9aa0a8"
# The first stop is tinted, so that α near 0 differs from the bare page where there is no edge.
RAMPS = {
    "light": ("#dde3f3", "#a3abd9", "#8766b8", "#722a86", "#2d0838"),
    "dark": ("#323a55", "#5c569f", "#a06fc8", "#e5a6dc", "#fff1f6"),
}
STEPS = 512

# α × degree. The hue turns at grey, which is a plain mean. The lightness runs one way from end
# to end, so that less and more stay apart in greyscale.
RELATIVE_RAMPS = {
    "light": ("#ffd08a", "#e6b072", "#a9a9b0", "#7d55b3", "#33084f"),
    "dark": ("#6e3f08", "#95672f", "#858896", "#bf9af0", "#f8e6ff"),
}
RELATIVE_RANGE = (1 / 4, 4.0)  # the ends of that log scale

NODE_RAMPS = {
    "error": {
        "light": ("#dfe1e5", "#f2a47c", "#d1361c", "#7a1208"),
        "dark": ("#474c58", "#a8492c", "#f0784f", "#ffd2b8"),
    },
    "entropy": {
        "light": ("#06343f", "#0f7b83", "#6cc0ae", "#dcefd9"),
        "dark": ("#e2f7dc", "#6cc0ae", "#177f88", "#234450"),
    },
    "received": {
        "light": ("#f8ecc0", "#f0b13c", "#b85c12", "#4d2005"),
        "dark": ("#4a3d2b", "#a8621a", "#f0b13c", "#fff3c9"),
    },
    "value": {
        "light": ("#f1eda6", "#6cc4a4", "#2479b5", "#14235e"),
        "dark": ("#2b3f86", "#2f86c2", "#6cc4a4", "#f6f2b0"),
    },
}
# An edge with a positive effect supports the prediction, and one with a negative effect opposes it.
EFFECT = {
    "light": {"supports": "#1f4e9c", "opposes": "#e0532f"},
    "dark": {"supports": "#8fbaff", "opposes": "#f0683f"},
}
INK = {"light": "#1c1f26", "dark": "#e8eaf0"}  # text, bonds, and the cross on a wrong prediction
MUTED = {"light": "#666c78", "dark": "#a0a6b3"}  # keys, and the halo of an unreliable node
FAINT = {"light": "#c9ccd4", "dark": "#4a5060"}  # edges that show no weight

# The hues that chemists know, dark enough to read as letters on white.
ELEMENTS = {
    "H": "#6b7280",
    "B": "#b5655a",
    "C": "#3a3f4a",
    "N": "#2547d0",
    "O": "#d92211",
    "F": "#3f9b2f",
    "Si": "#96763c",
    "P": "#d96d00",
    "S": "#a88a00",
    "Cl": "#12922b",
    "Br": "#99281f",
    "I": "#8a1a9b",
}
OTHER_ELEMENT = "#b0508f"


def class_colours(count: int) -> list[str]:
    """Past the safe set, hues step by the golden angle and lightness alternates."""
    extra = (
        colorsys.hls_to_rgb(0.75 + k * 0.382, (0.36, 0.62, 0.48)[k % 3], 0.55)
        for k in range(count - len(SAFE))
    )
    return [*SAFE[:count], *(_hex(np.multiply(rgb, 255)) for rgb in extra)]


def alpha_palette(theme: str) -> list[str]:
    """Colours for evenly spaced α. They change fastest near 0, where most weights are."""
    return _blend(RAMPS[theme], np.linspace(0, 1, STEPS) ** 0.65)


def relative_palette(theme: str) -> list[str]:
    """Colours for evenly spaced log(α × degree) across RELATIVE_RANGE. The middle one is 1."""
    return _blend(RELATIVE_RAMPS[theme], np.linspace(0, 1, 129))


def node_palette(quantity: str, theme: str) -> list[str]:
    """Colours from low to high for one of NODE_RAMPS."""
    return _blend(NODE_RAMPS[quantity][theme], np.linspace(0, 1, 64))


def effect_palette(theme: str) -> list[str]:
    """From opposing to supporting. Most effects are small, so the hue comes in early."""
    signed = np.linspace(-1, 1, 129)
    stops = (EFFECT[theme]["opposes"], FAINT[theme], EFFECT[theme]["supports"])
    return _blend(stops, (1 + np.sign(signed) * abs(signed) ** 0.7) / 2)


def under_ink(palette: Sequence[str], theme: str) -> list[str]:
    """The palette, kept close enough to the paper for a molecule's bonds to show on it."""
    if theme == "dark":
        return [_hex(0.6 * rgb + 8) for rgb in _channels(palette)]
    shades = (colorsys.rgb_to_hsv(*rgb / 255) for rgb in _channels(palette))
    pale = (colorsys.hsv_to_rgb(h, 0.72 * s, 0.58 + 0.42 * v) for h, s, v in shades)
    return [_hex(np.multiply(rgb, 255)) for rgb in pale]


def element_colour(symbol: str, theme: str = "light") -> str:
    colour = ELEMENTS.get(symbol.rstrip("+-−⁺⁻0123456789²³⁴⁵⁶⁷⁸"), OTHER_ELEMENT)
    return colour if theme == "light" else _blend((colour, "#ffffff"), np.array([0.45]))[0]


def density_image(density: Density, colours: Sequence[str]) -> Array:
    """RGBA bytes (rows, columns, 4): the commonest class's colour, fainter where nodes are few."""
    table = _channels([*colours, UNKNOWN])  # so that the label -1 picks UNKNOWN
    counts = density.nodes[density.nodes > 0]
    crowded = np.percentile(counts, 90) if len(counts) else 1
    opacity = np.sqrt(np.minimum(density.nodes / crowded, 1))
    return np.dstack([table[density.label], 255 * opacity]).round().astype(np.uint8)


def _blend(stops: Sequence[str], shares: Array) -> list[str]:
    """The colours at these shares of the way from the first stop to the last."""
    along = shares * (len(stops) - 1)
    channels = [np.interp(along, range(len(stops)), channel) for channel in _channels(stops).T]
    return [_hex(rgb) for rgb in np.transpose(channels)]


def _channels(colours: Sequence[str]) -> Array:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours])


def _hex(rgb: Array) -> str:
    return "#" + bytes(rgb.round().astype(np.uint8)).hex()
