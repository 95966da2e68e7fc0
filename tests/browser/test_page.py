import numpy as np
import pytest
from expected import assert_shows

from gatviz.layout.spring_layout import node_radius
from gatviz.state.state import State


def position(state, node):
    return state.snapshot().arrangement.positions[node]


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_the_first_screen(site, visit, host):
    app, state = visit(site.url.replace("127.0.0.1", host)), State()
    assert app.page.title() == "Graph Attention Network: Attention Matrix View"
    assert_shows(app, state)
    baselines = state.snapshot().baseline_accuracy
    assert list(app.readouts().items())[1:] == [
        ("Plain mean", f"{baselines['plain_mean'].value:.1%}"),
        ("Features alone", f"{baselines['features_alone'].value:.1%}"),
        ("Graph edges / avg degree", "168 / 7.0"),
    ]
    assert app(".slider:visible > span").all_inner_texts() == [
        "Attention heads",
        "Softmax temperature T",
        "Feature noise σ",
    ]
    assert app(".slider:visible output").all_inner_texts() == ["4", "1.00", "0.60"]
    for words in ("Class A", "Class C", "ring: true label", "disc: prediction", "unreliable"):
        assert words in app(".legend").inner_text()
    assert "Click a node" in app(".focus").inner_text()
    assert app.scrolls() == []


def test_the_plots_are_really_painted(site, visit):
    app = visit(site.url)
    for plot in ("graph", "matrix"):
        inked = app(f".{plot} canvas.bk-layer").first.evaluate(
            "(c) => c.getContext('2d').getImageData(0, 0, c.width, c.height).data"
            ".filter((value, k) => k % 4 == 3 && value).length / c.width / c.height"
        )
        assert 0.05 < inked < 0.6


@pytest.mark.parametrize("focus", [19, 22])
def test_the_focused_node_s_edges_and_names_keep_off_its_other_neighbours(site, visit, focus):
    app = visit(f"{site.url}?focus={focus}")
    edges, names = (app.columns("graph", source) for source in ("focus_edges", "names"))
    start, control, end = (
        np.array(edges[x]) + 1j * np.array(edges[y])
        for x, y in (("x0", "y0"), ("cx", "cy"), ("x1", "y1"))
    )
    t = np.linspace(0, 1, 50)[:, None]
    curves = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
    gaps = abs(curves[..., None] - end).min(axis=0)[~np.eye(len(end), dtype=bool)]
    assert gaps.min() > 0.6 * node_radius(48)
    places = np.array(names["x"]) + 1j * np.array(names["y"])
    assert abs(places[:, None] - end).min() > 1.2 * node_radius(48)


def test_clicks_focus_and_clear(site, visit):
    app, state = visit(site.url), State()
    state.focus = 26
    assert_shows(app.click("graph", *position(state, 26)), state)
    assert len(app.bars()) == 7
    widths = app.columns("graph", "focus_edges")["line_width"]
    assert len(widths) == 6
    assert widths == sorted(widths, reverse=True)
    assert app.columns("matrix", "frames")["top"][-1] == pytest.approx(26, abs=0.2)
    assert app('[data-focus="most"]').inner_text() == "2.81"

    assert app.hover("matrix", 46.5, 3.5) == ["no edge", "i = 3 (attends)", "j = 46 (attended to)"]
    state.focus = 3
    assert_shows(app.click("matrix", 46.5, 3.5), state)
    assert app.hover("matrix", 9.5, 3.5)[0] == f"α = {app.bars()['9']:.3f}"

    state.focus = None
    assert_shows(app.click("graph", 0.01, 0.01), state)
    assert app.columns("graph", "veil")["left"] == []


@pytest.mark.parametrize(
    ("field", "ends"), [("heads", [1, 8]), ("temperature", [0.01, 20]), ("noise", [0, 2])]
)
def test_the_picture_follows_a_drag_and_keeps_the_focus(site, visit, field, ends):
    app, state = visit(f"{site.url}?focus=26"), State()
    state.focus = 26
    reached = []
    for share in (0.83, -0.1, 1.1):
        app.drag(field, share, release=False)
        reached.append(app.value(field))
        setattr(state, field, int(reached[-1]) if field == "heads" else reached[-1])
        assert_shows(app, state)
        app.page.mouse.up()
    assert reached[1:] == ends


def test_a_fast_drag_builds_no_backlog_and_the_last_value_is_drawn(site, visit):
    app, state, sent = visit("about:blank", wait=False), State(), []
    app.page.on(
        "websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame))
    )
    app.page.goto(site.url)
    app.settled()('[data-field="noise"]').evaluate(
        """(slider) => { for (let k = 0; k <= 150; k++) {
            slider.value = k / 100; slider.dispatchEvent(new Event("input")) } }"""
    )
    state.noise = 1.5
    assert_shows(app.settled(), state)
    assert sum("noise" in str(frame) for frame in sent) == 2


def test_thumbnails_new_graphs_and_kinds(site, visit):
    app, state = visit(site.url), State()
    for name, state.head in (("Layer 1, head 3", 2), ("Layer 1, mean of the heads", -1)):
        assert_shows(app.press(name), state)
    state.seed = int(app.press("New random graph").link().partition("seed=")[2].partition("&")[0])
    assert state.seed != 0
    state.kind = "gatv2"
    assert_shows(app.choose("kind", "gatv2"), state)
    state.graph = "karate"
    assert_shows(app.choose("graph", "karate"), state)
    assert (app.value("noise"), app.readouts()["Graph edges / avg degree"]) == (0, "78 / 4.6")
    assert "Mr. Hi" in app(".legend").inner_text()
    state.layer = 1
    assert_shows(app.press("Layer 2, head 1"), state)


def test_two_visitors_do_not_affect_each_other(site, visit):
    one, other = visit(site.url), visit(site.url, fresh=True)
    one.drag("noise", 1).click("matrix", 5, 5).choose("graph", "plain")
    state = State()
    state.head = 1
    assert_shows(other.press("Layer 1, head 2"), state)


def test_the_keyboard_reaches_everything(site, visit):
    app, state = visit(site.url), State()
    app(".matrix .plot").focus()
    for key, state.focus in (
        ("ArrowDown", 0),
        ("ArrowRight", 1),
        ("ArrowUp", 0),
        ("ArrowLeft", 47),
    ):
        app.page.keyboard.press(key)
        assert_shows(app.settled(), state)
    spoken = app(".stage > .spoken").text_content()
    assert spoken.startswith("Node 47, true Class C")
    assert f"41: {app.bars()['41']:.3f}" in spoken
    app.page.keyboard.press("Escape")
    assert app.settled().focus() == ""
    for field, after in (("heads", 5), ("temperature", 1.01), ("noise", 0.61)):
        app(f'[data-field="{field}"]').press("ArrowRight")
        assert after <= app.settled().value(field) < after + 0.15


def test_a_phone_stacks_the_page_and_takes_taps(site, visit):
    app, state = visit(site.url, (390, 800), has_touch=True, is_mobile=True), State()
    graph, matrix = (app(f".{name} .plot").bounding_box() for name in ("graph", "matrix"))
    assert graph["y"] > matrix["y"] + matrix["height"]
    assert app.page.evaluate("document.documentElement.scrollWidth") == 390
    taps = (26, "graph", position(state, 26)), (9, "matrix", (30, 9.5))
    for state.focus, plot, point in taps:
        app(f".{plot} .plot").evaluate("(plot) => plot.scrollIntoView({block: 'center'})")
        app.page.touchscreen.tap(*app.point(plot, *point))
        assert_shows(app.settled(), state)
        assert 0 < app(".bars").bounding_box()["y"] < 800  # the weights are in sight
    assert app(".matrix .bk-events").evaluate("(e) => getComputedStyle(e).touchAction") != "none"


def test_who_listens_finding_and_mistakes(site, visit):
    app, view = visit(site.url), State().snapshot()
    app(".find").fill("31")
    app(".find").press("Enter")
    cells = view.shown_cells.column(31)
    column = dict(
        zip(map(str, view.shown_cells.target[cells]), view.shown_alpha[cells], strict=True)
    )
    column["itself"] = column.pop("31")
    assert app.settled().press("Heard by").bars() == pytest.approx(column, abs=6e-4)

    app(".find").fill("nobody")
    app(".find").press("Enter")
    assert "No node's name contains “nobody”" in app.settled().notice()

    wrong = (view.predicted != view.graph.y).nonzero()[0]
    assert [int(app.press("Next mistake").focus()) for _ in wrong] == wrong.tolist()
    assert app('[data-focus="verdict"]').inner_text() == "✕ wrong"
