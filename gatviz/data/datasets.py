"""Public benchmark graphs, by name."""

import pickle
import sys
from io import BytesIO
from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.errors import InputError, Progress
from gatviz.core.graph import Graph
from gatviz.data.downloads import fetch

DATASETS = {
    "cora": "Cora",
    "citeseer": "CiteSeer",
    "wisconsin": "Wisconsin",
    "minesweeper": "Minesweeper",
}
CLASS_NAMES = {
    "cora": [
        "Theory",
        "Reinforcement Learning",
        "Genetic Algorithms",
        "Neural Networks",
        "Probabilistic Methods",
        "Case Based",
        "Rule Learning",
    ],
    "citeseer": [
        "Artificial Intelligence",
        "Machine Learning",
        "Information Retrieval",
        "Databases",
        "Agents",
        "Human-Computer Interaction",
    ],
    "minesweeper": ["No mine", "Mine"],
}
CREDITS = {
    "cora": "Sen et al. 2008, with the split of Yang et al. 2016",
    "citeseer": "Sen et al. 2008, with the split of Yang et al. 2016",
    "wisconsin": "CMU's WebKB, as published by Platonov et al. 2023",
    "minesweeper": "Platonov et al. 2023",
}
PLANETOID_PARTS = ("allx", "ally", "tx", "ty", "y", "graph", "test.index")
PLANETOID_VALIDATION = 500


def load_dataset(name: str, progress: Progress | None = None) -> Graph:
    """Downloads on first use, and tells `progress`, or else standard error."""
    if name not in DATASETS:
        raise InputError(f"No dataset is called {name!r}; choose from {', '.join(DATASETS)}")
    read = _planetoid if name in ("cora", "citeseer") else _heterophilous
    arrays = read(name, progress or (lambda line: print(line, file=sys.stderr)))
    features = arrays["x"].shape[1]
    kind = "neighbouring mines, one-hot" if name == "minesweeper" else "words"
    graph = Graph(
        **arrays,
        class_names=CLASS_NAMES.get(name),
        feature_names=[f"{'word' if kind == 'words' else 'x'} {k}" for k in range(features)],
        name=DATASETS[name],
    )
    train, val, test = (getattr(graph, f"{part}_mask").sum() for part in ("train", "val", "test"))
    which = f" (split=0, of {graph.splits})" if graph.splits > 1 else ""
    graph.report = (
        f"Nodes: {graph.n:,}",
        f"Edges: {graph.edge_count:,}",
        "Direction: undirected",
        f"Labels: {len(graph.class_names)} classes ({', '.join(graph.class_names)})",
        f"Split: {train:,} training, {val:,} validation, {test:,} test{which}",
        f"Features: {features:,} ({kind})",
        f"Source: {CREDITS[name]}",
    )
    return graph


def _planetoid(name: str, progress: Progress) -> dict[str, Any]:
    *pickles, index = fetch(
        "planetoid", [f"ind.{name}.{part}" for part in PLANETOID_PARTS], progress
    )
    allx, ally, tx, ty, train_y, neighbours = (
        _Unpickler(BytesIO(content), encoding="latin1").load() for content in pickles
    )
    # Test nodes are stored apart, in shuffled order. CiteSeer skips 15, which have no features
    # and are in no split; as in PyG and the paper's code, they count as class 0.
    test = np.array(index.split(), dtype=np.int64)
    n, nodes = test.max() + 1, np.concatenate([np.arange(len(ally)), test])
    stacked = sparse.vstack([allx, tx], format="coo")
    x = sparse.csr_array((stacked.data, (nodes[stacked.row], stacked.col)), (n, allx.shape[1]))
    y = np.zeros(n, np.int64)
    y[nodes] = np.vstack([ally, ty]).argmax(axis=1)
    position = np.arange(n) - len(train_y)
    return {
        "edge_index": _both_ways([(i, j) for i, linked in neighbours.items() for j in linked]),
        "x": x.astype(np.float32),
        "y": y,
        "train_mask": position < 0,
        "val_mask": (position >= 0) & (position < PLANETOID_VALIDATION),
        "test_mask": np.isin(np.arange(n), test),
    }


def _heterophilous(name: str, progress: Progress) -> dict[str, Any]:
    (content,) = fetch("heterophilous", [f"{name}.npz"], progress)
    with np.load(BytesIO(content)) as arrays:
        x = arrays["node_features"]
        return {
            "edge_index": _both_ways(arrays["edges"]),
            "x": sparse.csr_array(x) if name == "wisconsin" else x,
            "y": arrays["node_labels"],
            "positions": _board(len(x)) if name == "minesweeper" else None,
        } | {f"{part}_mask": arrays[f"{part}_masks"].T for part in ("train", "val", "test")}


def _board(cells: int) -> np.ndarray:
    """Minesweeper numbers the cells of its square board row by row."""
    row, column = np.divmod(np.arange(cells), round(cells**0.5))
    return np.column_stack([column, row])


def _both_ways(pairs: Any) -> np.ndarray:
    """Each edge once in each direction, without self-loops."""
    pairs = np.asarray(pairs)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return np.unique(np.vstack([pairs, pairs[:, ::-1]]), axis=0).T


class _Unpickler(pickle.Unpickler):
    """These Python 2 pickles name modules that NumPy and SciPy have since deprecated."""

    def find_class(self, module: str, name: str) -> Any:
        moved = {
            "scipy.sparse.csr": "scipy.sparse",
            "numpy.core.multiarray": "numpy._core.multiarray",
        }
        return super().find_class(moved.get(module, module), name)
