"""Opening and sliders on a lecture hall's link (10 Mbit/s, 40 ms), against the textbook app."""

import contextlib
import tempfile
from pathlib import Path

from driving import Server
from slow_link import SlowLink

from benchmarks.painting import by_turns, chromium, open_page, settle, slide
from benchmarks.timing import heading, ms, row, times

ROUNDS = 3


def opening(browser, url: str, link: SlowLink):
    def once() -> tuple[float, int]:
        before = link.carried["down"]
        page = open_page(browser, url)  # in a new context, so nothing is cached
        first = page.evaluate("firstPaint")
        page.context.close()
        return first / 1000, link.carried["down"] - before

    return once


def sliding(page, selector: str, link: SlowLink):
    move = slide(page, selector)

    def once() -> tuple[float, int]:
        before = link.carried["down"]
        return move()[-1], link.carried["down"] - before

    return once


def main(folder: str, stack: contextlib.ExitStack) -> None:
    textbook = Path(__file__).with_name("textbook.py")
    servers = {
        "gatviz": Server.gatviz(folder, env={"GATVIZ_CACHE": folder}),
        # The link has a port of its own, and only this machine can reach either.
        "textbook": Server.panel(folder, textbook, "--allow-websocket-origin", "*"),
    }
    links = {
        name: stack.enter_context(SlowLink(stack.enter_context(server)))
        for name, server in servers.items()
    }
    ours, theirs = links.values()
    browser = stack.enter_context(chromium())
    default, cora = (settle(open_page(browser, ours.url + query)) for query in ("", "?graph=cora"))
    page = open_page(browser, theirs.url)

    sides = {}
    for name, link in links.items():
        sides["Opening on loopback", name] = opening(browser, link.server.url, link)
        sides["Opening", name] = opening(browser, link.url, link)
    for k, (field, symbol) in enumerate({"temperature": "T", "noise": "σ"}.items()):
        slider = f'[data-field="{field}"]'
        sides[f"Default scene, {symbol}", "gatviz"] = sliding(default, slider, ours)
        sides[f"Default scene, {symbol}", "textbook"] = sliding(
            page, f".noUi-base >> nth={k}", theirs
        )
        sides[f"Cora, {symbol}", "gatviz"] = sliding(cora, slider, ours)
    took = by_turns(sides, ROUNDS)

    def cell(seconds: float, size: float) -> str:
        return ms(seconds) + (f", {size / 1000:,.0f} kB" if size else "")

    heading("10 Mbit/s, 40 ms", "gatviz", "Textbook", "Ratio")
    for what in dict.fromkeys(what for what, _ in sides):
        own, other = took[what, "gatviz"], took.get((what, "textbook"))
        row(what, cell(*own), *("––" if other is None else (cell(*other), times(other[0], own[0]))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as opened:
        main(scratch, opened)
