import re
from pathlib import Path

import pytest
from driving import Gatviz, static_site
from expected import assert_shows
from samples import block_graph

import gatviz
from gatviz.lessons.lesson import built_in_lessons
from gatviz.state.state import State

HOSTILE = "</script><b>x"


@pytest.fixture(scope="module")
def default_file(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("offline") / "gatviz.html"
    gatviz.export(path)
    return path


def follow_sliders(app, state, shares):
    for field, share in shares.items():
        value = app.drag(field, share).value(field)
        setattr(state, field, int(value) if field == "heads" else value)
        assert_shows(app, state)


def test_the_default_file_is_small_and_gives_the_core_s_numbers(default_file, visit):
    assert default_file.stat().st_size <= 3e6
    app, state = visit(default_file.as_uri(), offline=True), State()
    assert_shows(app, state)
    state.focus = 26
    assert_shows(app.click("graph", *state.snapshot().arrangement.positions[26]), state)
    for shares in ((0, 1, 0), (1, 0, 1), (0.4, 0.3, 0.55), (0.7, 0.8, 0.2)):
        follow_sliders(
            app, state, dict(zip(("heads", "temperature", "noise"), shares, strict=True))
        )
    state.head = -1
    assert_shows(app.press("Layer 1, mean of the heads"), state)
    plain_mean = state.snapshot().baseline_accuracy["plain_mean"]
    assert app.readouts()["Plain mean"] == f"{plain_mean.value:.1%}"

    for field, fewest in (("temperature", 17), ("noise", 11)):
        slider, seen = app(f'[data-field="{field}"]'), set()
        slider.press("Home")
        for _ in range(30):
            seen.add(app.settled().value(field))
            slider.press("ArrowRight")
        assert len(seen) >= fewest


def test_the_documented_snippets_work_in_a_strict_sandbox(default_file, visit):
    teaching = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text()
    snippet = re.search(r'<iframe src="gatviz.html".*?</iframe>', teaching, re.S)[0]
    assert 'sandbox="allow-scripts"' in snippet
    (default_file.parent / "index.html").write_text(f'<link rel="icon" href="data:,">{snippet}')
    with static_site(default_file.parent) as course:
        page = visit(course, wait=False).page
        app, state = Gatviz(page, page.frame_locator("iframe")).settled(), State()
    state.focus = 7
    assert_shows(app.click("matrix", 30, 7.5), state)
    follow_sliders(app, state, {"temperature": 0.2})


def test_own_names_stay_text(visit, tmp_path):
    base = block_graph(24)
    names = [HOSTILE, "東京", "=1+1", *map(str, range(21))]
    classes = [HOSTILE, "<i>", "b", "c"]
    graph = gatviz.Graph(base.edge_index, base.x, base.y, node_ids=names, class_names=classes)
    network = gatviz.train(graph, epochs=20, heads=2)
    gatviz.export(tmp_path / "own.html", graph, network, megabytes=0.7)
    app, state = visit((tmp_path / "own.html").as_uri()), State.showing(graph, network)
    state.focus, row = 0, state.snapshot().arrangement.rank[0] + 0.5
    assert_shows(app.click("matrix", 3, row), state)
    assert app.hover("matrix", row, row)[1] == f"i = {HOSTILE} (attends)"
    assert HOSTILE in app(".legend").inner_text()
    assert app(".legend b, .legend i, .tooltip b").count() == 0
    assert app('[data-field="heads"]').is_disabled()
    state.layer = 1
    follow_sliders(app.press("Layer 2, head 1"), state, {"noise": 0.5, "temperature": 0.1})


def test_cora_fits_ten_megabytes(data_folder, visit, tmp_path):
    gatviz.export(tmp_path / "cora.html", "cora")
    assert (tmp_path / "cora.html").stat().st_size <= 10e6
    app, state = visit((tmp_path / "cora.html").as_uri()), State.showing("cora")
    state.apply(
        {
            "heads": int(app.drag("heads", 0.2).value("heads")),
            "noise": app.drag("noise", 0.5).value("noise"),
        }
    )
    assert (state.heads, state.noise) == (2, 1)
    assert app.readouts()["Classification accuracy"] == f"{state.accuracy:.1%}"
    assert app.click("matrix", 5, 700.5).bars()


@pytest.mark.parametrize("name", ["by-hand", "limits"])
def test_a_lesson_offline_is_the_lesson_live(site, visit, tmp_path, name):
    gatviz.export(tmp_path / "lesson.html", lesson=name)
    assert (tmp_path / "lesson.html").stat().st_size <= 3e6
    apps = visit((tmp_path / "lesson.html").as_uri()), visit(f"{site.url}?lesson={name}")
    buttons = [
        b for s in built_in_lessons()[name].steps for b in (*(c[0] for c in s.choices[:1]), "Next")
    ]
    for button in buttons[:-1]:
        offline, live = (app.press(button) for app in apps)
        assert offline.picture() == live.picture()
        assert offline(".lesson p").all_inner_texts() == live(".lesson p").all_inner_texts()
        # A file cannot make edits, so it shows “Why?” without their controls.
        shown = "aside > section:visible:not(:has(.why)), .why:visible :is(p, th, td.amount)"
        assert offline(shown).all_inner_texts() == live(shown).all_inner_texts()


def test_the_download_button_gives_the_view_on_screen(site, visit, tmp_path):
    live = visit(f"{site.url}?graph=lookup&kind=gatv2&temperature=0.37&focus=query+B")
    picture = live.picture()
    path = live.press("Share").download("Download offline file", tmp_path)
    assert visit(path.as_uri()).picture() == picture


def test_the_download_keeps_the_switches_the_theme_the_edits_and_the_kind_menu(
    site, visit, tmp_path
):
    query = "graph=lookup&theme=dark&focus=key+B&heard=1&near=1&edits=cut-0-7"
    live = visit(f"{site.url}?{query}")
    offline = visit(
        live.press("Share").download("Download offline file", tmp_path).as_uri(), (700, 500)
    )
    assert (offline.root.get_attribute("data-theme"), offline.scrolls()) == ("dark", [])
    assert offline('.switch [aria-pressed="true"]').all_text_contents() == [
        "Neighbourhood",
        "Heard by",
    ]
    live.press("Share")
    for app in (live, offline):
        app.choose("kind", "gatv2")('[data-field="heads"]').press("ArrowRight")
    assert offline.settled().readouts() == live.settled().readouts()
    assert (offline.bars(), offline.readouts()["Changed"]) == (live.bars(), "1 edit")


def test_a_downloaded_lesson_opens_at_its_step_and_has_an_ending(site, visit, tmp_path):
    live = visit(f"{site.url}?lesson=temperature&step=3")
    app = visit(live.press("Share").download("Download offline file", tmp_path).as_uri())
    assert "3 of 3" in app(".lesson h2").inner_text()
    assert "finished" in app.press("Finish")(".lesson h2").inner_text()
    assert "1 of 3" in app.press("Start again")(".lesson h2").inner_text()
