"""Attention that was recorded elsewhere: in DGL, JAX, or any layer that can return its weights."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array, Features, dense, frozen, numbers
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.trace import AS_TRAINED, Conditions, LayerTrace, Model, Trace
from gatviz.data import limits
from gatviz.data.files import archives
from gatviz.data.files.messages import counted, quote
from gatviz.data.files.tables import read_table
from gatviz.data.structural import structural_features
from gatviz.models.recorded import table as recorded_table
from gatviz.models.recorded.sums import check_sums

CANNOT = {
    "temperature": "Temperature changes what every later layer receives; a recording cannot rerun.",
    "noise": "A recording cannot be rerun on noisy features.",
    "uniform": "A recording cannot be rerun with uniform attention.",
    "mute": "A recording cannot be rerun without a head.",
    "cut": "A recording cannot be rerun without an edge.",
}

Placed = tuple[tuple[LayerTrace, ...], Array | None, bool]  # layers, logits, per_graph


class Recorded(Model):
    """Fixed edges and α. Nodes are matched to a graph by `ids`, or by number if there are none."""

    def __init__(
        self,
        layers: Sequence[Any],
        logits: Any = None,
        ids: list[str] | None = None,
        rewired: bool = False,
    ) -> None:
        self.rewired = rewired
        self.layers: tuple[LayerTrace, ...] = ()
        for k, pair in enumerate(layers):
            self.layers += (_layer(f"Layer {k}", pair),)
        if not any(len(layer.alpha) for layer in self.layers):
            raise InputError("The recording holds no attention: expected [(edge_index, alpha), …]")
        self.logits, self.ids = None if logits is None else _logits(logits), ids
        self.description = f"Recorded attention, {counted(len(self.layers), 'layer')}"
        self._n = 1 + max(int(layer.edge_index.max(initial=0)) for layer in self.layers)
        self._placed: WeakKeyDictionary[Graph, Placed] = WeakKeyDictionary()

    def run(
        self, graph: Graph, conditions: Conditions = AS_TRAINED, x: Features | None = None
    ) -> Trace:
        asked = {
            "temperature": conditions.temperature != 1,
            "noise": x is not None and x is not graph.x,
            "uniform": conditions.uniform,
            "mute": conditions.muted,
        }
        for control in filter(asked.get, asked):
            raise InputError(CANNOT[control])
        layers, logits, per_graph = self._on(graph)
        sized = tuple(replace(layer, nodes=graph.n) for layer in layers)
        return Trace(graph, sized, logits, per_graph=per_graph)

    def cannot(self, graph: Graph) -> dict[str, str]:
        return dict(CANNOT)

    def graph(self) -> Graph:
        """The nodes and edges of the recording, for when there is no graph to go with it."""
        named = self.ids is not None and not all(map(str.isdecimal, self.ids))
        if named and self.logits is not None and len(self.logits) > 1:
            raise InputError(
                "logits follow the graph's order of nodes, which a table of named edges does not "
                "give; pass the graph too"
            )
        # Logits also count the last nodes if those have no edge.
        n = max(self._n, 0 if self.logits is None or self.ids else len(self.logits))
        pairs = (layer.edge_index[0] * n + layer.edge_index[1] for layer in self.layers)
        edge_index = np.stack(np.divmod(np.unique(np.concatenate([*pairs])), n))
        edge_index = edge_index[:, edge_index[0] != edge_index[1]]
        x, names = structural_features(edge_index, self.ids or range(n))
        report = ["Nodes and edges: from the recording", "Features: structural", "Labels: none"]
        return Graph(
            edge_index, x, node_ids=self.ids, feature_names=names, name="Recording", report=report
        )

    def _on(self, graph: Graph) -> Placed:
        if graph not in self._placed:
            origin = graph.extras.get(batches.ORIGIN)
            if origin and not self._is_only_of(graph):
                self._placed[graph] = self._on_member(origin)
            else:
                self._placed[graph] = self._on_whole(graph)
        return self._placed[graph]

    def _is_only_of(self, member: Graph) -> bool:
        """Whether this was recorded on one graph of a batch rather than on all of it."""
        if self.ids is None:
            return self._n <= member.n
        return all(node in member.node_numbers for node in self.ids)

    def _on_whole(self, graph: Graph) -> Placed:
        layers, logits = self.layers, self.logits
        if self.ids is not None:
            nodes = _find(self.ids, graph)
            layers = tuple(
                LayerTrace(frozen(nodes[k.edge_index]), k.alpha, graph.n) for k in layers
            )
        elif self._n > graph.n:
            raise InputError(
                f"The recording names node {self._n - 1}, but the graph's last is {graph.n - 1}"
            )
        if not self.rewired:
            _check_edges(layers, graph)
        if logits is None:
            return layers, None, False
        classes = len(graph.class_names)
        is_embedding = classes > 1 and (logits.argmax(axis=1) >= classes).mean() > 0.5
        if max(logits.shape[1], 2) < classes or is_embedding:
            raise InputError(
                f"logits has {counted(logits.shape[1], 'column')}; expected "
                f"{classes:,}, one for each class"
            )
        if len(logits) not in (graph.n, batches.size(graph)):
            raise InputError(
                f"logits has {len(logits):,} rows; expected {graph.n:,}, one for each node, "
                "or one for each graph"
            )
        return layers, logits, len(logits) != graph.n

    def _on_member(self, origin: batches.Origin) -> Placed:
        whole, logits, per_graph = self._on(origin.whole)
        layers = []
        for layer in whole:
            keep = np.isin(layer.edge_index, origin.nodes).all(axis=0)
            edge_index = np.searchsorted(origin.nodes, layer.edge_index[:, keep])
            layers.append(
                LayerTrace(frozen(edge_index), frozen(layer.alpha[keep]), len(origin.nodes))
            )
        rows = [origin.number] if per_graph else origin.nodes
        return tuple(layers), None if logits is None else logits[rows], per_graph


def recorded(layers: Any, logits: Any = None, *, rewired: bool = False) -> Recorded:
    """Attention from any framework, to use in place of a network.

    layers  A list of (edge_index, alpha), as arrays or tensors: edge_index is (2, edges) with
            sources in row 0, and alpha is (edges,), (edges, heads) or (edges, heads, 1).
            Or a DataFrame like `trace.to_frame()`, or the path of such a CSV file.
    logits  (nodes, classes) in the graph's order of nodes, or (graphs, classes).
    rewired The model attends over edges of its own, such as to the nearest neighbours.
    """
    ids = None
    if isinstance(layers, str | os.PathLike):
        path = Path(layers)
        try:
            limits.check(path.name, path.stat().st_size, limits.MAX_BYTES, "bytes")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}") from error
        layers, ids = recorded_table.from_table(read_table(path.name, content))
    elif hasattr(layers, "columns"):
        layers, ids = recorded_table.from_frame(layers)
    elif not isinstance(layers, list | tuple):
        raise InputError(
            "Expected a list of (edge_index, alpha), a DataFrame or the path of a CSV file, "
            f"not {type(layers).__name__}"
        )
    elif len(layers) == 2 and hasattr(layers[1], "shape"):
        layers = [layers]  # a single layer's pair, as PyG returns it
    return Recorded(layers, logits, ids, rewired)


def read_csv(name: str, content: bytes) -> Recorded:
    """The recording in an uploaded file. `name` is only for messages."""
    limits.check(name, len(content), limits.MAX_BYTES, "bytes")
    layers, ids = recorded_table.from_table(read_table(name, content))
    return Recorded(layers, ids=ids)


def is_attention_table(name: str, content: bytes) -> bool:
    """Whether a file has the columns of recorded attention, rather than those of a graph."""
    packed = content.startswith((archives.ZIP, archives.GZIP))
    # Spares reading a large edge list twice. The zeros are those of UTF-16.
    if not packed and b"alpha" not in content[:100_000].replace(b"\0", b"").lower():
        return False
    try:
        _, names = recorded_table.header(read_table(name, content))
    except InputError:
        return False
    return "layer" in names or "head" in names


def _array(name: str, value: Any, shape: str) -> Array:
    if isinstance(value, tuple):  # DGL's (sources, targets)
        value = [_array(name, row, shape) for row in value]
    elif hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.element_size() < 4 else value  # NumPy has no bfloat16
        value = value.numpy() if not value.is_sparse else value
    return dense(numbers(name, value, shape))


def _layer(where: str, pair: Any) -> LayerTrace:
    if isinstance(pair, LayerTrace):
        pair = pair.edge_index, pair.alpha
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(f"{where} must be a pair (edge_index, alpha)")
    index = _array(f"{where}: edge_index", pair[0], "(2, edges)")
    alpha = _array(f"{where}: alpha", pair[1], "(edges, heads)")
    if index.ndim != 2 or len(index) != 2:
        raise InputError(f"{where}: edge_index has shape {index.shape}; expected (2, edges)")
    if ((index < 0) | (index != np.floor(index))).any():
        raise InputError(f"{where}: edge_index must hold node numbers, counted from 0")
    limits.check(where, int(index.max(initial=0)) + 1, limits.MAX_NODES, "nodes")
    limits.check(where, index.shape[1], 2 * limits.MAX_EDGES + limits.MAX_NODES, "edges")
    if alpha.ndim == 1:
        alpha = alpha[:, None]
    elif alpha.ndim == 3 and alpha.shape[2] == 1:
        alpha = alpha[:, :, 0]
    if alpha.ndim != 2 or not alpha.shape[1]:
        raise InputError(f"{where}: alpha has shape {alpha.shape}; expected (edges, heads)")
    if len(alpha) != index.shape[1]:
        raise InputError(
            f"{where} has {index.shape[1]:,} edges but {len(alpha):,} rows of α; layers add "
            "self-loops, so use the edges that the layer returns, and α as (edges, heads)"
        )
    edge_index = index.astype(np.int64, order="C")
    check_sums(where, edge_index, alpha)
    return LayerTrace(frozen(edge_index), frozen(alpha), int(index.max(initial=0)) + 1)


def _logits(value: Any) -> Array:
    logits = _array("logits", value, "(nodes, classes)")
    if logits.ndim not in (1, 2) or not logits.size:
        raise InputError(f"logits has shape {logits.shape}; expected (nodes, classes)")
    logits = logits.reshape(len(logits), -1)
    is_share, is_class = (logits <= 1).all(), (logits == logits.round()).all()
    if logits.shape[1] == 1 and (logits >= 0).all() and (is_share or is_class):
        raise InputError(
            f"logits has one column, which looks like {'classes' if is_class else 'probabilities'}"
            "; give a column for each class, such as 1 - p and p, or one-hot rows"
        )
    return frozen(logits)


def _check_edges(layers: Sequence[LayerTrace], graph: Graph) -> None:
    """A model may add edges or drop some, but hardly both to most of them."""

    def pairs(edge_index: Array) -> Array:
        low, high = np.sort(edge_index, axis=0)
        return np.unique((low * graph.n + high)[low != high])

    own = pairs(graph.edge_index)
    for theirs in (pairs(layer.edge_index) for layer in layers):
        shared = len(np.intersect1d(own, theirs, assume_unique=True))
        if 2 * shared >= min(len(own), len(theirs)):
            return
    raise InputError(
        f"Only {shared:,} of the recording's {len(theirs):,} edges are in this graph. Is it "
        "another graph, or are its nodes in another order? If the model makes its own edges, "
        "use gatviz.recorded(…, rewired=True)"
    )


def _find(ids: list[str], graph: Graph) -> Array:
    """The graph's number for each id."""
    known = graph.node_numbers
    if not all(node in known for node in ids):
        # Reading a file turns every kind of line break into \n, also inside an id.
        known = {re.sub(r"\r\n?", "\n", node): k for node, k in known.items()} | known
    try:
        return np.array([known[node] for node in ids])
    except KeyError as error:
        missing = quote(error.args[0])
        raise InputError(f"The recording names node {missing}, which the graph lacks") from None
