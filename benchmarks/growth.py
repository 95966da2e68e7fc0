"""Every other interface, at a usual size and at ten times that."""

import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import torch
from torch_geometric.data import Data
from torch_geometric.nn.models import GAT

import gatviz
from benchmarks.graphs import communities
from benchmarks.timing import command, heading, interleaved, ms, row, times

NODES = 2_000


def jobs(folder: Path, n: int) -> dict:
    folder.mkdir()
    graph = communities(n)
    edges = pd.DataFrame(graph.edge_index.T, columns=["source", "target"])
    nodes = pd.DataFrame(graph.x[:, :16]).add_prefix("f").assign(label=graph.y).rename_axis("id")
    edges.to_csv(folder / "edges.csv", index=False)
    edges.to_excel(folder / "edges.xlsx", index=False)
    nodes.to_csv(folder / "nodes.csv")
    np.savez(folder / "graph.npz", edge_index=graph.edge_index, x=graph.x, y=graph.y)
    linked = nx.from_pandas_edgelist(edges)
    nx.write_graphml(linked, folder / "graph.graphml")
    network = gatviz.train(graph, epochs=5)
    network.save(folder / "network")
    data = Data(torch.tensor(graph.x), torch.tensor(graph.edge_index), y=torch.tensor(graph.y))
    model = GAT(64, 64, 2, 8, heads=8).eval()
    return {
        "Load CSV edges and nodes": lambda: gatviz.load(folder / "edges.csv", folder / "nodes.csv"),
        "Load DataFrames": lambda: gatviz.load(edges, nodes),
        "Load xlsx": lambda: gatviz.load(folder / "edges.xlsx"),
        "Load GraphML": lambda: gatviz.load(folder / "graph.graphml"),
        "Load npz": lambda: gatviz.load(folder / "graph.npz"),
        "Load NetworkX": lambda: gatviz.load(linked),
        "Train 20 epochs": lambda: gatviz.train(graph, epochs=20),
        "`to_frame`": lambda: gatviz.trace(graph, network).to_frame(),
        "Trace a PyG model": lambda: gatviz.trace(data, model),
        "That model alone": torch.inference_mode()(lambda: model(data.x, data.edge_index)),
        "Export a PyG model": lambda: gatviz.export(folder / "page.html", data, model),
        "`gatviz attention`": command(
            "attention", folder / "graph.npz", "--network", folder / "network"
        ),
        "`gatviz train --epochs 20`": command(
            "train", folder / "graph.npz", "--epochs", 20, "-o", folder / "new"
        ),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        usual, larger = (jobs(Path(scratch, str(n)), n) for n in (NODES, 10 * NODES))
        heading("", f"{NODES:,} nodes", f"{10 * NODES:,} nodes", "Growth")
        for name in usual:
            took = interleaved({"usual": usual[name], "larger": larger[name]}, rounds=3, warm=False)
            row(name, ms(took["usual"]), ms(took["larger"]), times(took["larger"], took["usual"]))

        def serve():
            from driving import Server

            Server.gatviz(scratch).start().stop()

        starts = {
            "`python`": lambda: subprocess.run([sys.executable, "-c", "pass"], check=True),
            "`gatviz --help`": command("--help"),
            "`gatviz attention karate`": command("attention", "karate"),
            "`gatviz serve`, until it answers": serve,
            "`gatviz export`": command("export", "-o", Path(scratch, "page.html")),
        }
        heading("Start-up", "Time")
        for name, seconds in interleaved(starts, rounds=3, warm=False).items():
            row(name, ms(seconds))
