"""The page before any numbers arrive: its markup, its style and its script."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from gatviz.core.errors import InputError
from gatviz.core.scorers import SCORERS
from gatviz.figures.colours import RAMPS, RELATIVE_RANGE, alpha_palette, relative_palette
from gatviz.figures.marks import WORDS
from gatviz.page import constants
from gatviz.page.markup import render
from gatviz.page.packing import pack
from gatviz.page.plots import figure_specs
from gatviz.state.state import KINDS, State

WEB = Path(__file__).with_name("web")
TITLE = "Graph Attention Network: Attention Matrix View"
# What an author may show or leave out.
PARTS = {
    "graph": "Graph",
    "matrix": "Matrix",
    "thumbnails": "Head thumbnails",
    "focus": "Focused node",
    "readouts": "Accuracy",
    "picker": "Choice of graph",
    "heads": "Heads slider",
    "temperature": "Temperature slider",
    "noise": "Noise slider",
}
EMBEDDED_PARTS = frozenset(PARTS) - {"picker"}


@dataclass(frozen=True)
class Appearance:
    embed: bool = False  # drop the title and the menu
    theme: str = "light"
    show: frozenset[str] | None = None

    def __post_init__(self) -> None:
        if self.theme not in RAMPS:
            raise InputError(f"theme must be light or dark, not {self.theme!r}")
        if self.show is not None and (not self.show or self.show - PARTS.keys()):
            raise InputError(f"show takes some of: {', '.join(PARTS)}")

    @property
    def parts(self) -> frozenset[str]:
        return self.show or (EMBEDDED_PARTS if self.embed else frozenset(PARTS))


USUAL = Appearance()


def part_names(show: str | Iterable[str] | None) -> frozenset[str] | None:
    """From a list, or from text such as "graph,matrix"."""
    names = re.findall(r"[^\s,;]+", show) if isinstance(show, str) else show
    return None if names is None else frozenset(name.lower() for name in names)


def document_head(appearance: Appearance) -> str:
    """For a page that holds nothing but the explorer."""
    return render("head", title=TITLE, dark=appearance.theme == "dark")


@lru_cache(maxsize=16)
def packed_page(appearance: Appearance) -> bytes:
    """What scripts/page.js builds a page from."""
    html = render(
        "page",
        title=TITLE,
        appearance=appearance,
        parts=PARTS,
        embedded_parts=EMBEDDED_PARTS,
        bounds={name: State.param[name].bounds for name in ("heads", "temperature", "noise")},
        kinds={kind: SCORERS[kind].title for kind in KINDS},
        palettes={
            "alpha": alpha_palette(appearance.theme),
            "relative": relative_palette(appearance.theme),
        },
        words=WORDS,
        ratios=RELATIVE_RANGE,
    )
    shared = constants.for_scripts()
    return pack({"html": html, "css": _style(), "figures": figure_specs(), "shared": shared})


@cache
def _style() -> str:
    sheets = sorted((WEB / "styles").glob("*.css"))
    return "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
