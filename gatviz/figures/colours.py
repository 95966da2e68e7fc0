"""Class colours, and the scale for α."""

import colorsys

import numpy as np

# Okabe and Ito's colour-blind-safe set, with the yellow darkened to show on white.
SAFE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800")
UNKNOWN = "#9aa0a8"
# The first stop is tinted, so that α near 0 differs from the bare page where there is no edge.
RAMPS = {
    "light": ("#dde3f3", "#a3abd9", "#8766b8", "#722a86", "#2d0838"),
    "dark": ("#323a55", "#5c569f", "#a06fc8", "#e5a6dc", "#fff1f6"),
}
STEPS = 512


def class_colours(count: int) -> list[str]:
    """Past the safe set, hues step by the golden angle and lightness alternates."""
    extra = (
        colorsys.hls_to_rgb(0.75 + k * 0.382, (0.36, 0.62, 0.48)[k % 3], 0.55)
        for k in range(count - len(SAFE))
    )
    return [*SAFE[:count], *(_hex(np.multiply(rgb, 255)) for rgb in extra)]


def alpha_palette(theme: str) -> list[str]:
    """Colours for evenly spaced α. They change fastest near 0, where most weights are."""
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in RAMPS[theme]])
    along = np.linspace(0, 1, STEPS) ** 0.65 * (len(stops) - 1)
    channels = [np.interp(along, range(len(stops)), channel) for channel in stops.T]
    return [_hex(rgb) for rgb in np.transpose(channels)]


def _hex(rgb: np.ndarray) -> str:
    return "#" + bytes(rgb.round().astype(np.uint8)).hex()
