import re
import shutil
from pathlib import Path

import pytest
from driving import Gatviz, Server, free_port, static_site
from expected import assert_shows

from gatviz.state.state import State

DOCS = Path(__file__).parents[2] / "docs"


def change_everything(app):
    app.choose("graph", "plain").press("New random graph").choose("kind", "gatv2")
    app.drag("heads", 0.3).drag("temperature", 0.4).drag("noise", 0.7)
    return app.press("Layer 1, head 2").click("matrix", 3, 17.5)


def test_a_link_survives_another_browser_and_a_restart(visit, tmp_path):
    with Server.gatviz(tmp_path) as server:
        app = visit(server.url, permissions=["clipboard-read", "clipboard-write"])
        entries = app.page.evaluate("history.length")
        picture = change_everything(app).picture()
        link = app.link()
        assert app.page.evaluate("history.length") == entries
        other = visit(link)
        assert other.picture() == picture
        other.page.close()

        server.stop()
        app(".notice").filter(has_text="connection to the server was lost").wait_for()
        with app.page.expect_navigation():
            server.start()
        assert app.settled().picture() == picture
        app.problems[:] = [p for p in app.problems if not re.search("(?i)connection|socket", p)]

        app.press("Share").press("Copy link")
        assert app.page.evaluate("navigator.clipboard.readText()") == link
        app.page.close()


def test_a_bad_parameter_falls_back_alone(site, visit):
    app = visit(f"{site.url}?heads=99&temperature=0.2&graph=<img src=x>&noise=1&utm_source=mail")
    state = State()
    state.apply({"temperature": 0.2, "noise": 1})
    assert_shows(app, state)
    assert "graph=<img src=x>, heads=99" in app.notice()
    assert "utm" not in app.notice()
    notice = visit(f"{site.url}?focus=480&noise=9&head=7&layer=3").notice()
    assert all(text in notice for text in ("no node “480”", "noise=9", "no head 7", "no layer 3"))


def test_a_link_keeps_the_focused_node_s_switches(site, visit):
    app = visit(f"{site.url}?focus=3")
    row = app.bars()
    other = visit(app.press("Heard by").press("Neighbourhood").link())
    assert other.bars() == app.bars() != row
    assert other.columns("graph", "focus_nodes") == app.columns("graph", "focus_nodes")


def test_a_dataset_that_is_not_there_leaves_the_page_usable(visit, tmp_path):
    with Server.gatviz(tmp_path, env={"GATVIZ_DATA": str(tmp_path)}) as server:
        app, state = visit(f"{server.url}?graph=cora"), State()
        assert "ind.cora" in app.notice()
        assert_shows(app, state)
        state.noise = app.drag("noise", 0.5).value("noise")
        assert "wisconsin.npz" in app.choose("graph", "wisconsin").notice()
        assert app('[data-field="graph"]').input_value() == "communities"
        assert_shows(app, state)
        app.page.close()


def test_two_embeds_on_another_site(site, visit, tmp_path):
    author = visit(f"{site.url}?temperature=0.3").press("Share")
    default = author.press("Copy embed code")(".copied").input_value()
    author(".embed-theme").select_option("dark")
    for label in ("Graph", "Heads slider"):
        author(".embed-parts").get_by_label(label, exact=True).uncheck()
    dark = author.press("Copy embed code")(".copied").input_value()
    (tmp_path / "index.html").write_text(
        f'<link rel="icon" href="data:,"><body style="height: 3000px">{default}{dark}</body>'
    )
    with static_site(tmp_path) as course:
        page = visit(course, (1500, 700), wait=False).page
        one, two = (Gatviz(page, page.frame_locator("iframe").nth(k)).settled() for k in (0, 1))
    state = State()
    state.apply({"temperature": 0.3, "focus": 20})
    assert_shows(one.click("matrix", 3, 20.5), state)
    assert (one.scrolls(), two.scrolls(), one("header").count()) == ([], [], 0)
    assert (two.focus(), two.root.get_attribute("data-theme")) == ("", "dark")
    assert (two(".graph").is_visible(), two(".slider:visible").count()) == (False, 2)

    page.mouse.move(*one.point("matrix", 20, 20))
    page.mouse.wheel(0, 300)
    page.wait_for_function("scrollY >= 300")


@pytest.mark.parametrize("query", ["", "focus=5", "lesson=temperature", "graph=karate&focus=33"])
def test_an_embed_fits_700_by_500(site, visit, query):
    assert visit(f"{site.url}?embed=1&{query}", (700, 500)).scrolls() == []


def test_behind_nginx_under_a_prefix_with_two_processes(visit, tmp_path):
    nginx = shutil.which("nginx") or pytest.skip("needs nginx")
    port = free_port()
    arguments = ["--allow-origin", f"localhost:{port}", "--processes", 2]
    with Server.gatviz(tmp_path, *arguments, prefix="/gat") as server:
        documented = re.search(r"```nginx\n(.*?)```", (DOCS / "deployment.md").read_text(), re.S)[1]
        location = documented.replace("5006", str(server.port))
        temporary = (
            f"{k}_temp_path {tmp_path}/{k};"
            for k in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; error_log stderr; events {{}}\n"
            f"http {{ access_log off; {''.join(temporary)}"
            f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
        )
        with Server(tmp_path, [nginx, "-c", tmp_path / "nginx.conf"], port, ready="/gat/health"):
            state = State()
            for state.focus in range(6):  # enough visitors to meet both processes
                app = visit(f"http://localhost:{port}/gat/?embed=1&noise=0.6")
                assert_shows(app.click("matrix", 3, state.focus + 0.5), state)
                assert f":{port}/gat/?graph=communities" in app.link()
                app.page.close()
