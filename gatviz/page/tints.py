"""Nodes coloured by a quantity instead of by class."""

from typing import NamedTuple

import numpy as np

from gatviz.analysis.measures import NODE_MEASURES
from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.core.prediction import Prediction, Values
from gatviz.core.trace import Trace
from gatviz.figures import quantities
from gatviz.page.frame import Heads
from gatviz.page.packing import Columns
from gatviz.page.window import Window

STEPS = 100


class Tints(NamedTuple):
    quantity: str  # names a palette in figures/colours.py, and words in figures/marks.py
    low: float
    high: float
    discs: list[Array]  # (nodes,), or for each layer (heads, nodes)
    rings: Array | None = None


def tints(
    colour: str,
    readout: int,
    trace: Trace,
    prediction: Prediction | None,
    layers: tuple[Heads, ...],
    cells: tuple[Cells, ...],
) -> Tints:
    if colour == "class" and isinstance(prediction, Values):
        truth, predicted = prediction.truth[:, 0], prediction.predicted[:, 0]
        return Tints("value", *quantities.value_range(truth, predicted), [predicted], truth)
    if colour == "readout":
        discs = [trace.readouts[readout].alpha.mean(axis=1)]
    elif colour == "error":
        assert prediction is not None
        discs = [np.where(prediction.known, prediction.error, np.nan)]
    else:
        measure = NODE_MEASURES[colour].of
        discs = [
            np.array([measure(layer, head) for head in heads.alpha]).reshape(-1, layer.n)
            for heads, layer in zip(layers, cells, strict=True)
        ]
    return Tints(colour, 0, quantities.node_top(colour, np.hstack([*map(np.ravel, discs)])), discs)


def columns(shades: Tints, sent: Window) -> Columns:
    """Each value as a step from 1 to STEPS along the palette, or 0 where there is none."""

    def steps(values: Array) -> Array:
        values = values if sent.nodes is None else values[..., sent.nodes]
        share = ((values - shades.low) / (shades.high - shades.low or 1)).clip(0, 1)
        return np.nan_to_num(1 + np.rint(share * (STEPS - 1))).astype(np.uint8)

    return {
        "quantity": shades.quantity,
        "steps": STEPS,
        "byHead": shades.discs[0].ndim == 2,
        "discs": [*map(steps, shades.discs)],
        "rings": None if shades.rings is None else steps(shades.rings),
    }
