import random

import pytest

PANELS = [
    "Learn",
    "Lessons",
    "The arithmetic",
    "Test",
    "Does attention matter?",
    "Train live",
    "Your data",
    "Share",
]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(site, visit, theme):
    axe = pytest.importorskip(
        "axe_playwright_python.sync_playwright", reason="needs axe-core"
    ).Axe()
    app = visit(f"{site.url}?theme={theme}&focus=22&edits=mute-0-1")

    def serious():
        violations = axe.run(app.page).response["violations"]
        return [
            (found["id"], node["html"], node["failureSummary"])
            for found in violations
            for node in found["nodes"][:3]
            if found["impact"] in ("serious", "critical")
        ]

    assert serious() == []
    app.press("Zoom into the graph")  # which enables its Fit button
    for panel in PANELS:
        app.press(panel)
        assert serious() == []
    app.press("Learn").press("Lessons")(".lessons button").first.click()
    app.settled().press("Next")
    assert serious() == []


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_ends_where_its_link_begins(site, visit, seed):
    rng, app = random.Random(seed), visit(site.url)
    slow_or_leaving = (
        '[data-action="download"], [data-action="savePlot"], [data-argument=\'"play"\']'
    )

    def press_any_button():
        buttons = app(f"button:visible:enabled:not({slow_or_leaving})")
        buttons.nth(rng.randrange(buttons.count())).dispatch_event("click")

    def drag_any_slider():
        sliders = app('input[type="range"]:visible:enabled')
        app.drag(
            sliders.nth(rng.randrange(sliders.count())).get_attribute("data-field"), rng.random()
        )

    def click_a_plot():
        box = app(f".{rng.choice(['graph', 'matrix'])} .plot").bounding_box()
        app.page.mouse.click(
            box["x"] + rng.random() * box["width"], box["y"] + rng.random() * box["height"]
        )

    moves = [press_any_button] * 9 + [drag_any_slider, click_a_plot] * 2
    moves += [
        lambda: app.choose("graph", rng.choice(["communities", "plain", "lookup", "karate"])),
        lambda: app.choose("kind", rng.choice(["gat", "gatv2"])),
        lambda: app(".matrix .plot").press(rng.choice(["ArrowUp", "ArrowDown", "Escape"])),
    ]
    for _ in range(70):
        rng.choice(moves)()
        assert "did not work" not in app.settled().notice()

    if app(".changed:has-text('Live training')").count():
        if not app('[data-slot="train"]').is_visible():
            app.press("Train live")
        app.press("Back to the trained network")
    for fit in app(".whole").all():
        fit.dispatch_event("click")
    assert visit(app.settled().link()).picture() == app.picture()
