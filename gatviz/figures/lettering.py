"""Text in a figure: drawn as typed, kept as text in SVG, and placed clear of the marks."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from gatviz.core.arrays import Array

SIZE = "x-small"  # relative to the style's font size
LONGEST_NAME = 24
DIRECTIONS = np.exp(2j * np.pi * (np.arange(16) / 16 + 1 / 4))


def printable(text: str, longest: int | None = None) -> str:
    """One line, with � for each control character, which no font draws and SVG forbids."""
    text = "".join(c if c.isprintable() else " " if c.isspace() else "�" for c in text)
    return text if longest is None or len(text) <= longest else text[: longest - 1] + "…"


def as_typed(text: str) -> dict[str, Any]:
    """The style for a user's text: read by neither mathtext nor TeX, in fonts that have it."""
    style = {"parse_math": False, "usetex": False, "family": (families := _families(text))}
    # Many fallback fonts have no bold face, and Matplotlib would complain.
    return style if families == FontProperties().get_family() else style | {"weight": "normal"}


def _families(text: str) -> list[str]:
    """The style's own font families, then installed ones for any letters that its font lacks."""
    own = FontProperties()
    families = list(own.get_family())
    missing = set() if text.isascii() else set(text) - {"\n"} - _letters(findfont(own))
    for family, file in _installed().items() if missing else ():
        if missing and not missing.isdisjoint(_letters(file)):
            families.append(family)
            missing -= _letters(file)
    return families


def _installed() -> dict[str, str]:
    """A file for each upright family, sans-serif first. Last Resort has only placeholders."""
    fonts = [f for f in fontManager.ttflist if f.style == "normal" and "Last Resort" not in f.name]
    # A family's last file stands for it, and only the regular one is sure to have all its letters.
    fonts.sort(key=lambda font: ("Sans" not in font.name, font.name, font.weight == 400))
    return {font.name: font.fname for font in fonts}


@cache
def _letters(file: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, get_font(file).get_charmap()))
    except OSError, RuntimeError:  # removed or damaged since Matplotlib listed it
        return frozenset()


def font_size() -> float:
    return FontProperties(size=SIZE).get_size_in_points()


def text_width(text: str) -> float:
    """In points."""
    return _width(text, FontProperties(family=_families(text), size=SIZE))


@lru_cache(maxsize=4096)
def _width(text: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def wrapped(text: str, width: float) -> list[str]:
    """Lines of at most `width` points. A word that is longer than a line is split."""
    return [line for paragraph in text.split("\n") for line in _lines(paragraph, width)]


def _lines(paragraph: str, width: float) -> list[str]:
    lines: list[str] = []
    for word in printable(paragraph).split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        if text_width(word) <= width:
            lines.append(word)
            continue
        lines.append("")
        for letter in word:
            if lines[-1] and text_width(lines[-1] + letter) > width:
                lines.append("")
            lines[-1] += letter
    return lines


def signed(value: float) -> str:
    return (f"{value:+#.2g}" if abs(value) < 9.9 else f"{value:+,.0f}").replace("-", "−")


def clear_places(centres: Array, radii: Array, sizes: Array, taken: Array, box: Array) -> Array:
    """Where to centre each label: beside its node, on as little else as can be; NaN if no room.

    All are in points, as complex numbers. `sizes` are the labels' widths and heights, `taken` is
    a sample of the points that marks cover, and `box` holds two corners that labels stay within.
    """
    places = np.full(len(centres), np.nan, complex)
    across, up = DIRECTIONS.real, DIRECTIONS.imag
    for k, (centre, radius, half) in enumerate(zip(centres, radii, sizes / 2, strict=True)):
        shift = half.real * np.clip(2 * across, -1, 1) + 1j * half.imag * np.clip(2 * up, -1, 1)
        tries = centre + (radius + 1) * DIRECTIONS + shift
        # A long name slides inwards, or it would be cut off at the figure's edge.
        tries.real = np.clip(tries.real, (box[0] + half).real, (box[1] - half).real)
        nearby = taken[abs(taken - centre) < radius + 3 * abs(half) + 4]
        cost = _hits(tries, nearby, half + 1 + 1j)
        # A label that is as close to another node would seem to be that node's.
        cost += 12 * _hits(tries, np.delete(centres, k), half + (radius + 4) * (1 + 1j))
        for inside in (tries - half - box[0], box[1] - tries - half):
            cost += 60 * ((inside.real < 0) | (inside.imag < 0))
        outward = (DIRECTIONS * np.sign(centre - centres.mean()).conjugate()).real
        free = _hits(tries, places, half + sizes / 2 + 2) == 0
        if free.any():
            places[k] = tries[free][np.argmin((cost - 0.9 * outward)[free])]
    return places


def _hits(boxes: Array, points: Array, reach: Any) -> Array:
    """How many of the points lie within `reach` of each box's centre, across and up."""
    gap = points - boxes[:, None]
    return ((abs(gap.real) < np.real(reach)) & (abs(gap.imag) < np.imag(reach))).sum(axis=1)


class SvgKeepsText(Artist):
    """Makes each SVG of its figure hold text, where Matplotlib would write the letters' outlines.

    Matplotlib's only public switch is a global setting. This changes the one renderer instead,
    which lasts for one save.
    """

    zorder = -np.inf

    def draw(self, renderer: Any) -> None:
        # `renderer` may be a wrapper, so ask whose method draws the text.
        svg = getattr(renderer.draw_text, "__self__", None)
        if isinstance(svg, RendererSVG):

            def as_text(gc: Any, x: float, y: float, *rest: Any, **named: Any) -> None:
                is_tex = named.get("ismath") == "TeX"  # TeX's fonts exist only as outlines
                method = "_draw_text_as_path" if is_tex else "_draw_text_as_text"
                getattr(RendererSVG, method)(svg, gc, x, y, *rest, **named)

            vars(svg)["_draw_text_as_path"] = as_text
