"""The Axes that a figure is drawn on, and the marks whose size follows it."""

import math
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox, IdentityTransform

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.figures import colours, lettering
from gatviz.figures.key import Key, make_room
from gatviz.layout.points import coordinates

COLUMN = 3.5  # inches: the width of a journal's column
DPI = 200
PAD = 3  # points around a figure of our own
TALLEST = 1.3  # its plot's height over its width
FITTED = "gatviz"  # marks an Axes in a figure that we made, and may resize
THINNEST = 0.2  # points; a thinner line vanishes in print
MOST_VECTORS = 12_000  # a collection with more marks is rasterised, to keep files small
FEW_LINES, JOINED_LINES = 1_000, 32


class Sheet(Artist):
    """Sizes its marks just before they are drawn, when the layout has settled the Axes' size.

    Places are complex numbers in data units, and sizes are in node radii.
    """

    zorder = -np.inf

    def __init__(self, ax: Axes | None) -> None:
        super().__init__()
        if not isinstance(ax, Axes | None):
            raise InputError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}")
        self.given = ax
        spec = None if ax is None else ax.get_subplotspec()
        self.in_grid = spec is not None and math.prod(spec.get_gridspec().get_geometry()) > 2
        self._at_bottom = spec is None or spec.is_last_row()
        self._is_last = self._at_bottom and (spec is None or spec.is_last_col())
        self._awaits_key = False  # which the last panel of its grid will add
        paper = mpl.rcParams["figure.facecolor"] if ax is None else ax.figure.get_facecolor()
        self.paper = to_hex(paper) if mpl.colors.to_rgba(paper)[3] else "#ffffff"
        self.theme = "light" if np.mean(to_rgb(self.paper)) > 0.45 else "dark"
        self.ink, self.muted = colours.INK[self.theme], colours.MUTED[self.theme]
        self.faint = colours.FAINT[self.theme]
        self.key = Key(self.ink, self.muted)
        self.radius = 1.0  # of a node, in data units
        self._sized: list[tuple[Collection, Any, Any]] = []
        self._labels: list[tuple[Annotation, float]] = []
        self._letters: list[tuple[Annotation, float]] = []
        self._shared_depth = 0.0  # of a key that a grid shares, in points
        self._taken = [np.zeros(0, complex)]

    def open(self) -> Axes:
        """Call this once the options are checked, so that an error leaves no empty figure."""
        ax = self.given
        if ax is None:
            import matplotlib.pyplot as plt  # only here, so that saving needs no pyplot

            ax = own_axes(plt.figure)
        self.ax = ax
        ax.add_artist(self).set_clip_on(False)
        figure = ax.get_figure(root=True)
        assert figure is not None
        if not any(isinstance(artist, lettering.SvgKeepsText) for artist in figure.artists):
            figure.add_artist(lettering.SvgKeepsText()).set_in_layout(False)
        return ax

    def close(self, legend: bool | None, around: complex = 0) -> Axes:
        """Add the key. A figure of our own then takes the height that its content needs.

        `around` is the width and height, in points, of the labels beside and above the Axes.
        """
        ax, figure = self.ax, self.ax.figure
        if legend is None and self.in_grid:
            self._awaits_key = True
            if self._is_last:
                self._share_key()
            return ax
        fits = ax.get_gid() == FITTED
        width = (self._figure_width if fits else self.size[0]) - around.real
        depth = 0 if legend is False else self.key.hang(ax, width, ax.bbox)
        if fits and isinstance(figure, Figure):
            height = width * min(ax.get_data_ratio(), TALLEST) + around.imag + depth + 2 * PAD
            figure.set_figheight(height / 72)
        make_room(ax, depth, shared=False)
        return ax

    def _share_key(self) -> None:
        """Hang one key under a grid. What differs between its panels goes under each of them."""
        ax, shared = self.ax, Key(self.ink, self.muted)
        artists = (artist for panel in ax.figure.axes for artist in panel.artists)
        sheets = [each for each in artists if isinstance(each, Sheet) and each._awaits_key]
        shared.take_shared([sheet.key for sheet in sheets])
        depths = [sheet.key.hang(sheet.ax, sheet.size[0], sheet.ax.bbox) for sheet in sheets]
        before = set(ax.get_children())
        start = max(depth for sheet, depth in zip(sheets, depths, strict=True) if sheet._at_bottom)
        self._shared_depth = shared.hang(ax, self._figure_width, ax.figure.bbox, start)
        for part in set(ax.get_children()) - before:
            part.set_in_layout(False)  # or a layout engine would push the other Axes aside for it
        make_room(ax, self._shared_depth, shared=True)
        for sheet, depth in zip(sheets, depths, strict=True):
            sheet._awaits_key = False
            make_room(sheet.ax, depth, shared=False)

    @property
    def _figure_width(self) -> float:
        return self.ax.figure.bbox.width * 72 / self.ax.figure.dpi - 2 * PAD

    @property
    def size(self) -> Array:
        """The width and height of the Axes' place in its figure, in points."""
        return np.array(self._place.size) * 72 / self.ax.figure.dpi

    def frame(self, z: Array, radius: float, margin: float, largest: float = 7.5) -> None:
        """Show these places with `margin` radii around them. A radius is at most `largest` pt."""
        xy, ax = coordinates(z), self.ax
        extent = np.ptp(xy, axis=0) + 2 * margin * radius
        self.radius = min(radius, largest * (extent / self.size).max())
        ax.update_datalim([xy.min(axis=0) - margin * radius, xy.max(axis=0) + margin * radius])
        ax.margins(0)
        ax.set_aspect("equal", adjustable="box")
        ax.autoscale_view()
        ax.set_axis_off()

    def add(self, collection: Collection, count: int, size: Any = None, width: Any = 0) -> None:
        collection.set_rasterized(count > MOST_VECTORS)
        self.ax.add_collection(collection, autolim=False)
        self._sized.append((collection, size, width))
        self._resize(self._sized[-1:])

    def dots(self, z: Array, size: Any, marker: str = "o", width: Any = 0, **style: Any) -> None:
        """Markers that are `size` across, with an outline of this `width`."""
        if len(z):
            shape = MarkerStyle(marker)
            path = shape.get_path().transformed(shape.get_transform())
            offsets = coordinates(np.ascontiguousarray(z))
            dots = PathCollection(
                [path], offsets=offsets, offset_transform=self.ax.transData, **style
            )
            dots.set_transform(IdentityTransform())
            self.add(dots, len(z), np.atleast_1d(size), width)

    def lines(self, z: Array, width: Any, **style: Any) -> None:
        """A line through each row of places."""
        if count := len(z):
            if count > FEW_LINES and "array" not in style and np.isscalar(width):
                # Matplotlib is slow for each line, so lines that look alike are joined, with gaps.
                z = np.pad(z, ((0, -count % JOINED_LINES), (0, 1)), constant_values=np.nan)
                z = z.reshape(-1, JOINED_LINES * z.shape[1])
            points: Any = coordinates(np.ascontiguousarray(z))
            self.add(LineCollection(points, **style), count, width=width)

    def reserve(self, z: Array) -> None:
        """Keep labels off these places."""
        self._taken.append(z.ravel())

    def label(self, z: complex, text: str, clearance: float = 0, **style: Any) -> Annotation:
        """Text at a place or, with a `clearance`, on whichever side of it has most room."""
        backing = {"boxstyle": "round,pad=0.1", "fc": self.paper, "ec": "none", "alpha": 0.8}
        style = {"color": self.ink, "size": lettering.SIZE, "bbox": backing, "zorder": 9, **style}
        text, xy = lettering.printable(text, lettering.LONGEST_NAME), (z.real, z.imag)
        style |= {"ha": "center", "va": "center_baseline", **lettering.as_typed(text)}
        label = self.ax.annotate(text, xy, (0, 0), textcoords="offset points", **style)
        if clearance:
            self._labels.append((label, clearance))
        else:
            self.reserve(z + self.radius * np.linspace(-0.8, 0.8, 20))
        return label

    def letter(self, z: complex, text: str, size: float, colour: str) -> None:
        """Text that is part of the drawing, and so grows with it."""
        self._letters.append((self.label(z, text, color=colour, bbox=None), size))

    def get_tightbbox(self, renderer: Any = None) -> Bbox | None:
        """Asks for room for the labels and key around the Axes' whole place in the figure.

        An equal aspect leaves part of that place empty. Constrained layout would put the key in
        that part, then enlarge the Axes, and so cut the key off.
        """
        self.set_in_layout(False)  # or the next line would ask this method again
        content = self.ax.get_tightbbox(renderer, for_layout_only=True)
        self.set_in_layout(True)
        if content is None:
            return None
        overhang = content.get_points() - self.ax.bbox.get_points()
        overhang[0, 1] = min(overhang[0, 1], -self._shared_depth * self.ax.figure.dpi / 72)
        return Bbox(self._place.get_points() + overhang)

    @property
    def _place(self) -> Bbox:
        return self.ax.get_position(original=True).transformed(self.ax.figure.transSubfigure)

    def draw(self, renderer: Any) -> None:
        self._resize(self._sized)
        for letter, size in self._letters:
            letter.set_fontsize(max(size * self._radius_in_points(), 1))
        if not self._labels:
            return
        labels, clearances = zip(*self._labels, strict=True)
        widths = np.array([lettering.text_width(label.get_text()) for label in labels])
        sizes = (widths / lettering.font_size() + 1j) * [label.get_size() for label in labels]
        centres = self._in_points(np.array([complex(*label.xy) for label in labels]))
        box = self.ax.bbox.get_points() @ [1, 1j] * 72 / self.ax.figure.dpi
        radii = np.multiply(clearances, self._radius_in_points())
        taken = self._in_points(np.concatenate(self._taken))
        places = lettering.clear_places(centres, radii, sizes, taken, box)
        for label, offset in zip(labels, places - centres, strict=True):
            label.set_visible(not np.isnan(offset))
            label.xyann = (0, 0) if np.isnan(offset) else (offset.real, offset.imag)

    def _resize(self, sized: list[tuple[Any, Any, Any]]) -> None:
        radius = self._radius_in_points()
        for collection, size, width in sized:
            if size is not None:
                collection.set_sizes((size * radius) ** 2)
            collection.set_linewidth(np.maximum(width * radius, THINNEST) if np.any(width) else 0)

    def _radius_in_points(self) -> float:
        return float(abs(np.diff(self._in_points(np.array([0j, self.radius])))[0]))

    def _in_points(self, z: Array) -> Array:
        return self.ax.transData.transform(coordinates(z)) @ [1, 1j] * 72 / self.ax.figure.dpi


def own_axes(new_figure: Callable[..., Figure]) -> Axes:
    """Axes in a figure that is a column wide, unless the user's style sets a size."""
    style, usual = mpl.rcParams, mpl.rcParamsDefault
    sized = style["figure.figsize"] != usual["figure.figsize"]
    dpi = DPI if style["figure.dpi"] == usual["figure.dpi"] else None
    figure = new_figure(figsize=None if sized else (COLUMN, COLUMN), dpi=dpi, layout="constrained")
    return figure.add_subplot(gid=None if sized else FITTED)
