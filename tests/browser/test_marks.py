"""What the marks on the graph and the matrix mean."""

import subprocess

import numpy as np
import pytest
from driving import Server
from samples import block_graph, dense_alpha
from scipy import special, stats

from gatviz.core.cells import Cells
from gatviz.figures.colours import RELATIVE_RANGE, node_palette
from gatviz.layout.pooling import Pooling
from gatviz.state.state import State


def widths_by_node(app, positions):
    """The widths of the halves that start at each node."""
    edges, found = app.columns("graph", "edges"), [[] for _ in positions]
    for xs, ys, width in zip(edges["xs"], edges["ys"], edges["line_width"], strict=True):
        points = np.array([xs, ys], float).T
        for start, end in zip(points[::3], points[1::3], strict=True):
            if np.hypot(*(positions - end).T).min() > 1e-4:  # it stops halfway
                found[np.hypot(*(positions - start).T).argmin()].append(width)
    return found


def test_unreliable_nodes_go_unheard_and_a_low_temperature_sharpens_the_edges(site, visit):
    app, shown = visit(site.url), State().snapshot()
    positions, unreliable = shown.arrangement.positions, shown.graph.unreliable
    widths = widths_by_node(app, positions)
    alpha = dense_alpha(shown.trace.layers[0], 48)[0] * (1 - np.eye(48))
    assert sum(map(len, widths)) == 2 * 168
    assert stats.spearmanr([*map(max, widths)], alpha.max(axis=0)).statistic > 0.98
    mean = np.array([*map(np.mean, widths)])
    assert mean[unreliable].mean() < mean[~unreliable].mean() / 2
    assert app.columns("graph", "tips")["x"]
    sharp = np.concatenate(widths_by_node(app.drag("temperature", 0), positions))
    assert sharp.std() > 1.5 * np.concatenate(widths).std()


def test_scales_and_node_colours_follow_the_menus_and_the_link(site, visit):
    app, layer = visit(f"{site.url}?head=2&temperature=5"), State()
    layer.temperature = 5
    alpha = dense_alpha(layer.trace.layers[0], 48)[1]
    degree = (alpha > 0).sum(axis=1)
    app(".matrix .options summary").click()
    assert 0.66 < max(app.choose("scale", "fit").columns("matrix", "cells")["shade"]) <= 1
    cells = app.choose("scale", "relative").columns("matrix", "cells")
    rows, columns = (np.floor(cells[side]).astype(int) for side in ("top", "left"))
    np.testing.assert_allclose(cells["alpha"], alpha[rows, columns] * degree[rows], atol=0.01)
    assert "× an equal share" in app.hover("matrix", 40.5, 40.5)[0]

    app(".graph .options summary").click()
    shares = {
        "entropy": stats.entropy(alpha, axis=1) / np.log(degree),
        "received": alpha.sum(axis=0),
    }
    for name, values in shares.items():
        palette = node_palette(name, "light")
        steps = [
            *map(palette.index, app.choose("colour", name).columns("graph", "discs")["fill_color"])
        ]
        top = float(app(".legend span:has(.ramp)").inner_text().split()[-1])
        np.testing.assert_allclose(np.divide(steps, len(palette) - 1), values / top, atol=0.02)
    assert visit(app.link()).picture() == app.picture()
    wrong = app.choose("colour", "error").columns("graph", "discs")["fill_color"]
    assert (
        wrong.count(node_palette("error", "light")[-1])
        == (layer.trace.predicted != layer.trace.graph.y).sum()
    )


def test_the_card_shows_probabilities_and_how_an_edit_changed_them(site, visit):
    app, state = visit(f"{site.url}?focus=22&edits=cut-22-16"), State()
    before = special.softmax(state.trace.logits[22])
    state.edits = [("cut", 22, 16)]
    after = special.softmax(state.trace.logits[22])
    assert [" ".join(row.split()) for row in app(".chances li").all_inner_texts()] == [
        f"Class {'ABC'[k]} {before[k]:.1%} → {after[k]:.1%}" for k in np.argsort(-after)
    ]
    assert (
        app.press("Next mistake")('[data-slot="mistakes"]')
        .inner_text()
        .startswith("Mistake 1 of 4")
    )


def test_share_saves_the_same_figure_whatever_the_window(site, visit, tmp_path):
    url = f"{site.url}?focus=22&heard=1&edits=cut-22-16&panel=share"
    wide, narrow = visit(url), visit(url, (700, 650))
    files = [app.download("Graph PNG", tmp_path).read_bytes() for app in (wide, narrow)]
    assert files[0] == files[1]
    assert "Cut the edge between 22 and 16" in " ".join(
        subprocess.getoutput(f"pdftotext {wide.download('Matrix PDF', tmp_path)} -").split()
    )


def test_a_lesson_resets_the_switches_and_the_zoom_and_allows_what_it_asks_for(site, visit):
    app = visit(f"{site.url}?lesson=temperature")
    row = app.bars()
    assert app.press("Heard by").press("Zoom into the matrix").bars() != row
    assert app(".strayed-note").is_visible()
    assert app.press("Reset step").bars() == row
    assert app(".matrix .whole").is_disabled()
    app.press("Next").press("Next").drag("temperature", 0.1)
    assert not app(".strayed-note").is_visible()


def test_own_positions_keep_their_aspect_until_springs_are_asked_for(visit, tmp_path):
    base = block_graph(60)
    strip = np.random.default_rng(0).random((60, 2)) * [2, 1]
    rows = [f"{k},Cell {k},{x},{y}" for k, (x, y) in enumerate(strip)]
    (tmp_path / "nodes.csv").write_text("\n".join(["id,name,x,y", *rows]))
    np.savetxt(
        tmp_path / "edges.csv", base.edge_index.T, "%d", ",", header="source,target", comments=""
    )

    def aspect():
        rings = app.columns("graph", "rings")
        return np.ptp(rings["x"]) / np.ptp(rings["y"])

    with Server.gatviz(tmp_path, "edges.csv", "--nodes", "nodes.csv") as server:
        app = visit(f"{server.url}?focus=7")
        assert aspect() == pytest.approx(np.divide(*np.ptp(strip, axis=0)), rel=1e-3)
        assert app.focus() == "Cell 7"
        app(".graph .options summary").click()
        app('[data-field="springs"]').check()
        app.settled()
        assert aspect() < 1.5
        app.page.close()


@pytest.mark.parametrize("is_relative", [False, True])
def test_the_browser_pools_cells_by_the_same_rule_as_python(site, visit, is_relative):
    rng, n, span = np.random.default_rng(0), 60, 5
    cells = Cells(rng.integers(n, size=(2, 500)), n)
    values = np.float32(np.exp(rng.normal(size=len(cells))))
    pooling = Pooling.of(cells, np.arange(n), (0, n, 0, n), n // span)
    expected = np.full((n // span, n // span), -1.0)
    expected[pooling.row // span, pooling.column // span] = (
        pooling.furthest(values, RELATIVE_RANGE[1]) if is_relative else pooling.largest(values)
    )
    squares = {"row": cells.target, "column": cells.source, "values": values}
    squares = {name: column.tolist() for name, column in squares.items()}
    found = visit(site.url).page.evaluate(
        """async ([squares, ...grid]) =>
            [...(await import("gatviz/matrix.js")).pool(squares, 0, 0, ...grid)]""",
        [squares | {"unit": 1, "relative": is_relative}, span, n // span],
    )
    assert found == expected.ravel().tolist()
