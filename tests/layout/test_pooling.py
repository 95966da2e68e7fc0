from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gatviz.core.cells import Cells
from gatviz.layout.density import density
from gatviz.layout.pooling import Pooling


@given(n=st.integers(1, 90), blocks=st.integers(1, 12), seed=st.integers(0, 999))
def test_each_block_shows_its_largest_or_its_furthest_cell(n, blocks, seed):
    rng = np.random.default_rng(seed)
    cells, rank = Cells(rng.integers(n, size=(2, 3 * n)), n), rng.permutation(n)
    values = rng.lognormal(size=len(cells))
    matrix = np.full((n, n), np.nan)
    matrix[rank[cells.target], rank[cells.source]] = values
    pooling = Pooling.of(cells, rank, (0, n, 0, n), blocks)
    span, corners = pooling.span, zip(pooling.row, pooling.column, strict=True)
    squares = [matrix[i : i + span, j : j + span].ravel() for i, j in corners]
    assert sum(np.isfinite(square).sum() for square in squares) == len(cells)
    assert list(pooling.largest(values)) == [np.nanmax(square) for square in squares]
    assert list(pooling.furthest(values)) == [s[np.nanargmax(abs(np.log(s)))] for s in squares]


def test_past_the_end_of_the_scale_the_high_cell_wins():
    cells = Cells(np.array([[0, 1], [0, 0]]), 2)
    pooling = Pooling.of(cells, np.arange(2), (0, 2, 0, 2), blocks=1)
    assert pooling.furthest(np.array([0.0, 5.0]), limit=4) == [5]
    assert pooling.furthest(np.array([0.0, 3.0]), limit=4) == [0]


@given(n=st.integers(0, 300), seed=st.integers(0, 999))
def test_density_counts_as_numpy_does_and_names_the_commonest_class(n, seed):
    rng = np.random.default_rng(seed)
    positions, labels = rng.random((n, 2)), rng.integers(-1, 3, n)
    image = density(positions, labels, (0.2, 1, 0, 0.8), side=4)
    x, y = positions.T
    assert (image.nodes == np.histogram2d(y, x, 4, [(0, 0.8), (0.2, 1)])[0]).all()
    for (row, column), label in np.ndenumerate(image.label):
        here = (y // 0.2 == row) & (x // 0.2 == column + 1) & (labels >= 0)
        votes = Counter(labels[here])
        assert votes[label] == max(votes.values()) if votes else label == -1
