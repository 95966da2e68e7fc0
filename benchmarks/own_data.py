"""A researcher's tables, from the drop to each answer: on the page, in Python and by command."""

import asyncio
import tempfile
import time
from pathlib import Path

import pandas as pd
from driving import Server
from visitors import Visitor

import gatviz
from benchmarks.graphs import communities
from benchmarks.heavy import upload
from benchmarks.timing import command, heading, ms, row

SIZES = (80, 8_000)


def write_tables(folder: Path, nodes: int) -> list[Path]:
    graph, paths = communities(nodes), [folder / "edges.csv", folder / "nodes.csv"]
    pd.DataFrame(graph.edge_index.T, columns=["source", "target"]).to_csv(paths[0], index=False)
    table = pd.DataFrame(graph.x[:, :16]).add_prefix("f").assign(label=graph.y)
    table.rename_axis("id").to_csv(paths[1])
    return paths


async def on_the_page(url: str, paths: list[Path]) -> dict[str, float]:
    visitor, took = await (await Visitor().arrive(url)).settled(), {}

    async def until(name: str, part: str, request) -> None:
        started = time.perf_counter()
        await request
        while part not in visitor.last and part != "everything":
            assert "notice" not in await visitor.next_message(), visitor.last["notice"]
        await (visitor.settled() if part == "everything" else asyncio.sleep(0))
        took[name] = time.perf_counter() - started

    await until("Read", "scene", upload(visitor, {p.name: p.read_bytes() for p in paths}))
    change = {"change": {"what": "role", "holds": "nodes", "column": "f0", "value": "unused"}}
    await until("Read with another choice of columns", "scene", visitor.ask("upload", change))
    await until("Train", "everything", asyncio.sleep(0))
    await until("Explain a node", "everything", visitor.ask("set", {"panel": "whatif", "focus": 5}))
    await until("Assess", "everything", visitor.ask("set", {"panel": "matters", "focus": None}))
    await until("The graph as a PDF", "download", visitor.ask("figure", ["graph", "pdf"]))
    await until("An offline file", "download", visitor.ask("download", "page"))
    visitor.leave()
    return took


def timed(jobs: dict) -> dict[str, float]:
    took = {}
    for name, job in jobs.items():
        started = time.perf_counter()
        job()
        took[name] = time.perf_counter() - started
    return took


def in_python(folder: Path, paths: list[Path]) -> dict[str, float]:
    graph, saved = gatviz.load(*paths), folder / "network"
    took = timed(
        {
            "Read": lambda: gatviz.load(*paths),
            "Train": lambda: gatviz.train(graph).save(saved),
        }
    )
    network = gatviz.load_network(saved)
    trace, pdf = gatviz.trace(graph, network), folder / "graph.pdf"
    return took | timed(
        {
            "Explain a node": lambda: gatviz.explain(graph, network, 5),
            "Assess": lambda: gatviz.assess(graph, network),
            "The graph as a PDF": lambda: gatviz.plot_graph(trace).figure.savefig(pdf),
            "An offline file": lambda: gatviz.export(folder / "page.html", graph, network),
        }
    )


def by_command(folder: Path, paths: list[Path]) -> dict[str, float]:
    given, pdf = (*paths, "--network", folder / "network"), folder / "graph.pdf"
    return timed(
        {
            "Train": command("train", *paths, "-o", folder / "new"),
            "Explain a node": command("plot", *given, "--why", 5, "-o", pdf),
            "Assess": command("assess", *given),
            "The graph as a PDF": command("plot", *given, "-o", pdf),
            "An offline file": command("export", *given, "-o", folder / "page.html"),
        }
    )


if __name__ == "__main__":
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for nodes in SIZES:
            paths = write_tables(folder, nodes)
            with Server.gatviz(folder, env={"GATVIZ_CACHE": scratch}) as server:
                time.sleep(5)  # the server trains the default scene's networks as it starts
                columns[f"{nodes:,} nodes: page"] = asyncio.run(on_the_page(server.url, paths))
            columns[f"{nodes:,}: Python"] = in_python(folder, paths)
            columns[f"{nodes:,}: command"] = by_command(folder, paths)
    heading("One run of each", *columns)
    for name in next(iter(columns.values())):
        row(name, *(ms(took[name]) if name in took else "–" for took in columns.values()))
