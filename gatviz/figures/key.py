"""What hangs under a plot: its colour bars, its legend, and notes on what was left out."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator
from matplotlib.transforms import (
    Affine2D,
    BboxBase,
    BboxTransformTo,
    ScaledTranslation,
    blended_transform_factory,
)

from gatviz.figures import colours, lettering
from gatviz.figures.lettering import SIZE, as_typed

if TYPE_CHECKING:
    from gatviz.figures.scales import Scale

GROUPS = ("edges", "classes", "types", "marks")  # each starts a new row
LISTED_CLASSES = 12
# Lengths in font sizes.
LINE, BAR, HANDLE, GAP = 1.52, 0.75, 1.1, 1.0

Entries = dict[tuple[str, str], Line2D]  # by label and colour


class Key:
    """Drawing adds an entry for each kind of mark that it uses, so the key lists no other."""

    def __init__(self, ink: str, muted: str) -> None:
        self.ink, self.muted = ink, muted
        self.scales: list[Scale] = []
        self.groups: dict[str, Entries] = {name: {} for name in GROUPS}
        self.notes: list[str] = []

    def add(self, label: str, group: str = "marks", **style: Any) -> None:
        size = 0.8 * lettering.font_size()
        style = {"color": self.muted, "linestyle": "none", "markersize": size, "mew": 0, **style}
        # Two classes' names may be cut to the same text, so their colours tell them apart.
        colour = style["color"] if group == "classes" else self.muted
        self.groups[group][lettering.printable(label, 34), colour] = Line2D([], [], **style)

    def add_classes(self, names: list[str], present: Any, marker: str = "o") -> None:
        palette, labels = colours.class_colours(len(names)), np.unique(present[present >= 0])
        for label in labels[:LISTED_CLASSES]:
            name = lettering.printable(names[label], lettering.LONGEST_NAME)
            self.add(name, "classes", marker=marker, color=palette[label])
        if len(labels) > LISTED_CLASSES:
            self.add(f"and {len(labels) - LISTED_CLASSES} more", "classes")

    def take_shared(self, keys: list[Key]) -> None:
        """Move here whatever holds for all these panels. The rest stays in their own keys."""
        for scale in keys[-1].scales:
            if all(any(map(scale.matches, key.scales)) for key in keys):
                self.scales.append(scale)
        self.notes = [note for note in keys[-1].notes if all(note in key.notes for key in keys)]
        for key in keys:
            key.scales = [own for own in key.scales if not any(map(own.matches, self.scales))]
            key.notes = [note for note in key.notes if note not in self.notes]
        for group in GROUPS:
            entries = {name: mark for key in keys for name, mark in key.groups[group].items()}
            hues = [colour for _, colour in entries if colour != self.muted]
            if len(set(hues)) == len(hues):  # no colour stands for two classes
                self.groups[group] = entries
                for key in keys:
                    key.groups[group] = {}

    def hang(self, ax: Axes, width: float, across: BboxBase, start: float = 0) -> float:
        """Draw the key under `ax` and centred on `across`, at most `width` points wide.

        It starts `start` points down. Returns the depth at which it ends.
        """
        if not (self.scales or self.notes or any(self.groups.values())):
            return start
        em = lettering.font_size()
        points = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans
        middle = points + ScaledTranslation(0.5, 0, BboxTransformTo(across))
        bottom = points + ScaledTranslation(0, 0, BboxTransformTo(ax.bbox))
        below = blended_transform_factory(middle, bottom)  # in points, from the key's top middle
        depth = start + 0.6 * em
        for scale in self.scales:
            length = min(0.85 * width, 20 * em)
            bar = ax.inset_axes((-length / 2, -depth - BAR * em, length, BAR * em), transform=below)
            lines = lettering.wrapped(scale.label, width)
            self._colour_bar(bar, scale, "\n".join(lines))
            depth += (BAR + 2.2 + 1.2 * len(lines)) * em
        for entries in filter(None, self.groups.values()):
            depth += self._legend(ax, entries, width, (0, -depth), below) * LINE * em
        notes = "\n".join(map(lettering.printable, dict.fromkeys(self.notes)))
        if lines := lettering.wrapped(notes, width):
            place: dict[str, Any] = {"transform": below, "ha": "center", "va": "top", "size": SIZE}
            text = "\n".join(lines)
            ax.text(0, -depth - 0.2 * em, text, color=self.muted, **place, **as_typed(text))
            depth += (1.2 * len(lines) + 0.3) * em
        return depth

    def _colour_bar(self, ax: Axes, scale: Scale, label: str) -> None:
        bar = Colorbar(ax, ScalarMappable(scale.norm, scale.cmap), orientation="horizontal")
        bar.outline.set_visible(False)
        ax.set_xlabel(label, size=SIZE, labelpad=1.5, color=self.ink, **as_typed(label))
        low, high = ax.get_xlim()
        ticks = [low, 1, high] if low < 1 < high else [low, high]
        if scale.is_log and np.allclose((low, high), colours.RELATIVE_RANGE):
            ticks = list(np.geomspace(low, high, 5))
        ax.xaxis.set_major_locator(
            FixedLocator(ticks) if scale.is_log else MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
        )
        ax.xaxis.set_minor_locator(NullLocator())
        digits = 3 if scale.is_log else 6
        ax.xaxis.set_major_formatter(lambda value, _: f"{value:,.{digits}g}".replace("-", "−"))
        ax.tick_params(labelsize=SIZE, length=2, width=0.5, pad=1.5, colors=self.muted)
        ax.tick_params(direction="out", top=False)
        if scale.sets_width and bar.solids is not None:
            wedge = Polygon([(0, 0), (1, 0), (1, 1), (0, 0.15)], transform=ax.transAxes)
            bar.solids.set_clip_path(wedge)
            ax.set_facecolor("none")

    def _legend(self, ax: Axes, entries: Entries, width: float, place: Any, transform: Any) -> int:
        """One group of entries, in as few rows as fit. Returns how many that is."""
        em, labels = lettering.font_size(), [label for label, _ in entries]
        widths = np.array([lettering.text_width(x) + (HANDLE + 0.4 + GAP) * em for x in labels])
        for rows in range(1, len(labels) + 1):
            columns = -(-len(labels) // rows)
            if sum(part.max() for part in np.array_split(widths, columns)) <= width + GAP * em:
                break
        legend = Legend(
            ax,
            list(entries.values()),
            [""] * len(labels),
            loc="upper center",
            bbox_to_anchor=place,
            bbox_transform=transform,
            ncols=columns,
            fontsize=SIZE,
            frameon=False,
            borderpad=0.1,
            borderaxespad=0,
            labelspacing=0.35,
            handlelength=HANDLE,
            handletextpad=0.4,
            columnspacing=GAP,
            numpoints=1,
            markerscale=1,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, color=self.ink, **as_typed(label))
        ax.add_artist(legend).set_clip_on(False)
        return rows


def make_room(ax: Axes, depth: float, shared: bool) -> None:
    """Raise `ax`, or its whole grid, to clear the key, unless a layout engine will."""
    figure, spec = ax.get_figure(root=True), ax.get_subplotspec()
    if figure is None or figure.get_layout_engine() is not None or not depth:
        return
    left, bottom, width, height = ax.get_position(original=True).bounds
    needed = (depth + 3) * figure.dpi / 72 / ax.figure.bbox.height
    if shared:
        figure.subplots_adjust(bottom=max(figure.subplotpars.bottom, min(needed, 0.5)))
        return
    rise = np.clip(needed - (bottom if spec is None or spec.is_last_row() else 0), 0, height / 2)
    ax.set_position((left, bottom + rise, width, height - rise))
    ax.set_in_layout(True)  # set_position turns this off, and tight_layout would then skip it
