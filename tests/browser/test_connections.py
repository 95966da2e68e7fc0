"""Reloads, second visitors and lost connections."""

import re
import sys
import urllib.request

import pytest
from driving import Server

SCRIPT = """
import panel as pn, gatviz
from tornado.web import RequestHandler

page = gatviz.explore()

class Noise(RequestHandler):
    def get(self):
        self.write(str(page.state.noise))

    def post(self):
        page.state.noise = float(self.request.body)

options = dict(port={port}, address="127.0.0.1", websocket_origin="127.0.0.1:{port}")
options["extra_patterns"] = [("/noise", Noise)]
{start}
"""


@pytest.mark.internals
@pytest.mark.parametrize("start", ["page.show(open=False, **options)", "pn.serve"])
def test_the_state_follows_a_reloaded_tab(start, visit, tmp_path):
    def noise(new=None):
        with urllib.request.urlopen(f"{server.url}noise", new and str(new).encode()) as reply:
            return float(reply.read() or new)

    is_shared = start == "pn.serve"
    start = "pn.serve(page, show=False, **options)" if is_shared else start
    server = Server.gatviz(tmp_path)
    script = SCRIPT.format(port=server.port, start=start)
    server.command, server.ready = [sys.executable, "-c", script], "/noise"
    with server:
        app = visit(server.url)
        app.page.reload()
        assert app.settled().drag("noise", 1).value("noise") == noise() == 2
        noise(1.5)
        app('label:has([data-field="noise"]) output').filter(has_text="1.5").wait_for()
        other = visit(server.url, fresh=True)
        assert other.value("noise") == 0.6
        other.drag("noise", 0)
        assert app.value("noise") == noise() == 1.5
        assert is_shared or app.page.title().startswith("Graph Attention Network")
        for opened in (app, other):
            opened.page.close()


def test_a_lost_connection_promises_only_what_comes_back(visit, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    with Server.gatviz(tmp_path) as server:
        plain, live, upload = (visit(f"{server.url}?panel={p}") for p in ("", "train", "data"))
        assert plain.page.title().startswith("Graph Attention Network")
        live.press("Step").drag("noise", 1)
        assert "noise=2" in live.link()
        upload.upload(tmp_path / "edges.csv")
        assert upload.link().endswith("?graph=upload")
        server.stop()
        for app, words in (
            (plain, "This view will come back"),
            (live, "Your live run went with it"),
            (upload, "Your upload went with it"),
        ):
            app(".notice").filter(has_text="connection to the server was lost").wait_for()
            assert words in app.notice()
            assert ("This view will" in app.notice()) == (app is plain)
            app.page.close()
            app.problems[:] = [p for p in app.problems if not re.search("(?i)connection|socket", p)]
