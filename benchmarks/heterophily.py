"""GAT with a skip path where neighbours differ: `python -m benchmarks.heterophily [NAME ...]`.

Settings are chosen by their mean validation score on the first few splits. Only the chosen ones
are scored on test nodes, over all ten splits. It takes about five minutes on two cores.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product

import numpy as np
from scipy import stats

import gatviz
from benchmarks.timing import heading, row
from gatviz.core import parallel

SPLITS = 10


def accuracy(logits, y):
    return np.mean(logits.argmax(axis=1) == y)


def roc_auc(logits, y):
    odds = logits[:, 1] - logits[:, 0]
    return stats.mannwhitneyu(odds[y == 1], odds[y == 0]).statistic / np.bincount(y).prod()


def grid(choices, **fixed):
    return [
        dict(zip(choices, chosen, strict=True)) | fixed for chosen in product(*choices.values())
    ]


# The score, the number of splits that choose, and the settings to choose from.
DATASETS = {
    "wisconsin": (accuracy, 4, grid({"layers": (1, 2), "weight_decay": (1e-4, 1e-3)})),
    "minesweeper": (
        roc_auc,
        1,
        grid(
            {"layers": (2, 3, 4)},
            heads=2,
            hidden=16,
            dropout=0.03,
            learning_rate=0.02,
            weight_decay=0,
            patience=50,
        ),
    ),
}


load = cache(gatviz.load)


def scores(name, settings, split):
    """On the validation nodes, and on the test nodes."""
    graph, score = load(name).with_split(split), DATASETS[name][0]
    parallel.CORES = 1  # each core has a process of its own
    with parallel.one_blas_thread():
        logits = gatviz.train(graph, skip=True, **settings).run(graph).logits
    return [score(logits[mask], graph.y[mask]) for mask in (graph.val_mask, graph.test_mask)]


def measure(pool, name):
    score, choosing, candidates = DATASETS[name]
    load(name)  # so that only one process downloads it
    jobs = [pool.map(partial(scores, name, settings), range(choosing)) for settings in candidates]
    tried = np.array([list(job) for job in jobs])  # (candidates, splits, 2)
    best = tried[:, :, 0].mean(axis=1).argmax()
    rest = pool.map(partial(scores, name, candidates[best]), range(choosing, SPLITS))
    test = np.array([*tried[best], *rest])[:, 1]
    heading(f"{name.title()}, {score.__name__}", "Validation", f"Test, {SPLITS} splits")
    for k, settings in enumerate(candidates):
        result = f"**{test.mean():.3f} ± {test.std():.3f}**" if k == best else "–"
        text = ", ".join(f"{key}={value}" for key, value in settings.items())
        row(text, f"{tried[k, :, 0].mean():.3f}", result)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for name in sys.argv[1:] or DATASETS:
            measure(pool, name)
