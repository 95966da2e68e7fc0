"""Sliders, clicks, keys and the tooltip, driven as a person would."""

import pytest
from driving import PLOT

PHONE = {"size": (390, 700), "has_touch": True, "is_mobile": True}


def output(app, field):
    return app.settled()(f'label:has([data-field="{field}"]) output').inner_text()


def near_handle(app, field, position, off):
    """The point `off` pixels to the right of where the handle is at this position."""
    slider = app(f'[data-field="{field}"]')
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    share = slider.evaluate("(s, at) => (at - s.min) / (s.max - s.min)", position)
    return round(box["x"] + 8 + share * (box["width"] - 16) + off), box["y"] + box["height"] / 2


def box_of(app, plot):
    return app(f".{plot} .plot").evaluate(
        f"""(host) => {{ const {{x_range: x, y_range: y}} = ({PLOT})(host).model
            return [x.min, x.max, y.min, y.max] }}"""
    )


def has_keys(part):
    return part.evaluate("(e) => e.getRootNode().activeElement === e")


def test_a_mouse_and_a_finger_reach_every_default(site, visit):
    app = visit(f"{site.url}?panel=whatif", has_touch=True)
    positions = {"heads": 4, "temperature": 0, "noise": 0.6, "mixing": 0.15}
    defaults = {field: output(app, field) for field in positions}
    mouse, finger = (app.page.mouse.click, 2), (app.page.touchscreen.tap, -4)
    for width, (press, off) in [
        (390, finger),
        (390, mouse),
        (1366, finger),
        (1440, mouse),
        (1920, mouse),
    ]:
        app.page.set_viewport_size({"width": width, "height": 800})
        for field, position in positions.items():
            if width > 390 and field in ("heads", "mixing"):
                continue  # their few steps only grow wider
            app(f'[data-field="{field}"]').press("End")
            assert output(app, field) != defaults[field]
            press(*near_handle(app, field, position, off if field != "mixing" else off / 2))
            assert output(app, field) == defaults[field], (width, field)


def test_a_link_keeps_its_exact_value_and_keys_lead_back_to_the_default(site, visit):
    app = visit(f"{site.url}?temperature=0.937&noise=0.62")
    app.press("Layer 1, head 2")
    assert output(app, "temperature") == "0.937"
    assert "temperature=0.937" in app.link()
    for key, after in (("Right", "1.00"), ("Right", "1.10"), ("Left", "1.00"), ("Left", "0.90")):
        app('[data-field="temperature"]').press(f"Arrow{key}")
        assert output(app, "temperature") == after
    for after in ("0.61", "0.60", "0.59"):
        app('[data-field="noise"]').press("ArrowLeft")
        assert output(app, "noise") == after


def test_the_tooltip_follows_the_picture(site, visit):
    app = visit(f"{site.url}?focus=3")
    before = app.hover("matrix", 9.5, 3.5)[0]
    app('[data-field="temperature"]').press("End")
    after = app.settled()(".tooltip div").first.inner_text()
    assert before != after == f"α = {app.bars()['9']:.3f}"


def slow_double_click(app, button):
    """The page answers the first click before the second comes."""
    button.hover()
    for count in (1, 2):
        app.page.mouse.down(click_count=count)
        app.page.mouse.up(click_count=count)
        app.settled()


def test_a_double_click_acts_once_unless_the_button_is_for_repeating(site, visit):
    app = visit(f"{site.url}?focus=22&panel=whatif")
    button = lambda name: app.root.get_by_role("button", name=name, exact=True)  # noqa: E731
    slow_double_click(app, app('[data-key^="cut"]').first)
    assert app.readouts()["Changed"] == "1 edit"

    slow_double_click(app, button("Zoom into the matrix"))
    left, right, *_ = box_of(app, "matrix")
    assert right - left == 48 / 4

    visited = [app.press("Next mistake").focus() for _ in range(2)]
    app.press("Previous mistake").press("Previous mistake")
    slow_double_click(app, button("Next mistake"))
    assert app.focus() == visited[1]

    app.press("Train live").press("Step")
    epoch = int(app(".epoch").inner_text())
    slow_double_click(app, button("Step"))
    assert int(app(".epoch").inner_text()) == epoch + 2

    app.page.goto(f"{site.url}?lesson=temperature")
    slow_double_click(app.settled(), button("Next"))
    assert "2 of 3" in app(".lesson h2").inner_text()


def test_zoomed_plots_follow_the_focus(site, visit):
    app = visit(f"{site.url}?focus=0")
    for plot in ("graph", "matrix") * 2:
        app.press(f"Zoom into the {plot}")

    def assert_in_sight():
        nodes = app.settled().columns("graph", "focus_nodes")
        left, right, low, high = box_of(app, "graph")
        assert right - left == pytest.approx(0.25)
        assert left < nodes["x"][0] < right and low < nodes["y"][0] < high
        assert box_of(app, "matrix")[2] <= int(app.focus()) < box_of(app, "matrix")[3]

    app(".matrix .plot").press("ArrowUp")
    assert_in_sight()
    app(".find").fill("22")
    app(".find").press("Enter")
    assert_in_sight()
    app(".bars button").first.click()
    assert_in_sight()
    for _ in range(2):
        app.press("Next mistake")
        assert_in_sight()
    box = box_of(app, "matrix")
    assert box_of(app.click("matrix", box[0] + 1, box[2] + 1.5), "matrix") == box


def test_keys_work_after_a_click_and_go_in_and_out_of_panels(site, visit):
    app = visit(site.url)
    keys, entry = app.page.keyboard, app("nav button").first
    app.click("matrix", 5, 5.5)
    keys.press("ArrowDown")
    assert app.settled().focus() == "6"
    keys.press("Tab")
    assert has_keys(app(".thumbnails button").first)

    assert app("nav button:visible").all_inner_texts() == [
        "Learn",
        "Test",
        "Train live",
        "Your data",
        "Share",
    ]
    entry.press("Enter")
    assert has_keys(app.settled()("aside"))
    assert has_keys(app.press("The arithmetic")('.tabs [aria-pressed="true"]'))
    assert app(".worked").is_visible() and entry.get_attribute("aria-expanded") == "true"
    keys.press("Escape")
    assert not app.settled()("aside").is_visible()
    assert has_keys(entry) and app.focus() == "6"
    assert has_keys(app.press("Share").press("Close this panel")("nav button:visible").last)
    app.press("Learn").press("Lessons")(".lessons button").first.click()
    assert has_keys(app.settled()('.lesson [data-key="next"]'))


def test_a_phone_shows_a_plot_beside_the_sliders_and_a_tapped_cell_s_value(site, visit):
    app = visit(site.url, **PHONE)
    sliders, matrix = app(".sliders").bounding_box(), app(".matrix .plot").bounding_box()
    assert sliders["y"] < matrix["y"] < 700 - matrix["height"]
    graph_at = app(".graph .plot").bounding_box()
    app.page.touchscreen.tap(*app.point("matrix", 9.5, 3.5))
    assert app.settled()(".tooltip div").first.inner_text() == f"α = {app.bars()['9']:.3f}"
    assert app(".graph .plot").bounding_box() == graph_at

    app(".graph .plot").evaluate("(plot) => plot.scrollIntoView({block: 'end'})")
    sliders, card, graph = (
        app(part).bounding_box() for part in (".sliders", ".focus", ".graph .plot")
    )
    assert sliders["y"] == 0
    assert sliders["height"] <= card["y"] <= graph["y"] - card["height"]

    app.press("Test")('[data-field="mixing"]').scroll_into_view_if_needed()
    app(".matrix .plot").evaluate("(plot) => plot.scrollIntoView({block: 'end'})")
    mixing, panel, matrix = (
        app(part).bounding_box() for part in ('[data-field="mixing"]', "aside", ".matrix .plot")
    )
    assert 0 < mixing["y"] < panel["y"] + panel["height"] <= matrix["y"] < 700
