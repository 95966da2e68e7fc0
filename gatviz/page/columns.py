"""Plain columns for the browser. Numbers are whole multiples of the last digit that is shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gatviz.analysis.measures import entropy, max_entropy
from gatviz.core.arrays import Array, ranges
from gatviz.core.cells import Cells
from gatviz.core.parallel import across_cores
from gatviz.figures.colours import UNKNOWN, class_colours
from gatviz.layout.spring_layout import node_radius
from gatviz.page.window import Pooling

Columns = dict[str, Any]
BITS_DECIMALS = 2


def alpha_decimals(cells: Sequence[Cells]) -> int:
    """Enough for the widest row's weights not to round to nothing."""
    widest = max(int(layer.degree.max()) for layer in cells)
    return 3 + (widest > 100) + (widest > 1_000)


def rounded(values: Array, decimals: int) -> Array:
    whole = np.rint(np.multiply(values, 10**decimals, dtype=float))
    return whole.astype(np.uint16 if decimals <= 4 else np.uint32)


def with_mean(alpha: Array) -> Array:
    """(heads, cells), with the heads' mean as one more row if there are several."""
    return alpha if len(alpha) == 1 else np.vstack([alpha, alpha.mean(axis=0)])


def node_columns(graph: Any, scene: Any, rank: Array, trained_on: Array, nodes: Array) -> Columns:
    """What no slider changes about `nodes`, and about the graph as a whole."""
    assert scene.positions is not None and scene.order is not None
    labels = graph.labels[scene.order]
    starts = np.flatnonzero(np.diff(labels, prepend=-2))
    unreliable = getattr(graph, "unreliable", None)
    unreliable = np.zeros(graph.n, bool) if unreliable is None else unreliable
    return {
        "n": graph.n,
        "directed": graph.directed,
        "radius": node_radius(graph.n),
        "classes": graph.class_names,
        "colours": class_colours(len(graph.class_names)),
        "unknown": UNKNOWN,
        "blocks": {"start": starts.astype(np.int32), "label": labels[starts].astype(np.int16)},
        "node": nodes.astype(np.int32),
        "name": [graph.node_ids[node] for node in nodes.tolist()],
        "x": scene.positions[nodes, 0].astype(np.float32),
        "y": scene.positions[nodes, 1].astype(np.float32),
        "rank": rank[nodes].astype(np.int32),
        "label": graph.labels[nodes].astype(np.int16),
        "trainedOn": trained_on[nodes].astype(np.uint8),
        "unreliable": unreliable[nodes].astype(np.uint8),
    }


def edge_columns(cells: Cells, chosen: Array | slice, nodes: Array) -> Columns:
    """The chosen cells, with their ends numbered by place in the sorted `nodes`."""
    return {
        "source": np.searchsorted(nodes, cells.source[chosen]).astype(np.int32),
        "target": np.searchsorted(nodes, cells.target[chosen]).astype(np.int32),
        "degree": cells.degree[nodes].astype(np.int32),
        "maxEntropy": rounded(max_entropy(cells.degree[nodes]), BITS_DECIMALS),
    }


def entropy_column(cells: Cells, alpha: Array, rows: Array) -> Array:
    """(heads and their mean, rows)."""
    if len(rows) < cells.n:
        alpha = alpha[:, ranges(cells.row_start[rows], cells.degree[rows])]
    return rounded(entropy(with_mean(alpha), cells.degree[rows]), BITS_DECIMALS)


def pooled_columns(pooling: Pooling, alpha: Array, decimals: int) -> Columns:
    heads = [*alpha, alpha.mean(axis=0)] if len(alpha) > 1 else alpha
    largest = np.empty((len(heads), len(pooling.row)), alpha.dtype)

    def pool(share: slice) -> None:
        for row, head in zip(largest[share], heads[share], strict=True):
            row[:] = pooling.largest(head)

    across_cores(pool, len(heads))
    return {
        "span": pooling.span,
        "row": pooling.row.astype(np.int32),
        "column": pooling.column.astype(np.int32),
        "alpha": rounded(largest, decimals),
    }
