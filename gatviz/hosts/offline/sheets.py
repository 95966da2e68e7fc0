"""A sheet holds one graph and network's frames, at every stop of T and σ."""

import base64
import gzip
from collections.abc import Callable
from typing import Any

import numpy as np

from gatviz.core.arrays import Array
from gatviz.page.packing import pack
from gatviz.page.parts import Parts, html_parts, plot_parts
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import State

SHEET_FIELDS = ("graph", "seed", "mixing", "member", "kind", "heads", "skip", "edits")


def compressed(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def sheet_key(settings: dict[str, Any]) -> tuple:
    return tuple(settings[name] for name in SHEET_FIELDS)


def fixed_and_moving(snapshot: Snapshot) -> tuple[Parts, Parts]:
    """The parts that are stored once, and those that are stored for each stop."""
    parts = plot_parts(snapshot)
    moving = {name: parts.pop(name) for name in ("frame", "outputs")}
    return parts, moving


def columns_of(part: Any) -> list[Array]:
    """Every array in a frame, in the order in which offline.js puts them back."""
    if isinstance(part, np.ndarray):
        return [part]
    items = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return [column for item in items for column in columns_of(item)]


def _outline(part: Any) -> Any:
    """A frame with the size of each array in place of that array."""
    if isinstance(part, np.ndarray):
        return {"$size": part.size}
    if isinstance(part, dict):
        return {name: _outline(item) for name, item in part.items()}
    return [*map(_outline, part)] if isinstance(part, list) else part


def sheet(
    state: State, temperatures: list[float], noises: list[float], tick: Callable[[], None]
) -> str:
    scenes: list[dict[str, Any]] = []
    frames: list[list[Array]] = []  # for each scene; edges differ by stop only after pooling
    stops = []
    for state.noise in noises:
        for state.temperature in temperatures:
            snapshot = state.snapshot()
            fixed, moving = fixed_and_moving(snapshot)
            values = np.concatenate(columns_of(moving), axis=None, dtype=np.int32, casting="unsafe")
            if not scenes or fixed["scene"] is not scenes[-1]["fixed"]["scene"]:
                scenes.append({"fixed": fixed, "outline": _outline(moving), "size": len(values)})
                frames.append([])
            slots = html_parts(snapshot, is_offline=True)
            stops.append({"scene": len(scenes) - 1, "at": len(frames[-1]), "slots": slots})
            frames[-1].append(values)
        tick()
    for scene, values_by_stop in zip(scenes, frames, strict=True):
        scene["planes"] = _planes(np.stack(values_by_stop, axis=1), len(temperatures))
    return compressed(pack({"scenes": scenes, "stops": stops}))


def _planes(values: Array, stride: int) -> list[Array]:
    """(values, stops) in a form that gzip shrinks well: small differences, byte by byte.

    Each value is stored less its neighbour along T, and that less its neighbour along σ.
    """
    changes = np.diff(values, axis=1, prepend=0).astype(np.int32)
    changes[:, stride:] = changes[:, stride:] - changes[:, :-stride]
    folded = ((changes << 1) ^ (changes >> 31)).ravel()  # 0, -1, 1, -2, … become 0, 1, 2, 3, …
    shifts = range(0, int(folded.max()).bit_length() or 1, 8)
    return [(folded >> shift).astype(np.uint8) for shift in shifts]
