"""Long names, a phone's first screen, and notices that stay true."""

import itertools

import numpy as np
from driving import PLOT

PHONE = {"size": (390, 800), "has_touch": True, "is_mobile": True}
NAME_BOXES = f"""(host) => {{
    const view = ({PLOT})(host), pen = document.createElement("canvas").getContext("2d")
    const {{x, y, text}} = view.model.renderers.find((r) => r.data_source.name === "names")
        .data_source.data
    pen.font = `bold 11px ${{getComputedStyle(host).fontFamily}}`
    return [...text].map((name, k) => [name, view.frame.x_scale.compute(x[k]),
        view.frame.y_scale.compute(y[k]), pen.measureText(name).width])
}}"""


def is_cut_off(part):
    return part.evaluate("(e) => e.scrollWidth > e.clientWidth")


def test_long_names_do_not_cover_each_other(site, visit, tmp_path):
    names = [f"Colleague no. {k}" for k in range(80)]
    pairs = {(0, k) for k in range(1, 9)} | {
        (a, b) for a, b in np.random.default_rng(0).integers(80, size=(260, 2)) if a != b
    }
    rows = [f"{names[a]},{names[b]}" for a, b in sorted(pairs)]
    (tmp_path / "links.csv").write_text("\n".join(["source,target", *rows]))
    app = visit(site.url, size=(1100, 700)).upload(tmp_path / "links.csv")
    app(".find").fill(names[0])
    app(".find").press("Enter")
    boxes = app.settled().press("Test")(".graph .plot").evaluate(NAME_BOXES)
    assert len(boxes) > 8
    for (one, x, y, width), (other, u, v, across) in itertools.combinations(boxes, 2):
        assert abs(x - u) >= (width + across) / 2 or abs(y - v) >= 11, (one, other)


def test_a_phone_shows_where_a_lesson_starts_and_what_follows_it(site, visit):
    app = visit(site.url, **PHONE).press("Learn").press("Lessons")
    app.root.get_by_text("Two hops").tap()
    assert app.settled()(".lesson h2").bounding_box()["y"] >= 0
    for name in ("Next", "Next", "Next", "Finish"):
        app.press(name)
    assert app("nav").bounding_box()["y"] >= 0


def test_a_phone_shows_the_classes_names_and_the_whole_of_training(site, visit):
    app = visit(f"{site.url}?graph=karate&focus=16", **PHONE)
    assert [is_cut_off(name) for name in app(".chances .chip").all()] == [False, False]
    app.press("Train live").press("Step")
    panel, chart, matrix = (
        app(part).first.bounding_box() for part in ("aside", ".chart svg", ".matrix .plot")
    )
    assert chart["y"] + chart["height"] <= panel["y"] + panel["height"] <= matrix["y"]
    assert matrix["y"] + matrix["height"] <= 800


def test_a_notice_of_an_edit_set_aside_goes_when_the_edit_is_back(site, visit):
    app = visit(f"{site.url}?edits=mute-0-3")
    assert "set aside" in app.drag("heads", 0).notice()
    assert app.drag("heads", 3 / 7).readouts()["Changed"] == "1 edit"
    assert app.notice() == ""
