"""What a page should show, worked out from a trace with SciPy and none of the page's own code."""

import numpy as np
import pytest
from samples import dense_alpha
from scipy import stats

from gatviz.figures.colours import class_colours


def assert_shows(app, state):
    """The page's cells, discs, readouts and focused node are the core's, for this state."""
    view = state.snapshot()
    trace, graph, order = view.trace, view.graph, view.arrangement.order
    heads = dense_alpha(trace.layers[state.layer], graph.n)
    alpha = heads.mean(axis=0) if state.head == -1 else heads[state.head]

    cells = app.columns("matrix", "cells")
    rows, columns = (order[np.floor(cells[side]).astype(int)] for side in ("top", "left"))
    assert sorted(zip(columns, rows, strict=True)) == sorted(
        set(zip(*trace.layers[state.layer].edge_index, strict=True))
    )
    np.testing.assert_allclose(cells["alpha"], alpha[rows, columns], atol=6e-4)

    predicted = trace.logits.argmax(axis=1)
    colours = class_colours(len(graph.class_names))
    assert app.columns("graph", "discs")["fill_color"] == [colours[k] for k in predicted]
    assert app.columns("graph", "marks")["marker"].count("x") == (predicted != graph.y).sum()
    right = (predicted == graph.y)[view.held_out].mean()
    assert app.readouts()["Classification accuracy"] == f"{right:.1%}"

    assert app.focus() == ("" if view.node is None else graph.node_ids[view.node])
    if view.node is not None:
        row, bars = alpha[view.node], app.bars()
        numbers = graph.node_numbers | {"itself": view.node}
        assert list(bars.values()) == pytest.approx([row[numbers[name]] for name in bars], abs=6e-4)
        assert list(bars.values()) == pytest.approx(np.sort(row)[::-1][: len(bars)], abs=6e-4)
        bits = float(app('[data-focus="entropy"]').text_content())
        assert bits == pytest.approx(stats.entropy(row, base=2), abs=6e-3)
