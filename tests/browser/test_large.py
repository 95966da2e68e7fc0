import numpy as np
import pytest
from driving import Server
from samples import block_graph

import gatviz
from gatviz.state.state import State

NODES, HUB = 30_000, 5_000


@pytest.fixture(scope="module")
def large(browser, tmp_path_factory):
    """A server on a graph whose node 0 is a hub, and the same state in this process."""
    folder, graph = tmp_path_factory.mktemp("large"), block_graph(NODES, degree=6)
    spokes = np.stack([np.arange(1, HUB + 1), np.zeros(HUB, int)])
    edges = np.unique(np.hstack([graph.edge_index, spokes, spokes[::-1]]), axis=1)
    np.savez(folder / "large.npz", edge_index=edges, x=graph.x)
    graph = gatviz.load(folder / "large.npz")
    gatviz.train(block_graph(200), epochs=20).save(folder / "network")
    with Server.gatviz(folder, "large.npz", "--network", "network") as server:
        yield server, State.showing(graph, folder / "network").snapshot()


def test_what_is_sent_follows_the_screen(large, visit):
    app, received = visit("about:blank", wait=False), []
    app.page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda f: received.append(len(f)))
    )
    app.page.goto(large[0].url)
    assert "30,000 nodes: commonest class" in app.settled()(".graph .note").inner_text()
    assert app(".density").is_visible()
    assert sum(received) < 1e6
    assert max(app.columns("matrix", "cells")["alpha"]) == pytest.approx(
        large[1].shown_alpha.max(), abs=1e-4
    )


def test_zooming_resolves_single_named_clickable_cells(large, visit):
    app, view = visit(large[0].url), large[1]
    order, row = view.arrangement.order, 20_000
    assert "cells" in app.hover("matrix", row, row)[0]
    clicked = int(app.click("matrix", 100, row).focus())
    row = view.arrangement.rank[clicked]
    assert abs(row - 20_000) < 200
    for _ in range(10):
        app.press("Zoom into the matrix")
    assert str(clicked) in app.columns("matrix", "names")["text"]
    i = order[row + 2]
    own = view.shown_alpha[(view.shown_cells.source == i) & (view.shown_cells.target == i)].item()
    assert app.hover("matrix", row + 2.5, row + 2.5) == [
        f"α = {own:.5f}",
        f"i = {i} (attends)",
        f"j = {i} (attended to)",
    ]
    assert app.click("matrix", row, row + 2.5).focus() == str(i)
    assert app.bars()["itself"] == pytest.approx(own, abs=1e-5)
    assert "One hop" in app(".graph .note").inner_text()
    app.press("Layer 2, head 1")
    assert "Two hops" in app(".graph .note").inner_text()
    assert len(set(app.columns("graph", "focus_nodes")["x"])) > len(app.bars())


def test_a_hub_has_a_usable_panel(large, visit):
    app, view = visit(f"{large[0].url}?focus=0"), large[1]
    row = np.sort(view.shown_alpha[view.shown_cells.row(0)])[::-1]
    first = list(app.bars().values())
    assert first == pytest.approx(row[: len(first)], abs=1e-5)
    assert f"of {len(row):,}" in app('[data-focus="range"]').inner_text()
    assert "Only the 24 strongest" in app(".graph .note").inner_text()
    second = list(app.press("Weaker weights").bars().values())
    assert second == pytest.approx(row[len(first) : 2 * len(first)], abs=1e-5)
    assert "more" in app.press("Learn").press("The arithmetic")(".worked").inner_text()
