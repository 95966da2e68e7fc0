import re

import numpy as np
import pytest
from driving import number_in
from expected import assert_shows
from scipy import special

from gatviz.lessons.lesson import built_in_lessons
from gatviz.state.settings import Edit
from gatviz.state.state import State


def test_how_it_works_typesets_three_equations(site, visit):
    app = visit(site.url).press("Learn")
    assert app("math:visible").count() == 3
    assert "semi-supervised node classification" in app("aside").inner_text()


def numbers(app, term):
    cells = app(f'tr[data-node] td[data-term="{term}"]').all_inner_texts()
    return np.array([[number_in(word) for word in cell.split()] for cell in cells]).squeeze()


def row_of(app, label):
    text = app(f'.worked tr:has(> th:text-is("{label}")) td').last.inner_text()
    return np.array([number_in(word) for word in text.split()])


@pytest.mark.parametrize("kind", ["gat", "gatv2"])
def test_a_student_with_a_calculator_can_check_the_arithmetic(site, visit, kind):
    app = visit(f"{site.url}?focus=31&panel=arithmetic&temperature=0.5&kind={kind}&head=2")

    def check(shown, worked_out):
        np.testing.assert_allclose(shown, worked_out, atol=0.012)

    def leaky(u):
        return np.where(u > 0, u, 0.2 * u)

    app(".worked summary").first.click()
    W = [[number_in(w) for w in row.split()] for row in app("details[open] tr").all_inner_texts()]
    z, own = numbers(app, "W h_j"), app("tr[data-node] th").all_inner_texts().index("itself")
    check(z, numbers(app, "h_j") @ np.transpose(W))
    a = [[number_in(w) for w in row.split()] for row in app(".given td").all_inner_texts()]
    if kind == "gat":
        halves = numbers(app, "a_left · W h_i"), numbers(app, "a_right · W h_j")
        check(halves[0], z[own] @ a[0])
        check(halves[1], z @ a[1])
        check(numbers(app, "e"), leaky(sum(halves)))
    else:
        check(numbers(app, "e"), leaky(numbers(app, "V h_i") + z) @ a[0])
    alpha = numbers(app, "alpha")
    check(alpha, special.softmax(numbers(app, "e") / 0.5))
    check(alpha, list(app.bars().values()))
    total = alpha @ z + row_of(app, "bias")
    check(row_of(app, "ELU"), np.where(total > 0, total, np.expm1(total)))


def test_pointing_at_a_term_lights_its_numbers_its_edge_and_its_cell(site, visit):
    app = visit(f"{site.url}?focus=31&panel=arithmetic")
    app('.equations [data-term="alpha"]').hover()
    assert app("tr[data-node] td.lit").count() == 5
    neighbour = int(app("tr.lit").first.get_attribute("data-node"))
    assert app.columns("matrix", "frames")["left"][-1] == neighbour
    colours = app.columns("graph", "focus_edges")["line_color"]
    assert colours.count(colours[0]) == 1


def test_on_cora_attention_is_plainly_nearly_uniform(data_folder, site, visit):
    app = visit(f"{site.url}?graph=cora&panel=matters")
    verdict = app('[data-slot="matters"] .verdict').inner_text()
    assert "is nearly uniform" in verdict
    assert "makes no clear difference" in verdict
    assert app(".layer").count() == 2
    assert app.scrolls() == ["ASIDE"]


def test_mute_cut_and_undo(site, visit):
    app, state = visit(f"{site.url}?focus=22&panel=whatif"), State()
    state.focus, state.edits = 22, (Edit("mute", 0, 0),)
    assert_shows(app.press("Head 1"), state)
    app('button[data-key="cut 22 16"]').click()
    state.edits += (Edit("cut", 22, 16),)
    assert_shows(app.settled(), state)
    flips = state.snapshot().flipped.sum()
    assert f"{flips} predictions flipped" in app("aside").inner_text()
    assert app.columns("graph", "marks")["marker"].count("square") == flips
    state.edits = ()
    assert_shows(app.press("Undo").press("Undo"), state)

    state.mixing = app.drag("mixing", 0.8).value("mixing") / 100
    assert state.mixing > 0.7
    assert_shows(app, state)


def test_training_live(site, visit):
    app = visit(f"{site.url}?panel=train")
    trained = app.picture()

    def epoch():
        return int(app(".epoch").inner_text())

    untrained = app.press("Reset").picture()
    assert epoch() == 0
    assert untrained["cells"] != trained["cells"]
    assert app.press("Step").press("Step").picture()["cells"] != untrained["cells"]
    assert epoch() == 2

    app.press("Play")(".epoch").filter(has_text=re.compile(r"\d\d")).wait_for()
    app('[data-key="play"]').click(delay=300)  # a slow click, while frames keep arriving
    app.settled().page.wait_for_timeout(200)
    assert app('[data-key="play"]').inner_text() == "Play"
    paused = epoch()
    assert len(app("polyline").first.get_attribute("points").split()) == paused + 1
    app.drag("temperature", 0.2).page.wait_for_timeout(200)
    assert epoch() == paused < 120

    app.press("Play").drag("heads", 0)  # other settings end it
    state = State()
    state.apply({"heads": 1, "temperature": app.value("temperature")})
    app.page.wait_for_timeout(200)
    assert_shows(app.settled(), state)
    assert "trained for 120 epochs" in app("aside").inner_text()


@pytest.mark.parametrize("name", built_in_lessons())
def test_a_student_can_finish_each_lesson(site, visit, name):
    app, lesson = visit(site.url).press("Learn").press("Lessons"), built_in_lessons()[name]
    app(".lessons button").filter(has_text=lesson.title).click()
    for number, step in enumerate(lesson.steps, 1):
        assert f"{number} of {len(lesson.steps)}" in app.settled()(".lesson h2").inner_text()
        if step.choices:
            app.press(step.choices[0][0])
            assert app(".mark").inner_text() in ("✓ Right.", "✕ Not quite.")
        assert "{" not in app(".lesson").inner_text()
        assert set(app.scrolls()) <= {"ASIDE"}
        if number < len(lesson.steps):
            app.press("Next")
    assert visit(app.link()).picture() == app.picture()
    assert app.press("Finish")(".lesson, .changed").count() == 0


def test_a_lesson_says_when_its_text_no_longer_fits(site, visit):
    app = visit(f"{site.url}?lesson=temperature&step=2")
    assert not app(".strayed-note").is_visible()
    sliders = app(".controls").bounding_box()
    assert app.drag("noise", 0.9)(".strayed-note").is_visible()
    assert app(".controls").bounding_box() == sliders
    assert not app.press("Reset step")(".strayed-note").is_visible()


@pytest.mark.parametrize("size", [(1366, 768), (1000, 680), (390, 844)])
def test_the_arithmetic_is_never_cut_off_and_a_term_leads_to_its_numbers(site, visit, size):
    app = visit(f"{site.url}?lesson=by-hand&step=3", size)
    assert app(".scroll").evaluate_all("(all) => all.every((e) => e.scrollWidth <= e.clientWidth)")
    app.press("ELU")
    expect = pytest.importorskip("playwright.sync_api").expect
    expect(app('td[data-term="output"]')).to_be_in_viewport(ratio=0.99)


def test_the_lookup_verdict_rests_on_enough_nodes(site, visit):
    app = visit(f"{site.url}?graph=lookup&kind=gatv2&panel=matters")
    assert "lowers accuracy" in app(".verdict").inner_text()
    assert "120 unseen nodes" in app('[data-slot="matters"]').inner_text()
