"""Sliders and taps on loopback, against the textbook app."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from driving import Server

import gatviz
from benchmarks.graphs import communities as large_graph
from benchmarks.painting import by_turns, chromium, open_page, settle, slide, tap
from benchmarks.timing import heading, ms, row, times
from gatviz.data.scenes import SHOWN, communities
from gatviz.models import network_file
from gatviz.state.state import State

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 5
FIELDS = {"temperature": "T", "noise": "σ"}


def servers(folder: Path) -> dict[str, Server]:
    scene = communities(np.random.default_rng([SHOWN, 0]), nodes=300)
    np.savez(
        folder / "300.npz",
        edge_index=scene.edge_index,
        x=scene.x,
        y=np.array(scene.class_names)[scene.y],
        test_mask=np.ones(300, bool),
    )
    network_file.write(State().snapshot().model, folder / "300.gat")
    large = large_graph(100_000)
    node = np.arange(large.n)  # few labels, so that the page's training ends soon
    split = {"train_mask": node < 160, "val_mask": node // 160 == 1, "test_mask": node >= 320}
    np.savez(folder / "large.npz", edge_index=large.edge_index, x=large.x, y=large.y, **split)
    return {
        "textbook": Server.panel(folder, Path(__file__).with_name("textbook.py")),
        "default": Server.panel(folder),
        "300": Server.gatviz(folder, "300.npz", "--network", "300.gat"),
        "large": Server.gatviz(folder, "large.npz"),
    }


def main(folder: Path, stack: contextlib.ExitStack) -> None:
    os.environ["GATVIZ_CACHE"] = str(folder)
    url = {name: stack.enter_context(server).url for name, server in servers(folder).items()}
    url["textbook"] = url["textbook"].replace("127.0.0.1", "localhost")
    gatviz.export(folder / "default.html")
    gatviz.export(folder / "cora.html", "cora")
    browser = stack.enter_context(chromium())
    ours = {
        "Default scene": url["default"],
        "300 nodes": url["300"],
        "Cora": f"{url['default']}?graph=cora",
        "100,000 nodes": url["large"],
        "Offline file, default scene": (folder / "default.html").as_uri(),
        "Offline file, Cora": (folder / "cora.html").as_uri(),
    }
    pages = {name: settle(open_page(browser, address)) for name, address in ours.items()}
    theirs = {"Default scene": url["textbook"], "300 nodes": f"{url['textbook']}?nodes=300"}
    theirs = {name: open_page(browser, address) for name, address in theirs.items()}

    sides = {}
    for k, field in enumerate(FIELDS):
        sides |= {
            (name, field): slide(page, f'[data-field="{field}"]') for name, page in pages.items()
        }
        sides |= {
            (name, field, "textbook"): slide(page, f".noUi-base >> nth={k}")
            for name, page in theirs.items()
        }
    took = by_turns(sides, ROUNDS)
    heading(
        "Slider to paint",
        "gatviz",
        "With predictions",
        "Textbook",
        "Ratio",
        "Slower than the default scene",
    )
    for name in pages:
        for field, symbol in FIELDS.items():
            (own, whole), textbook = took[name, field], took.get((name, field, "textbook"))
            against = "––" if textbook is None else (ms(textbook[-1]), times(textbook[-1], whole))
            slower = times(own, took["Default scene", field][0])
            row(f"{name}, {symbol}", ms(own), ms(whole), *against, slower)
    unfocused = took

    sides = {name: tap(page, ".matrix .plot") for name, page in pages.items()}
    sides["100,000 nodes, with its neighbours"] = sides["100,000 nodes"]
    sides["100,000 nodes"] = tap(pages["100,000 nodes"], ".matrix .plot", which=0)
    took = by_turns(sides | {"textbook": tap(theirs["Default scene"], ".bk-events")}, ROUNDS)
    heading("Tap to highlight", "gatviz", "Textbook, default scene", "Ratio")
    for name in sides:
        row(name, ms(took[name]), ms(took["textbook"]), times(took["textbook"], took[name]))

    # The taps have left a node focused on each page.
    live = [name for name in pages if not name.startswith("Offline")]
    slider = '[data-field="temperature"]'
    took = by_turns({name: slide(pages[name], slider) for name in live}, ROUNDS)
    heading("T with a node focused", "gatviz", "Slower than with none")
    for name, (own, _) in took.items():
        row(name, ms(own), times(own, unfocused[name, "temperature"][0]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as opened:
        main(Path(scratch), opened)
