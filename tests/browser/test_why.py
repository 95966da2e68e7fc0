"""The panels “Why this prediction?” and “Does attention matter?”, against Python's answers."""

import numpy as np
import pytest
from driving import Server, number_in
from samples import block_graph

import gatviz
from gatviz.state.state import State


def listed(app):
    """The open rows: α, flow, effect and the output if cut, by edge."""
    rows = [row.split("\t") for row in app(".why > .reasons tr[data-node]").all_inner_texts()]
    return {cells[0].strip(): cells[1:5] for cells in rows}


def assert_lists(app, why):
    rows = listed(app)
    assert len(rows) >= 3
    for edge, (alpha, flow, effect, _) in rows.items():
        ends = [why.node] * 2 if edge == "itself" else list(map(int, edge.split(" → ")))
        (k,) = np.flatnonzero((ends == why.edge_index.T).all(axis=1))
        assert [float(alpha), float(flow)] == pytest.approx([why.alpha[k], why.flow[k]], abs=0.006)
        if edge != "itself":
            assert number_in(effect) == pytest.approx(why.effect[k], abs=0.006)


def explained(node, **settings):
    state = State()
    state.apply(settings)
    snapshot = state.snapshot()
    return gatviz.explain(snapshot.graph, snapshot.model, node)


def test_a_click_lights_both_hops_and_lists_what_python_gives(site, visit):
    app, why = visit(f"{site.url}?graph=karate").press("Test"), explained(16, graph="karate")
    assert "Click a node" in app(".why").inner_text()
    app(".find").fill("16")
    app(".find").press("Enter")
    assert_lists(app.settled(), why)
    for view in ("Whole", "Neighbourhood"):
        widths = app.press(view).columns("graph", "focus_edges")["line_width"]
        assert len(widths) == len(why.cuts) == 7
        assert np.corrcoef(widths, why.flow[why.cuts])[0, 1] > 0.999
    app.press("Whole").press("Close this panel")
    assert len(app.columns("graph", "focus_edges")["line_width"]) == 2


def test_each_cut_gives_the_number_that_was_listed(site, visit):
    app = visit(f"{site.url}?graph=karate&focus=9&panel=whatif&temperature=0.5&noise=0.2")
    for change in (lambda: None, lambda: app.press("Head 2")):
        change()
        edge, (_, _, effect, if_cut) = [*listed(app).items()][-2]
        app.page.wait_for_timeout(500)  # or the click would count as half of a double click
        assert app.press(f"Cut {edge}")(".outcome b").all_inner_texts() == [effect, if_cut]
        assert edge not in listed(app)


def test_effects_follow_a_click_on_a_large_graph_and_old_ones_look_stale(tmp_path, visit):
    graph = block_graph(5_000, degree=4)
    np.savez(tmp_path / "large.npz", edge_index=graph.edge_index, x=graph.x, y=graph.y)
    network = gatviz.train(gatviz.load(tmp_path / "large.npz"), epochs=3, heads=2)
    network.save(tmp_path / "net")
    with Server.gatviz(tmp_path, "large.npz", "--network", "net") as server:
        app = visit(f"{server.url}?focus=7&panel=whatif")
        app.root.evaluate(
            """(root) => new MutationObserver(() => (window.seen ??= []).push(
                root.querySelector(".why.stale") ? "stale"
                    : root.querySelector(".why").innerText.includes("…") ? "flow" : "effects"))
                .observe(root.querySelector("aside"),
                    {subtree: true, childList: true, attributes: true})"""
        )
        app(".find").fill("4321")
        app(".find").press("Enter")
        why = gatviz.explain(tmp_path / "large.npz", network, 4321)
        assert_lists(app.settled(), why)
        assert len(app.columns("graph", "focus_edges")["x0"]) == len(why.cuts)
        app.drag("temperature", 0.2)
        seen = app.page.evaluate("seen")
        assert {"stale", "flow"} <= set(seen)
        assert seen[-1] == "effects"


def test_an_offline_file_keeps_the_view_and_never_shows_it_for_other_settings(tmp_path, visit):
    gatviz.export(tmp_path / "karate.html", "karate", megabytes=0.8)
    app = visit((tmp_path / "karate.html").as_uri()).press("Why this prediction?")
    app.click("graph", *State.showing("karate").snapshot().arrangement.positions[16])
    assert_lists(app, explained(16, graph="karate"))
    assert len(app.columns("graph", "focus_edges")["x0"]) == 7
    assert app(".cut:visible").count() == 0
    assert listed(app.drag("temperature", 0.1)) == {}
    assert_lists(app.press("Go back to those settings"), explained(16, graph="karate"))


def scores(app):
    titles = app('.scores th[scope="row"]').all_inner_texts()
    return dict(zip(titles, app(".scores b").all_inner_texts(), strict=True))


def test_the_verdict_is_pythons_whatever_the_sliders_say(site, visit):
    app = visit(f"{site.url}?graph=karate&heads=8&panel=matters")
    report = gatviz.assess("karate", gatviz.train("karate"))
    expected = [f"{score:.1%}" for score in report.scores.score]
    assert app(".findings p").all_inner_texts() == report.verdict.splitlines()
    assert list(scores(app).values()) == expected

    accuracy = app.drag("noise", 1).readouts()["Classification accuracy"]
    assert app(".findings p").all_inner_texts() == report.verdict.splitlines()
    assert list(scores(app).values()) == [*expected, accuracy]
    assert scores(app)["Your settings"] != scores(app)["As learned"]


def test_attention_matters_among_unreliable_neighbours_only(site, visit):
    app = visit(f"{site.url}?panel=matters")
    assert "Forcing equal weights lowers accuracy" in app("aside").inner_text()
    assert "Accuracy on 48 unseen nodes" in app("aside").inner_text()
    assert (app(".histograms svg").count(), app(".flow b").count()) == (4, 12)
    assert "Forcing equal weights makes no" in app.choose("graph", "plain")("aside").inner_text()


def test_a_network_is_not_judged_halfway_through_training(site, visit):
    app = visit(f"{site.url}?panel=train").press("Step").press("Test")
    assert "still training" in app.press("Does attention matter?")("aside").inner_text()
    assert app(".scores").count() == 0
