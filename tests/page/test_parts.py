import re

import numpy as np
import pytest
from samples import block_graph

import gatviz
from gatviz.page.packing import pack
from gatviz.page.parts import html_parts, plot_parts, preview_parts
from gatviz.page.share import caption, python_call
from gatviz.state.state import State


def changed(before, after):
    return {name: part for name, part in after.items() if part is not before[name]}


@pytest.mark.parametrize("name", ["cora", "citeseer"])
def test_a_slider_move_sends_under_90_kb_and_every_digit_on_show(data_folder, name):
    graph = gatviz.load(name)
    state = State.showing(graph, gatviz.train(graph, epochs=3))
    state.apply({"focus": 5, "layer": 0, "head": 2, "heard": True})
    before = plot_parts(state.snapshot(), {})
    state.temperature = 0.3
    now = state.snapshot()
    after = plot_parts(now, {})
    assert len(pack([changed(before, after), html_parts(now)])) < 90_000
    everything = plot_parts(now)["frame"]["layers"][0]
    for column in ("alpha", "entropy"):
        np.testing.assert_array_equal(after["frame"]["layers"][0][column][0], everything[column][2])


@pytest.mark.parametrize("scale", ["alpha", "relative"])
def test_a_large_graph_s_preview_is_what_the_whole_pass_gives(scale):
    graph = block_graph(5000)
    state = State.showing(graph, gatviz.train(graph, epochs=2, heads=2))
    state.apply({"focus": 7, "head": 1, "scale": scale})
    last = state.snapshot()
    plot_parts(last, {})
    state.apply({"temperature": 0.2, "noise": 0.5})
    preview, whole = preview_parts(state.snapshot(), last, {}), plot_parts(state.snapshot(), {})
    assert preview["frame"]["stale"]
    assert "stale" not in whole["frame"]
    np.testing.assert_allclose(preview["pooled"]["values"], whole["pooled"]["values"], atol=1)
    np.testing.assert_allclose(
        *(p["frame"]["layers"][0]["alpha"] for p in (preview, whole)), atol=1
    )


def test_the_python_that_share_shows_redraws_the_view(monkeypatch):
    state, drawn = State(), []
    state.apply({"graph": "plain", "seed": 3, "kind": "gatv2", "heads": 2, "noise": 1.1})
    state.apply({"temperature": 0.4, "focus": 4, "heard": True, "edits": [("mute", 0, 1)]})
    for name in ("plot_graph", "plot_matrix"):
        monkeypatch.setitem(
            vars(gatviz), name, lambda *trace, **options: drawn.append((*trace, options))
        )
    exec(python_call(state.snapshot()), {"gatviz": gatviz})
    assert len(drawn) == 2
    for trace, options in drawn:
        np.testing.assert_array_equal(trace.logits, state.trace.logits)
        assert options == {"layer": 0, "head": 0, "vmax": 1, "focus": 4, "heard": True}


def test_a_caption_names_the_graph_the_network_the_direction_and_each_edit():
    state = State()
    state.apply({"kind": "gatv2", "focus": 22, "heard": True})
    state.edits = [("cut", 22, 16), ("mute", 0, 1)]
    words = "Unreliable neighbours.*GATv2.*Heard by.*from 22.*between 22 and 16.*Muted head 2"
    assert re.search(words, caption(state.snapshot(), "graph"))


def test_repeated_names_are_told_apart_by_their_ids():
    graph = gatviz.Graph([[0], [1]], [1, 2, 3, 4], names=["Ann", "Bo", "Ann", ""])
    assert plot_parts(State.showing(graph).snapshot())["scene"]["name"] == [
        "Ann (0)",
        "Bo",
        "Ann (2)",
        "3",
    ]
