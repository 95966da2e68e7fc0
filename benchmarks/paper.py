"""Test accuracy of `gatviz.train` with its defaults: `python -m benchmarks.paper [SEEDS]`."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

import gatviz
from gatviz.analysis.metrics import accuracy
from gatviz.core.parallel import one_blas_thread
from gatviz.core.trace import Conditions

DATASETS = ("cora", "citeseer")
KINDS = ("gat", "gatv2", "uniform", "features")
load = cache(gatviz.load)


def scores(name: str, kind: str, seed: int) -> tuple[float, ...]:
    """As learned, and with α forced uniform."""
    graph = load(name)
    with one_blas_thread():
        network = gatviz.train(graph, kind, seed=seed)
    traces = (network.run(graph, Conditions(uniform=forced)) for forced in (False, True))
    return tuple(100 * accuracy(trace, network.unseen(graph)).value for trace in traces)


def main(seeds: int = 10) -> None:
    print("| | GAT | GAT, α forced uniform | GATv2 | Plain mean | Features alone |")
    print("|---" * 6 + "|")
    with ProcessPoolExecutor() as pool:
        for name in DATASETS:
            load(name)  # so that only one process downloads it
            gat, *others = (
                np.array(list(pool.map(scores, [name] * seeds, [kind] * seeds, range(seeds)))).T
                for kind in KINDS
            )
            columns = [*gat, *(learned for learned, _ in others)]
            cells = " | ".join(f"{column.mean():.2f} ± {column.std():.1f}" for column in columns)
            print(f"| {load(name).name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
