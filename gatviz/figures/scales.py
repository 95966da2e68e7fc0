"""From a number to a colour and a width, as Matplotlib's colormaps and norms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize, to_hex

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.figures import colours, marks
from gatviz.figures.selection import Selection

OURS = "gatviz"  # the name of a colormap that the user did not choose


@dataclass(frozen=True)
class Scale:
    cmap: Colormap
    norm: Normalize
    label: str
    sets_width: bool = False  # its bar is then a wedge

    @property
    def is_log(self) -> bool:
        return isinstance(self.norm, LogNorm)

    def matches(self, other: Scale) -> bool:
        """Whether one colour bar would serve for both."""
        ends = [(scale.norm.vmin, scale.norm.vmax) for scale in (self, other)]
        return self.label == other.label and self.cmap == other.cmap and ends[0] == ends[1]

    def paint(self, values: Array) -> dict[str, Any]:
        """The arguments that colour a collection by these values."""
        return {"array": self._drawable(values), "cmap": self.cmap, "norm": self.norm}

    def strength(self, values: Array) -> Array:
        """Each value's place on the scale, from 0 to 1."""
        return np.clip(np.ma.filled(self.norm(self._drawable(values)), 0), 0, 1)

    def width(self, values: Array) -> Array:
        """In node radii."""
        return marks.edge_width(self.strength(values), "relative" if self.is_log else "alpha")

    def under_ink(self, theme: str) -> Scale:
        """For marks under a molecule's bonds. A colormap that the user chose stays as it is."""
        if self.cmap.name != OURS:
            return self
        palette = [to_hex(self.cmap(k)) for k in range(self.cmap.N)]
        pale = ListedColormap(colours.under_ink(palette, theme))
        return replace(self, cmap=pale.with_extremes(bad=colours.UNKNOWN))

    def _drawable(self, values: Array) -> Array:
        """A log scale would leave out a weight of 0, as if there were no edge."""
        return np.maximum(values, 1e-30) if self.is_log else values


def attention_scale(shown: Selection, theme: str, for_grid: bool) -> Scale:
    if shown.scale == "relative":
        label = marks.WORDS["relative" if shown.readout_alpha is None else "readout_relative"]
        palette = colours.relative_palette(theme)
        return chosen_scale(shown, palette, colours.RELATIVE_RANGE, label, LogNorm)
    label = marks.WORDS["alpha" if shown.readout_alpha is None else "readout"]
    return chosen_scale(shown, colours.alpha_palette(theme), (0, shown.top(for_grid)), label)


def chosen_scale(
    shown: Selection,
    palette: Sequence[str],
    ends: tuple[float, float],
    label: str,
    norm: type[Normalize] = Normalize,
) -> Scale:
    """These defaults, or the user's cmap, vmin and vmax."""
    low = ends[0] if shown.vmin is None else shown.vmin
    high = ends[1] if shown.vmax is None else shown.vmax
    if norm is LogNorm and (shown.vmin is None) != (shown.vmax is None) and min(low, high) > 0:
        low, high = (1 / high, high) if shown.vmin is None else (low, 1 / low)
    if not low < high:
        raise InputError(f"vmin must be below vmax, but they are {low:g} and {high:g}")
    if norm is LogNorm and low <= 0:
        raise InputError("The relative scale is logarithmic, so vmin must be above 0")
    if shown.cmap is None:
        return Scale(ListedColormap(list(palette), OURS), norm(low, high), label)
    if not isinstance(shown.cmap, Colormap) and shown.cmap not in list(mpl.colormaps):
        raise InputError(f"cmap must be a Matplotlib colormap or its name, not {shown.cmap!r}")
    return Scale(mpl.colormaps.get_cmap(shown.cmap), norm(low, high), label)


def node_scale(quantity: str, theme: str, low: float, high: float) -> Scale:
    cmap = ListedColormap(colours.node_palette(quantity, theme), OURS)
    return Scale(
        cmap.with_extremes(bad=colours.UNKNOWN),
        Normalize(low, high if high > low else low + 1),
        marks.WORDS[quantity],
    )
