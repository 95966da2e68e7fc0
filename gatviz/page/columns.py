"""Plain columns for the browser. Numbers are whole multiples of the last digit that is shown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gatviz.analysis.measures import entropy, max_entropy
from gatviz.core.arrays import Array, ranges
from gatviz.core.cells import Cells
from gatviz.core.parallel import across_cores
from gatviz.figures.colours import UNKNOWN, class_colours
from gatviz.layout.arrangement import Arrangement
from gatviz.layout.spring_layout import node_radius
from gatviz.page.window import Pooling, Window
from gatviz.state.experiment import Experiment, Roles
from gatviz.state.snapshot import Pairs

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


def scene(
    experiment: Experiment,
    arrangement: Arrangement,
    roles: Roles,
    cells: tuple[Cells, ...],
    sent: Window,
    decimals: int,
) -> Columns:
    """What no slider changes about the nodes and cells that are sent."""
    graph = experiment.graph
    nodes = np.arange(graph.n) if sent.nodes is None else sent.nodes
    labels = graph.labels[arrangement.order]
    starts = np.flatnonzero(np.diff(labels, prepend=-2))
    unreliable = np.zeros(graph.n, bool) if experiment.unreliable is None else experiment.unreliable
    return sent.about | {
        "subject": experiment.token,
        "whole": sent.nodes is None,
        "decimals": decimals,
        "n": graph.n,
        "directed": graph.directed,
        "radius": node_radius(graph.n),
        "classes": graph.class_names,
        "colours": class_colours(len(graph.class_names)),
        "unknown": UNKNOWN,
        "blocks": {"start": starts.astype(np.int32), "label": labels[starts].astype(np.int16)},
        "node": nodes.astype(np.int32),
        "name": [graph.node_ids[node] for node in nodes.tolist()],
        "x": arrangement.positions[nodes, 0].astype(np.float32),
        "y": arrangement.positions[nodes, 1].astype(np.float32),
        "rank": arrangement.rank[nodes].astype(np.int32),
        "label": graph.labels[nodes].astype(np.int16),
        "trainedOn": (roles.training[nodes] + 2 * roles.validation[nodes]).astype(np.uint8),
        "unreliable": unreliable[nodes].astype(np.uint8),
        "layers": [_edges(layer, sent.of_layer(k), nodes) for k, layer in enumerate(cells)],
    }


def _edges(cells: Cells, chosen: Array | slice, nodes: Array) -> Columns:
    """The chosen cells, with their ends numbered by place in the sorted `nodes`."""
    return {
        "source": np.searchsorted(nodes, cells.source[chosen]).astype(np.int32),
        "target": np.searchsorted(nodes, cells.target[chosen]).astype(np.int32),
        "degree": cells.degree[nodes].astype(np.int32),
        "maxEntropy": rounded(max_entropy(cells.degree[nodes]), BITS_DECIMALS),
    }


def frame(
    alphas: tuple[Array, ...],
    predicted: Array | None,
    flipped: Array,
    mutes: Pairs,
    cells: tuple[Cells, ...],
    sent: Window,
    decimals: int,
) -> Columns:
    """What the sliders change. Each layer's columns hold every head, and then their mean."""
    nodes = np.arange(len(flipped)) if sent.nodes is None else sent.nodes
    rows = nodes if sent.nodes is None else nodes[nodes == sent.about["detail"]]
    classes = np.full(len(nodes), -1) if predicted is None else predicted[nodes]
    return {
        "heads": [len(alpha) for alpha in alphas],
        "muted": mutes,
        "alpha": [
            rounded(with_mean(alpha[:, sent.of_layer(k)]), decimals)
            for k, alpha in enumerate(alphas)
        ],
        "entropy": [_entropy(*layer, rows) for layer in zip(cells, alphas, strict=True)],
        "predicted": classes.astype(np.int16),
        "flipped": flipped[nodes].astype(np.uint8),
    }


def _entropy(cells: Cells, alpha: Array, rows: Array) -> Array:
    if len(rows) < cells.n:
        alpha = alpha[:, ranges(cells.row_start[rows], cells.degree[rows])]
    return rounded(entropy(with_mean(alpha), cells.degree[rows]), BITS_DECIMALS)


def pooled(
    poolings: tuple[Pooling, ...], alphas: tuple[Array, ...], decimals: int
) -> list[Columns]:
    return [_pooled(*pair, decimals) for pair in zip(poolings, alphas, strict=True)]


def _pooled(pooling: Pooling, alpha: Array, decimals: int) -> Columns:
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
