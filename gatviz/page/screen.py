"""A view as the parts of a page. A part that did not change is the same object as before."""

from typing import Any

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.page import columns, panels, window
from gatviz.page.columns import Columns
from gatviz.page.window import Box, Pooling
from gatviz.state.stage import Memo, Stage
from gatviz.state.subject import Subject
from gatviz.state.view import View

EVERYTHING, NOTHING = slice(None), slice(0)


def _overview(subject: Subject, shown_cells: Cells, graph_box: Box | None) -> tuple[Array, Array]:
    assert subject.arranged.positions is not None
    return window.overview(subject.arranged.positions, shown_cells, graph_box or (0, 1, 0, 1))


def _poolings(
    subject: Subject, cells: tuple[Cells, ...], matrix_box: Box | None
) -> tuple[Pooling, ...]:
    box = matrix_box or (0, subject.graph.n, 0, subject.graph.n)
    poolings = {layer: Pooling.of(layer, subject.rank, box) for layer in set(cells)}
    return tuple(poolings[layer] for layer in cells)


def _whole_scene(
    subject: Subject, cells: tuple[Cells, ...], trained_on: Array, decimals: int
) -> Columns:
    nodes = np.arange(subject.graph.n)
    return columns.node_columns(
        subject.graph, subject.arranged, subject.rank, trained_on, nodes
    ) | {
        "subject": subject.token,
        "whole": True,
        "decimals": decimals,
        "layers": [columns.edge_columns(layer, EVERYTHING, nodes) for layer in cells],
    }


def _window_cells(overview: tuple[Array, Array], neighbourhood: bytes) -> Array:
    return np.union1d(overview[1], np.frombuffer(neighbourhood, np.int64))


def _window_scene(
    subject: Subject,
    cells: tuple[Cells, ...],
    trained_on: Array,
    decimals: int,
    shown_layer: int,
    node: int | None,
    overview: tuple[Array, Array],
    window_cells: Array,
    matrix_box: Box | None,
) -> Columns:
    shown, (drawn, between) = cells[shown_layer], overview
    nodes = [drawn, shown.source[window_cells], shown.target[window_cells]]
    if node is not None:
        nodes.append(np.array([node]))
    if matrix_box and matrix_box[1] - matrix_box[0] <= window.BLOCKS:  # its cells have names
        order = subject.arranged.order
        assert order is not None
        nodes += [order[int(low) : int(low) + window.BLOCKS + 1] for low in matrix_box[::2]]
    sent = np.unique(np.concatenate(nodes))
    return columns.node_columns(subject.graph, subject.arranged, subject.rank, trained_on, sent) | {
        "subject": subject.token,
        "whole": False,
        "decimals": decimals,
        "layers": [
            columns.edge_columns(layer, window_cells if k == shown_layer else NOTHING, sent)
            for k, layer in enumerate(cells)
        ],
        "shown": np.isin(sent, drawn).astype(np.uint8),
        "sampled": len(drawn) == window.OVERVIEW_NODES,
        "edgesLeftOut": len(between) == 0,
        "detail": node,
        "detailLayer": shown_layer,
        "listeners": None if node is None else len(shown.column(node)),
    }


def _frame(
    scene: Columns,
    cells: tuple[Cells, ...],
    alphas: tuple[Array, ...],
    predicted: Array | None,
    flipped: Array,
    mutes: tuple[tuple[int, int], ...],
    sent_cells: tuple[Array | slice, ...],
) -> Columns:
    nodes = scene["node"]
    rows = nodes if scene["whole"] else nodes[nodes == scene["detail"]]
    return {
        "heads": [len(alpha) for alpha in alphas],
        "muted": mutes,
        "alpha": [
            columns.rounded(columns.with_mean(alpha[:, sent]), scene["decimals"])
            for alpha, sent in zip(alphas, sent_cells, strict=True)
        ],
        "entropy": [
            columns.entropy_column(*layer, rows) for layer in zip(cells, alphas, strict=True)
        ],
        "predicted": (np.full(len(nodes), -1) if predicted is None else predicted[nodes]).astype(
            np.int16
        ),
        "flipped": flipped[nodes].astype(np.uint8),
    }


def _pooled(
    poolings: tuple[Pooling, ...], alphas: tuple[Array, ...], decimals: int
) -> list[Columns]:
    return [columns.pooled_columns(*pair, decimals) for pair in zip(poolings, alphas, strict=True)]


class Screen:
    """Its stages read the view's attributes as well as their own."""

    def __init__(
        self,
        view: View,
        memo: Memo,
        boxes: dict[str, Box] | None = None,
        always_whole: bool = False,
    ) -> None:
        self.view, self.memo = view, memo
        self.graph_box, self.matrix_box = map((boxes or {}).get, ("graph", "matrix"))
        self.whole = always_whole or window.fits_whole(view.cells)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.view, name)

    decimals = Stage(columns.alpha_decimals)
    whole_scene = Stage(_whole_scene)
    overview = Stage(_overview)
    window_cells = Stage(_window_cells)
    window_scene = Stage(_window_scene)
    frame = Stage(_frame)
    poolings = Stage(_poolings)
    pooled = Stage(_pooled)

    @property
    def scene(self) -> Columns:
        return self.whole_scene if self.whole else self.window_scene

    @property
    def neighbourhood(self) -> bytes:
        """As bytes, which compare by value: most slider moves keep the same neighbours."""
        view = self.view
        if view.node is None:
            return b""
        found = window.neighbourhood(view.shown_cells, view.shown_alpha, view.node)
        return found.astype(np.int64).tobytes()

    @property
    def sent_cells(self) -> tuple[Array | slice, ...]:
        layers = range(len(self.view.cells))
        if self.whole:
            return tuple(EVERYTHING for _ in layers)
        return tuple(self.window_cells if k == self.view.shown_layer else NOTHING for k in layers)

    def plots(self) -> dict[str, Any]:
        return {
            "scene": self.scene,
            "frame": self.frame,
            "pooled": None if self.whole else self.pooled,
        }

    def slots(self, with_baselines: bool = True) -> dict[str, str]:
        """The HTML that depends on the view. Of the side panels, only the open one."""
        view = self.view
        slots = {"readouts": panels.readouts(view, with_baselines), "legend": self.legend}
        slots["caption"] = panels.caption(view.settings["graph"])
        if side_panel := panels.SIDE_PANELS.get(view.settings["panel"]):
            slots[view.settings["panel"]] = side_panel(view)
        return slots

    legend = Stage(panels.legend)
