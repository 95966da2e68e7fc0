"""What the page draws is true, and fits the room that it is given."""

import numpy as np
import pytest
from driving import Gatviz, static_site

import gatviz

NAMES = [f"{k} Wolfeschlegelsteinhausen" for k in range(12)]
# The parts whose content is wider or, unless they are meant to scroll, taller than they are.
SPILLING = """(root) => [...root
    .querySelectorAll(".main, figcaption, .about, .entropy, .focus, aside")]
    .filter((e) => e.scrollWidth > e.clientWidth + 1
        || (e.scrollHeight > e.clientHeight + 3 && !e.matches("aside")))
    .map((e) => e.className || e.tagName)"""


def resize(app, width, height):
    app.page.set_viewport_size({"width": width, "height": height})
    return app.settled().settled()


@pytest.fixture(scope="module")
def ring(browser, tmp_path_factory):
    """A two-layer network on twelve long-named nodes: its file for a browser, and its trace."""
    nodes, rng = np.arange(12), np.random.default_rng(0)
    edges = np.hstack([[nodes, (nodes + step) % 12] for step in (1, 2, -1, -2)])
    graph = gatviz.Graph(
        x=rng.normal(size=(12, 4)),
        edge_index=edges,
        y=nodes % 2,
        node_ids=NAMES,
        train_mask=nodes < 4,
        val_mask=(nodes >= 4) & (nodes < 8),
        test_mask=nodes >= 8,
    )
    network = gatviz.train(graph, heads=2, layers=2, epochs=30)
    path = tmp_path_factory.mktemp("ring") / "ring.html"
    gatviz.export(path, graph, network, megabytes=0.7)
    return path, gatviz.trace(graph, network).to_frame()


def test_the_outer_hop_is_the_adjacent_layer_s(ring, visit):
    app = visit(ring[0].as_uri()).click("matrix", 0.5, 0.5).press("Neighbourhood")
    mean = ring[1].groupby(["layer", "target", "source"])["alpha"].mean()
    named = lambda x, y: app.hover("graph", x, y)[0].removeprefix("Node ")  # noqa: E731
    for shown, side, outer in ((2, "Attends to", 0), (1, "Heard by", 1)):
        app.press(f"Layer {shown}, head 1").press(side)
        assert f"Outer: layer {outer + 1}" in app(".graph .note").inner_text()
        edges = app.columns("graph", "focus_edges")
        pixels = app(".graph .plot").bounding_box()["width"] / 64
        assert len(edges["x0"]) == 8
        for k in range(4, 8):
            ends = [named(edges[f"x{end}"][k], edges[f"y{end}"][k]) for end in (0, 1)]
            alpha = mean[(outer, *(ends if side == "Attends to" else ends[::-1]))]
            assert (edges["line_width"][k] - 0.8) / pixels == pytest.approx(alpha, abs=1e-3)
    for shown, side, word in ((1, "Attends to", "before"), (2, "Heard by", "after")):
        app.press(f"Layer {shown}, head 1").press(side)
        assert app(".graph .note").inner_text() == f"One hop: no layer comes {word} layer {shown}."
        assert len(app.columns("graph", "focus_edges")["x0"]) == 4


def test_long_names_stay_inside_the_neighbourhood(ring, visit):
    app = visit(ring[0].as_uri(), (700, 500)).click("matrix", 0.5, 0.5).press("Neighbourhood")
    names, width = app.columns("graph", "names"), app(".graph .plot").bounding_box()["width"]
    lengths = app.page.evaluate(
        """(texts) => { const pen = document.createElement("canvas").getContext("2d")
            pen.font = "bold 11px Inter, system-ui, Helvetica, Arial, sans-serif"
            return texts.map((text) => pen.measureText(text).width) }""",
        names["text"],
    )
    assert len(lengths) == 4
    assert all(abs(np.array(names["x"]) - 0.5) * width + np.array(lengths) / 2 <= width / 2)
    assert app.scrolls() == []


def test_a_frame_that_loads_hidden_is_right_once_shown(ring, visit):
    frame = '<iframe src="ring.html" width="700" height="500" hidden></iframe>'
    (ring[0].parent / "index.html").write_text(f'<link rel="icon" href="data:,">{frame}')
    with static_site(ring[0].parent) as url:
        page = visit(url, wait=False).page
        app = Gatviz(page, page.frame_locator("iframe"))
        app(".matrix canvas.bk-layer").first.wait_for(state="attached")
        page.wait_for_timeout(300)
        page.evaluate("document.querySelector('iframe').hidden = false")
        assert app.settled().settled()(".matrix .note").inner_text() == ""
        assert len(app.columns("matrix", "cells")["alpha"]) == 12 * 5


def test_an_open_panel_leaves_room_for_the_plots(site, visit):
    app = visit(f"{site.url}?focus=22&panel=matters")
    for size in ((1366, 650), (1008, 720), (1366, 768)):
        assert resize(app, *size)(".matrix .plot").bounding_box()["width"] > 250
        assert app(".graph .plot").bounding_box()["width"] > 300
        assert app.root.evaluate(SPILLING) == []
    assert resize(app.press("Close this panel"), 700, 500).scrolls() == []

    app.page.goto(f"{site.url}?lesson=limits&step=1&answer=1&embed=1")
    assert resize(app, 1000, 680)(".scores").is_visible()
    assert app.root.evaluate(SPILLING) == []


def test_low_temperature_gathers_weight_but_near_ties_share_it():
    """As How it works says."""
    graph = gatviz.load("karate")
    network = gatviz.train(graph, epochs=20)
    warm, cold = (
        gatviz.trace(graph, network, temperature)
        .to_frame()
        .groupby(["layer", "head", "target"])["alpha"]
        .max()[0]
        for temperature in (1, 0.01)
    )
    assert (cold >= warm - 1e-6).all()
    assert cold.max() > 0.99 and cold.min() < 0.6


def test_a_validation_label_is_not_called_a_training_label(ring, visit):
    app, remarks = visit(ring[0].as_uri()), {}
    for row in range(12):
        node = NAMES.index(app.click("matrix", 0.5, row + 0.5).focus())
        remarks[node] = app(".remark").inner_text()
    uses = ["Training used this node's label.", "Its label chose when to stop training.", ""]
    assert remarks == {node: uses[node // 4] for node in range(12)}
    dots = app.columns("graph", "marks")["marker"].count("circle")
    cards = [app.click("matrix", 0.5, row + 0.5)(".about").inner_text() for row in range(12)]
    assert dots == sum("Training used" in card and "✓" in card for card in cards)
