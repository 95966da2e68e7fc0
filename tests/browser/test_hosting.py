"""The manual's snippets, in a real Panel app, a real MkDocs site and real reveal.js slides."""

import re
import shutil
import subprocess
import sys

import pytest
from driving import CHECKOUT, Gatviz, Server, static_site

import gatviz


def snippet(page, language, holding):
    blocks = re.findall(
        rf"```{language}\n(.*?)```", (CHECKOUT / "docs" / page).read_text("utf-8"), re.S
    )
    (found,) = (block for block in blocks if holding in block)
    return found


def test_widgets_and_a_plot_of_the_user_s_own_follow_the_explorer(visit, tmp_path):
    (tmp_path / "mine.py").write_text(snippet("reference.md", "python", "pn.bind"))
    with Server.panel(tmp_path, tmp_path / "mine.py") as server:
        app = visit(server.url.replace("127.0.0.1", "localhost"))
        page = app.page
        node = app.click("matrix", 3, 20.5).focus()
        titles = (
            "[...Bokeh.documents[0].all_models].filter((m) => m.type == 'Title').map((m) => m.text)"
        )
        page.wait_for_function(f"{titles}.includes('Entropy of node {node}')")

        bars = app.bars()
        track = page.locator(".noUi-base").bounding_box()
        page.mouse.click(track["x"] + 0.9 * track["width"], track["y"] + track["height"] / 2)
        app(".bars .alpha").first.filter(has_not_text=f"{max(bars.values()):.3f}").wait_for()
        assert list(app.bars().values()) == pytest.approx([1 / len(bars)] * len(bars), abs=0.01)
        page.close()


@pytest.fixture(scope="module")
def embed(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("embed") / "gatviz.html"
    gatviz.export(path, embed=True, megabytes=0.9)
    return path


def assert_works(page):
    app = Gatviz(page, page.frame_locator("iframe")).settled()
    assert app.scrolls() == []
    box = app(".matrix .plot").bounding_box()  # slides are scaled, so this goes by the screen
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert sum(app.settled().bars().values()) > 0.5
    assert "cells" not in app(".matrix .note").text_content()


def test_in_an_mkdocs_site(embed, visit, tmp_path):
    pytest.importorskip("mkdocs", reason="needs MkDocs")
    (tmp_path / "docs").mkdir()
    shutil.copy(embed, tmp_path / "docs")
    (tmp_path / "docs" / "week3.md").write_text(
        f"# Week 3\n\n{snippet('teaching.md', 'html', '../')}"
    )
    # The default theme would fetch its syntax highlighter from another host.
    (tmp_path / "mkdocs.yml").write_text(
        "site_name: Course\ntheme: {name: mkdocs, highlightjs: false}"
    )
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q"], cwd=tmp_path, check=True)
    with static_site(tmp_path / "site") as course:
        assert_works(visit(f"{course}/week3/", wait=False).page)


def test_on_a_reveal_js_slide(embed, visit, tmp_path):
    reveal = CHECKOUT / "node_modules" / "reveal.js" / "dist"
    if not reveal.exists():
        pytest.skip("needs reveal.js: run `make node_modules`")
    for file in (embed, reveal / "reveal.js", reveal / "reveal.css"):
        shutil.copy(file, tmp_path)
    (tmp_path / "index.html").write_text(
        '<!DOCTYPE html><link rel="icon" href="data:,"><link rel="stylesheet" href="reveal.css">'
        '<div class="reveal"><div class="slides"><section>Attention</section>'
        f"{snippet('teaching.md', 'html', 'data-src')}</div></div>"
        '<script src="reveal.js"></script><script>Reveal.initialize({transition: "none"})</script>'
    )
    with static_site(tmp_path) as course:
        page = visit(course, wait=False).page
        page.locator(".reveal.ready").wait_for()
        page.keyboard.press("ArrowRight")
        assert_works(page)
