"""Attention that was recorded elsewhere: in DGL, JAX, or any layer that can return its weights."""

import os
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array, Features, frozen
from gatviz.core.errors import InputError, counted
from gatviz.core.graph import Graph
from gatviz.core.trace import AS_TRAINED, Conditions, Trace, TrainedElsewhere
from gatviz.data import limits
from gatviz.data.files import archives
from gatviz.data.files.reading import name_and_content
from gatviz.data.files.tables import read_table
from gatviz.models import outputs
from gatviz.models.recorded import placing
from gatviz.models.recorded import table as recorded_table
from gatviz.models.recorded.layers import as_array, is_matrix, read_layer

CANNOT = {
    "temperature": "Temperature changes what every later layer receives; a recording cannot rerun.",
    "noise": "A recording cannot be rerun on noisy features.",
    "uniform": "A recording cannot be rerun with uniform attention.",
    "mute": "A recording cannot be rerun without a head.",
    "cut": "A recording cannot be rerun without an edge.",
}


class Recorded(TrainedElsewhere):
    """Fixed edges and α, in any of the forms that `recorded` lists."""

    def __init__(
        self,
        layers: Sequence[Any],
        logits: Any = None,
        rewired: bool = False,
        output: str | None = None,
    ) -> None:
        outputs.check_output(output)
        self.layers = tuple(read_layer(f"Layer {k}", layer) for k, layer in enumerate(layers))
        if not any(len(layer.alpha) for layer in self.layers):
            raise InputError("The recording holds no attention: expected [(edge_index, alpha), …]")
        self.logits = None if logits is None or output == "none" else _scores(logits)
        self.rewired, self._output = rewired, output
        self.description = f"Recorded attention, {counted(len(self.layers), 'layer')}"
        # Trace's other arguments. A whole Trace holds its graph, which would then never be freed.
        self._placed: WeakKeyDictionary[Graph, dict[str, Any]] = WeakKeyDictionary()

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
        return Trace(graph, **self._on(graph))

    def cannot(self, graph: Graph) -> dict[str, str]:
        return dict(CANNOT)

    def graph(self) -> Graph:
        """The nodes and edges of the recording, for when there is no graph to go with it."""
        ids = (str(node.id) for node in self.layers[0].nodes or ())
        if self.logits is not None and len(self.logits) > 1 and not all(map(str.isdecimal, ids)):
            raise InputError(
                "logits follow the graph's order of nodes, which a table of named edges does not "
                "give; pass the graph too"
            )
        # Logits also count the last nodes if those have no edge.
        return placing.graph_of(self.layers, 0 if self.logits is None else len(self.logits))

    def _on(self, graph: Graph) -> dict[str, Any]:
        if graph not in self._placed:
            origin = graph.extras.get(batches.ORIGIN)
            if origin and not self._is_only_of(graph):
                self._placed[graph] = self._on_member(origin)
            else:
                layers = placing.placed(self.layers, graph, self.rewired)
                self._placed[graph] = {"layers": layers, **self._predictions(graph)}
        return self._placed[graph]

    def _is_only_of(self, member: Graph) -> bool:
        """Whether this was recorded on one graph of a batch rather than on all of it."""
        try:
            for layer in self.layers:
                if layer.nodes is not None:
                    placing.find(layer.nodes, member)
                elif layer.edge_index.max(initial=0) >= member.n:
                    return False
        except InputError:
            return False
        return True

    def _predictions(self, graph: Graph) -> dict[str, Any]:
        scores, task, rows = self.logits, outputs.task_of(graph, self._output), None
        if scores is None:
            return {"output": None}
        if self._output is None:
            _check_not_probabilities(scores, task)
            if outputs.could_be_values(graph, scores):
                raise InputError(
                    "y has too few values to tell classes from quantities: say what the logits "
                    "are with output='logits', 'values' or 'labels'"
                )
        if task == "classes":
            _check_classes(scores, graph)
        elif graph.targets is not None and scores.shape[1] != graph.targets.shape[1]:
            raise InputError(
                f"logits has {counted(scores.shape[1], 'column')}; expected "
                f"{graph.targets.shape[1]:,}, one for each target"
            )
        if graph.types and (kind := outputs.labelled_type(graph)) and len(scores) != graph.n:
            rows = np.flatnonzero(graph.types.of_node == graph.types.node_types.index(kind))
        nodes = graph.n if rows is None else len(rows)
        if len(scores) not in (nodes, batches.size(graph)):
            raise InputError(
                f"logits has {len(scores):,} rows; expected {nodes:,}, one for each node, "
                "or one for each graph"
            )
        scores = outputs.as_logits(scores, task, self._output, is_bounded=lambda: False)
        per_graph = len(scores) != nodes
        rows = None if per_graph else rows
        return {"output": scores, "task": task, "per_graph": per_graph, "rows": rows}

    def _on_member(self, origin: batches.Origin) -> dict[str, Any]:
        whole = Trace(origin.whole, **self._on(origin.whole))
        layers = tuple(placing.within(layer, origin.nodes) for layer in whole.layers)
        per_graph = whole.per_graph
        rows = [origin.number] if per_graph else origin.nodes
        output = None if whole.prediction is None else whole.prediction.output[rows]
        return {"layers": layers, "output": output, "task": whole.task, "per_graph": per_graph}


def recorded(
    layers: Any, logits: Any = None, *, rewired: bool = False, output: str | None = None
) -> Recorded:
    """Attention from any framework, to use in place of a network.

    layers  A list of (edge_index, alpha), as arrays or tensors: edge_index is (2, edges) with
            sources in row 0, and alpha is (edges,), (edges, heads) or (edges, heads, 1).
            A layer may also be a dict of such pairs by relation, or a matrix of shape
            (heads, targets, sources).
            Or a DataFrame like `trace.to_frame()`, or the path of such a CSV file.
    logits  (nodes, classes) in the graph's order of nodes, or (graphs, classes).
    rewired The model attends over edges of its own, such as to the nearest neighbours.
    output  What `logits` holds, if not logits: "probabilities", "values" or "labels".
    """
    if isinstance(layers, str | os.PathLike):
        layers = recorded_table.from_table(read_table(*name_and_content(layers)))
    elif hasattr(layers, "columns"):
        layers = recorded_table.from_frame(layers)
    elif isinstance(layers, Mapping) or is_matrix(layers):
        layers = [layers]
    elif not isinstance(layers, list | tuple):
        raise InputError(
            "Expected a list of (edge_index, alpha), a DataFrame or the path of a CSV file, "
            f"not {type(layers).__name__}"
        )
    elif len(layers) == 2 and hasattr(layers[1], "shape") and _is_edge_index(layers[0]):
        layers = [layers]  # a single layer's pair, as PyG returns it
    return Recorded(layers, logits, rewired, output)


def read_csv(name: str, content: bytes) -> Recorded:
    """The recording in an uploaded file. `name` is only for messages."""
    limits.check(name, len(content), limits.MAX_BYTES, "bytes")
    return Recorded(recorded_table.from_table(read_table(name, content)))


def is_attention_table(name: str, content: bytes) -> bool:
    """Whether a file has the columns of recorded attention, rather than those of a graph."""
    packed = content.startswith((archives.ZIP, archives.GZIP))
    # A quick look spares parsing a large edge list twice. UTF-16 puts zeros between letters.
    if not packed and b"alpha" not in content[:100_000].replace(b"\0", b"").lower():
        return False
    try:
        _, names = recorded_table.header(read_table(name, content))
    except InputError:
        return False
    return "layer" in names or "head" in names


def _is_edge_index(value: Any) -> bool:
    """Two rows of nodes, and not a layer: a matrix, a dict, or a pair whose first part is 2-D."""
    if isinstance(value, list | tuple):
        return len(value) == 2 and np.ndim(value[0]) < 2
    return not isinstance(value, Mapping) and not is_matrix(value)


def _scores(value: Any) -> Array:
    scores = as_array("logits", value, "(nodes, classes)")
    if scores.ndim not in (1, 2) or not scores.size:
        raise InputError(f"logits has shape {scores.shape}; expected (nodes, classes)")
    return frozen(scores.reshape(len(scores), -1))


def _check_classes(scores: Array, graph: Graph) -> None:
    classes = len(graph.class_names)
    is_embedding = classes > 1 and (scores.argmax(axis=1) >= classes).mean() > 0.5
    if max(scores.shape[1], 2) < classes or is_embedding:
        raise InputError(
            f"logits has {counted(scores.shape[1], 'column')}; expected "
            f"{classes:,}, one for each class"
        )


def _check_not_probabilities(scores: Array, task: str) -> None:
    """A recording cannot be rerun to tell small logits from probabilities, so the user must."""
    if task == "values" or (task == "classes" and scores.shape[1] > 1) or (scores < 0).any():
        return
    is_class = (scores == scores.round()).all()
    if is_class or (scores <= 1).all():
        raise InputError(
            f"The logits look like {'classes' if is_class else 'probabilities'}: say what they are "
            "with output='logits', 'probabilities' or 'values', or give a column for each class"
        )
