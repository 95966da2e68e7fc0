"""`gatviz.trace` against PyG, with the same weights, in float32."""

import multiprocessing
import re
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from pyg_twin import Twin
from samples import block_graph

import gatviz
from benchmarks.graphs import SIZES
from benchmarks.timing import PAUSE, heading, interleaved, ms, row, times
from gatviz.core.arrays import dense
from gatviz.core.cells import Cells

warnings.filterwarnings("ignore", "Sparse CSR tensor support")


def sides(graph, network, best=True):
    twin = Twin(network).eval()
    x, edges = torch.tensor(dense(network.inputs(graph))), torch.tensor(graph.edge_index)
    calls = {"gatviz": lambda: gatviz.trace(graph, network), "stock": lambda: twin(x, edges)}
    if best:
        torch.compiler.reset()
        compiled = torch.compile(twin)
        calls["compiled"] = lambda: compiled(x, edges)
        if (x != 0).float().mean() < 0.5:
            sparse_x = x.to_sparse_csr()
            calls["sparse"] = lambda: twin(sparse_x, edges)
            # torch.compile cannot trace a sparse product, so that alone stays outside it.
            rest = Twin(network).eval()
            weight, rest.convs[0].lin = rest.convs[0].lin.weight.T.contiguous(), torch.nn.Identity()
            compiled_rest = torch.compile(rest)
            calls["both"] = lambda: compiled_rest(sparse_x @ weight, edges)
    return calls


def check_equal(trace, logits, attention):
    np.testing.assert_allclose(trace.logits, logits, atol=1e-4)
    for layer, (edges, alpha) in zip(trace.layers, attention, strict=True):
        ours = Cells(layer.edge_index, trace.graph.n).values(layer.alpha)
        theirs = Cells(edges.numpy(), trace.graph.n).values(alpha.numpy())
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def compare(kind):
    heading(
        kind,
        "gatviz",
        "PyG stock",
        "Ratio",
        "Sparse or compiled",
        "Ratio",
        "Both",
        "Ratio",
        "gatviz, new Graph",
    )
    for size, make in SIZES.items():
        graph = make()
        network = gatviz.train(graph, kind, epochs=3)
        calls = sides(graph, network, best=kind == "gat")
        for name in calls.keys() - {"gatviz"}:
            check_equal(calls["gatviz"](), *calls[name]())
        calls["cold"] = lambda g=graph, n=network: gatviz.trace(gatviz.Graph(g.edge_index, g.x), n)
        took = interleaved(calls)
        ours, cold = took.pop("gatviz"), took.pop("cold")
        either = min((took[name] for name in ("compiled", "sparse") if name in took), default=None)
        rivals = [
            (ms(t), times(t, ours)) if t else "––"
            for t in (took["stock"], either, took.get("both"))
        ]
        row(size, ms(ours), *(cell for rival in rivals for cell in rival), ms(cold))


def first_trace(networks=200):
    """Each network is traced just once, so nothing kept from an earlier call of its own helps."""
    graph = block_graph(70, degree=6)
    trained = [gatviz.train(graph, epochs=1, seed=seed) for seed in range(networks)]
    took = {"gatviz": [], "stock": []}
    for start in range(0, networks, 40):
        fresh = [sides(graph, network, best=False) for network in trained[start : start + 40]]
        for side, seconds in took.items():
            time.sleep(PAUSE)
            for calls in fresh:
                started = time.perf_counter()
                calls[side]()
                seconds.append(time.perf_counter() - started)
    ours, theirs = map(np.median, took.values())
    heading("First trace with a new network", "gatviz", "PyG stock", "Ratio")
    row("70 nodes", ms(ours), ms(theirs), times(theirs, ours))


@torch.inference_mode()
def peak_megabytes(side):
    """How far the resident size rises over the first calls. Linux only."""

    def status(field):
        return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    graph = SIZES["100,000 nodes, 1M edges"]()
    network = gatviz.train(gatviz.Graph([], graph.x[:99], graph.y[:99]), epochs=0)
    call = sides(graph, network)[side]
    if side == "gatviz":  # count what it keeps with a graph, too
        fresh = gatviz.Graph(graph.edge_index, graph.x)
        call = lambda: gatviz.trace(fresh, network)  # noqa: E731
    elif side == "compiled":
        call()  # the compiler's own memory is not the pass's
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    call(), call()
    return status("VmHWM") - before


if __name__ == "__main__":
    with torch.inference_mode():
        compare("gat")
        compare("gatv2")
        first_trace()
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        ours, *theirs = pool.map(peak_megabytes, ["gatviz", "stock", "compiled"], chunksize=1)
    heading("Peak memory", "gatviz", "PyG stock", "Ratio", "PyG compiled", "Ratio")
    row(
        "100,000 nodes",
        f"{ours:.0f} MB",
        *(c for mb in theirs for c in (f"{mb:.0f} MB", times(mb, ours))),
    )
