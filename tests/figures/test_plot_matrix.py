import numpy as np
import pytest
from drawn import dense, file_of, random_trace, texts

from gatviz.analysis.explanation import Explanation
from gatviz.figures.matrix import plot_matrix


def cells(ax):
    """Each square's top left (row, column), and its value."""
    squares = ax.collections[0]
    corners = np.array([path.vertices[0, ::-1] + 0.5 for path in squares.get_paths()], int)
    return corners, np.asarray(squares.get_array())


def test_row_i_column_j_is_what_i_takes_from_j(ax):
    trace = random_trace()
    plot_matrix(trace, layer=1, head=1, ax=ax)
    order = np.array([int(label.get_text()) for label in ax.get_yticklabels()])
    assert (np.diff(trace.graph.y[order]) >= 0).all()
    drawn, (corners, values) = np.full((12, 12), np.nan), cells(ax)
    drawn[*order[corners].T] = values
    assert np.array_equal(drawn, dense(trace, 1, 1), equal_nan=True)
    assert ax.yaxis_inverted()


def test_a_large_matrix_is_pooled_and_stays_visible(ax):
    trace = random_trace(3_000, 5_000)
    plot_matrix(trace, head=0, ax=ax, legend=False)
    assert cells(ax)[1].max() == trace.layers[0].alpha[:, 0].max()
    pixels = np.frombuffer(file_of(ax, "raw"), np.uint8).reshape(300, 240, 4)
    assert (pixels[100:200, 70:190, :3].min(axis=2) < 235).mean() > 0.2


def test_a_weight_of_zero_is_drawn_on_the_log_scale(ax):
    trace = random_trace()
    trace.layers[0].alpha[0] = 0
    plot_matrix(trace, scale="relative", vmax=2, ax=ax)
    squares = ax.collections[0]
    assert squares.get_clim() == (0.5, 2)
    assert (squares.to_rgba(squares.get_array())[:, 3] == 1).all()


def test_a_readout_is_one_row(ax):
    trace = random_trace()
    plot_matrix(trace, readout=0, head=1, ax=ax)
    order = [int(label.get_text()) for label in ax.get_xticklabels()]
    assert list(cells(ax)[1]) == list(trace.readouts[0].alpha[order, 1])


def test_an_explanation_is_a_matrix_of_flow(ax):
    plot_matrix(Explanation.of_flow(random_trace(5, 6), 0), ax=ax)
    assert cells(ax)[1].sum() == pytest.approx(2)  # one for each layer
    assert "attention flow" in texts(ax)
