"""Each use of a private part of Bokeh or Panel, on a real server in this process."""

import asyncio
import contextlib
import socket
import subprocess
import sys

import panel as pn
import psutil
import pytest
from bokeh.document import Document
from panel.custom import JSComponent
from panel.io.server import get_server
from sessions import until
from tornado.httpclient import HTTPClientError
from visitors import Visitor

import gatviz
from gatviz.hosts import internals

pytestmark = pytest.mark.internals


@contextlib.asynccontextmanager
async def serving(apps):
    brief = {"check_unused_sessions_milliseconds": 50, "unused_session_lifetime_milliseconds": 1500}
    server = get_server(apps, address="127.0.0.1", show=False, location=False, **brief)
    server.start()
    try:
        yield server, f"http://127.0.0.1:{server.port}/"
    finally:
        server.stop()


def has_no_delay(port):
    """Asks the operating system about the server's end of each open connection."""
    for each in psutil.Process().net_connections():
        if each.laddr.port == port and each.status == psutil.CONN_ESTABLISHED:
            with socket.fromfd(each.fd, socket.AF_INET, socket.SOCK_STREAM) as copy:
                yield bool(copy.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))


def test_a_view_from_arrival_to_departure():
    async def scenario():
        page, busy = gatviz.explore(), []
        async with serving(page) as (server, url):
            visitor = await (await Visitor().arrive(url)).settled()
            (channel,), (session,) = page.views.values(), server.get_sessions()
            assert internals.event_loop_of(session.document) is asyncio.get_running_loop()
            assert list(has_no_delay(server.port)) == [True]

            receive = channel._handle_msg
            channel._handle_msg = lambda data: (busy.append(pn.state.busy), receive(data))
            await until(lambda: not pn.state.busy)
            await visitor.ask("set", {"noise": 1})
            assert set(busy) == {False}

            assert channel.session.is_watched()
            visitor.leave()
            await until(lambda: not channel.session.is_watched())
            await until(lambda: not page.views)
            assert not page.state.param.watchers["noise"]["value"]

    asyncio.run(scenario())


def test_the_origin_check_changes_for_our_app_alone():
    async def is_accepted(url, name, host=None):
        try:
            (await Visitor().arrive(url, Origin=f"http://{name}", Host=host or name)).leave()
        except HTTPClientError as error:
            assert error.code == 403
            return False
        return True

    async def scenario():
        async with serving({"/": gatviz.explore(), "/other": gatviz.explore()}) as (server, url):
            names = ("127.0.0.1:8", "localhost:8", "unlisted.example")
            before = [await is_accepted(f"{url}other", name) for name in names]
            internals.check_origins(internals.root_app_of(server))
            assert [await is_accepted(url, name) for name in names] == [True, True, False]
            assert not await is_accepted(url, "localhost:9", host="localhost:8")
            assert [await is_accepted(f"{url}other", name) for name in names] == before

    asyncio.run(scenario())


def test_in_a_user_s_app_a_site_that_takes_this_machine_s_address_gets_no_data():
    async def gets_data(url, name):
        with contextlib.suppress(HTTPClientError):  # before Tornado 6.6, Bokeh refuses it
            visitor = await Visitor().arrive(url, Origin=f"http://{name}", Host=name)
            await visitor.ask("set", {"noise": 1})
            visitor.leave()
            return "frame" in visitor.last
        return False

    async def scenario():
        async with serving(gatviz.explore()) as (server, url):
            assert await gets_data(url, f"localhost:{server.port}")
            assert not await gets_data(url, f"unlisted.example:{server.port}")

    asyncio.run(scenario())


def test_panel_adds_no_stylesheet():
    class Usual(JSComponent):
        _esm = "export function render() {}"

    assert Usual().get_root(Document()).stylesheets
    assert gatviz.explore().get_root(Document()).stylesheets == []


def test_we_can_tell_whether_panel_is_loaded():
    script = (
        "import panel; from gatviz.hosts.internals import is_panel_loaded as loaded\n"
        "assert not loaded(); panel.extension(); assert loaded()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
