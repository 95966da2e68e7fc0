"""Starting servers and driving the page as a person would. Benchmarks use these too."""

import contextlib
import functools
import http.server
import os
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

CHECKOUT = Path(__file__).parents[1]
PATIENCE = int(os.environ.get("GATVIZ_PATIENCE", 90))  # seconds


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def quiet_chromium(playwright, path, *more):
    # Nothing but loopback resolves, so a stray request fails here instead of leaving the machine.
    rules = "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    flags = ["--disable-background-networking", f"--host-resolver-rules={rules}", *more]
    return playwright.chromium.launch(executable_path=path, args=flags)


class Server:
    """A process that listens on a loopback port, with its output in a file."""

    def __init__(self, folder, command, port, path="/", ready="/", env=None, cwd=None):
        self.port, self.url = port, f"http://127.0.0.1:{port}{path}"
        self.command, self.ready = [str(word) for word in command], ready
        self.log, self.cwd = Path(folder) / f"server-{port}.log", cwd or folder
        self.env = os.environ | (env or {})

    @classmethod
    def panel(cls, folder, app=CHECKOUT / "app", *arguments):
        port = free_port()
        command = [sys.executable, "-m", "panel", "serve", app, "--port", port, *arguments]
        command += ["--address", "127.0.0.1"]
        return cls(folder, command, port, f"/{Path(app).stem}", "/static/js/bokeh.min.js")

    @classmethod
    def gatviz(cls, folder, *arguments, prefix="", env=None):
        port = free_port()
        command = [sys.executable, "-m", "gatviz", "serve", *arguments, "--port", port]
        command += ["--prefix", prefix] if prefix else []
        return cls(folder, command, port, f"{prefix}/", f"{prefix}/health", env)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.env, cwd=self.cwd, process_group=0
            )
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and self.process.poll() is None:
            with contextlib.suppress(OSError):
                urllib.request.urlopen(f"http://127.0.0.1:{self.port}{self.ready}").close()
                return self
            time.sleep(0.05)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def stop(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, 9)
        self.process.wait()

    __enter__ = start

    def __exit__(self, error, *_):
        self.stop()
        assert error or "Traceback" not in self.log.read_text(), self.log.read_text()


@contextlib.contextmanager
def static_site(folder):
    """A course site that runs no Python of ours: files on a second loopback origin."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


# Runs on a plot's element. The figure's own scales and sources are what is on the canvas.
PLOT = """(host) => [...Bokeh.index].find((view) => host.contains(view.el))"""


class Gatviz:
    """One explorer: in a page, in a frame, or among others in a notebook."""

    def __init__(self, page, within=None):
        self.page, self.problems = page, []
        self.root = (within or page).locator(".gatviz")
        if within is None:
            page.set_default_timeout(PATIENCE * 1000)
            page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
            page.on("console", lambda m: m.type in ("error", "warning") and self._note(m.text))
            page.on("request", self._check_host)

    def _note(self, text):
        if "willReadFrequently" not in text:  # advice that our own look at the canvas prompts
            self.problems.append(text)

    def _check_host(self, request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.hostname not in ("localhost", "127.0.0.1"):
            self.problems.append(f"asked another host: {request.url}")

    def __call__(self, selector):
        return self.root.locator(selector)

    def settled(self):
        self.root.and_(self.root.locator('xpath=self::*[@data-busy="false"]')).wait_for()
        self.root.evaluate(
            "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
        )
        return self

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()
        return self.settled()

    def choose(self, field, value):
        self(f'[data-field="{field}"]').select_option(value)
        return self.settled()

    def drag(self, field, share, release=True):
        """Drag a slider's handle to this share of its track."""
        slider = self(f'[data-field="{field}"]')
        slider.scroll_into_view_if_needed()
        box = slider.bounding_box()
        now = slider.evaluate("(s) => (s.value - s.min) / (s.max - s.min)")
        for along, steps in ((now, 1), (share, 3)):
            x = box["x"] + 8 + along * (box["width"] - 16)
            self.page.mouse.move(x, box["y"] + box["height"] / 2, steps=steps)
            if steps == 1:
                self.page.mouse.down()
        if release:
            self.page.mouse.up()
        return self.settled()

    def value(self, field):
        return float(self(f'label:has([data-field="{field}"]) output').inner_text().rstrip("%"))

    def columns(self, plot, source):
        return self(f".{plot} .plot").evaluate(
            f"""(host, name) => Object.fromEntries(Object.entries(({PLOT})(host).model.document
                .get_model_by_name(name).data).map(([key, column]) => [key, [...column]]))""",
            source,
        )

    def point(self, plot, x, y):
        """Where a point in a plot's own units is on the screen."""
        host = self(f".{plot} .plot")
        host.scroll_into_view_if_needed()
        across, down = host.evaluate(
            f"""(host, [x, y]) => {{ const {{frame}} = ({PLOT})(host)
                return [frame.x_scale.compute(x), frame.y_scale.compute(y)] }}""",
            [float(x), float(y)],
        )
        box = host.bounding_box()
        return box["x"] + across, box["y"] + down

    def click(self, plot, x, y):
        self.page.mouse.click(*self.point(plot, x, y))
        return self.settled()

    def hover(self, plot, x, y):
        self.page.mouse.move(*self.point(plot, x, y))
        return self(".tooltip").inner_text().splitlines()

    def readouts(self):
        return dict(
            zip(
                self(".readouts dt").all_inner_texts(),
                self(".readouts b").all_inner_texts(),
                strict=False,
            )
        )

    def focus(self):
        return self('[data-focus="name"]').text_content()

    def bars(self):
        names, weights = (self(f".bars .{part}").all_text_contents() for part in ("who", "alpha"))
        return dict(zip(names, map(float, weights), strict=True))

    def notice(self):
        return self(".notice span").text_content()

    def link(self):
        """The address, once it has caught up with the view."""
        self.page.wait_for_timeout(350)
        return self.page.evaluate("location.href")

    def picture(self):
        """Everything that two visitors at one link must agree on."""
        cells, discs = self.columns("matrix", "cells"), self.columns("graph", "discs")
        return {
            "readouts": self.readouts(),
            "focus": self.focus() and (self.focus(), self('[data-focus="entropy"]').text_content()),
            "cells": [*map(int, cells["left"]), *map(int, cells["top"]), *cells["alpha"]],
            "discs": [discs[name] for name in ("x", "y", "fill_color")],
            "controls": [self.value(field) for field in ("heads", "temperature", "noise")],
        }

    def download(self, name, folder):
        with self.page.expect_download() as download:
            self.root.get_by_role("button", name=name, exact=True).click()
        path = Path(folder) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def upload(self, *files):
        self(".drop input").set_input_files(files)
        self.page.wait_for_timeout(100)
        return self.settled()

    def scrolls(self):
        """The parts that have a scrollbar, or that hold more than they show."""
        return self.root.evaluate(
            """(root) => [document.documentElement, root,
                ...root.querySelectorAll(".main, .stage, .focus, aside, .thumbnails")]
                .filter((e) => e.scrollHeight > e.clientHeight + 1
                    || e.scrollWidth > e.clientWidth + 1)
                .map((e) => e.className || e.tagName)"""
        )


def number_in(text):
    return float(re.search(r"-?[\d.]+", text.replace("−", "-"))[0])
