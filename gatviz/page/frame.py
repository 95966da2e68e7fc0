"""The columns that the sliders change: α, entropy and predictions."""

from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array, ranges
from gatviz.core.cells import Cells, entropy
from gatviz.core.graph import UNLABELLED
from gatviz.core.prediction import Classes, Labels, Prediction
from gatviz.core.trace import Trace
from gatviz.figures.quantities import round_up
from gatviz.page.constants import BITS_DECIMALS, NOTHING, TOP_DECIMALS
from gatviz.page.packing import Columns, rounded
from gatviz.page.window import Window
from gatviz.state.settings import MEAN, Pairs

ALL_OUTPUTS_UP_TO = 4_000  # values; of more, only the focused node's are sent

Wanted = tuple[tuple[int, ...], ...]  # for each layer, the heads to send


class Heads(NamedTuple):
    """Some heads of one layer."""

    numbers: tuple[int, ...]
    alpha: Array  # (heads, cells)


def every_head(counts: tuple[int, ...]) -> Wanted:
    return tuple((*range(count), *[MEAN] * (count > 1)) for count in counts)


def chosen_heads(alphas: tuple[Array, ...], wanted: Wanted) -> tuple[Heads, ...]:
    def rows(alpha: Array, heads: tuple[int, ...]) -> Array:
        if len(heads) == 1 and heads != (MEAN,):
            return alpha[heads[0]][None]  # with no copy, which counts on a large graph
        chosen = [alpha.mean(axis=0) if k == MEAN else alpha[k] for k in heads]
        return np.reshape(chosen, (len(heads), alpha.shape[1]))

    return tuple(Heads(k, rows(alpha, k)) for alpha, k in zip(alphas, wanted, strict=True))


def weights(
    layers: tuple[Heads, ...],
    cells: tuple[Cells, ...],
    sent: Window,
    decimals: int,
    only: int | None,
) -> list[Columns]:
    """For each layer. Entropy is `only` for one of them or, given None, for all."""
    return [
        layer_weights(heads, cells[k], sent, k, decimals, with_entropy=only in (None, k))
        for k, heads in enumerate(layers)
    ]


def layer_weights(
    heads: Heads, cells: Cells, sent: Window, layer: int, decimals: int, with_entropy: bool = True
) -> Columns:
    """A column holds one head after another."""
    alpha, detail = heads.alpha, sent.about.get("detail")
    rows = None if sent.nodes is None else np.array([] if detail is None else [detail], int)
    bits = _entropy(cells, alpha if with_entropy else alpha[:0], rows)
    tops = [round_up(top) for top in alpha.max(axis=1, initial=0).tolist()]
    return {
        "heads": heads.numbers,
        "alpha": rounded(alpha[:, sent.of_layer(layer)], decimals),
        "entropy": rounded(bits, BITS_DECIMALS),
        "top": rounded(np.array(tops), TOP_DECIMALS),
    }


def _entropy(cells: Cells, alpha: Array, rows: Array | None) -> Array:
    if not alpha.size:
        return np.zeros((len(alpha), cells.n if rows is None else len(rows)))
    if cells.per_relation:
        return cells.entropy(alpha)[:, slice(None) if rows is None else rows]
    degree = cells.degree
    if rows is not None:
        alpha, degree = alpha[:, ranges(cells.row_start[rows], degree[rows])], degree[rows]
    if cells.relation is not None and degree.any():  # one relation alone sums to less than 1
        sizes = degree[degree > 0]
        totals = np.add.reduceat(alpha, np.cumsum(sizes) - sizes, axis=1)
        alpha = alpha / np.maximum(totals, 1e-30).repeat(sizes, axis=1)
    return entropy(alpha, degree)


def outputs(prediction: Prediction, unedited: Trace | None, node: int | None) -> Columns:
    """What the focus card lists for one node or, given None, for all: four digits of each value."""
    rows = slice(None) if node is None else slice(node, node + 1)

    def shown(of: Prediction) -> Array:
        part = type(of)(of.graph, of.output[rows])
        return part.probabilities if isinstance(part, Classes | Labels) else part.output

    tables = {"now": shown(prediction)}
    if unedited and unedited.prediction:
        tables["before"] = shown(unedited.prediction)
    if not isinstance(prediction, Classes):
        tables["truth"] = prediction.truth[rows]
    power = -3
    if prediction.task == "values":
        largest = max(np.nanmax(np.abs(table), initial=0) for table in tables.values())
        power = int(np.floor(np.log10(largest or 1))) - 3
    return {
        "task": prediction.task,
        "node": node,
        "width": tables["now"].shape[1],
        "power": np.array([power], np.int16),
    } | {
        name: np.nan_to_num(np.rint(table / 10.0**power), nan=NOTHING).astype(np.int32)
        for name, table in tables.items()
    }


def frame(
    layers: list[Columns],
    heads: tuple[int, ...],
    mutes: Pairs,
    prediction: Prediction | None,
    flipped: Array | None,
    tints: Columns | None,
    nodes: Array,
) -> Columns:
    """`flipped` is None where nothing is edited."""
    predicted, wrong = np.full(len(nodes), UNLABELLED), np.zeros(len(nodes), bool)
    if isinstance(prediction, Classes):
        predicted = prediction.predicted[nodes]
    if isinstance(prediction, Classes | Labels):
        wrong = prediction.error[nodes] > 0
    return {
        "predicted": predicted.astype(np.int16),
        "wrong": wrong.astype(np.uint8),
        "flipped": (nodes[:0] if flipped is None else flipped[nodes]).astype(np.uint8),
        "heads": heads,
        "muted": mutes,
        "layers": layers,
        "tints": tints,
    }
