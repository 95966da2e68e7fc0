"""Small traces to draw, and ways to read a figure back."""

from io import BytesIO

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from gatviz.core.graph import Graph
from gatviz.core.trace import LayerTrace, Readout, Trace


def random_layer(edge_index, n, heads=2, seed=0, **more):
    alpha = np.random.default_rng(seed).lognormal(size=(edge_index.shape[1], heads))
    for head in alpha.T:
        head /= np.bincount(edge_index[1], head, n)[edge_index[1]]
    return LayerTrace(edge_index, alpha, n, **more)


def random_trace(n=12, edges=20, seed=0, layers=2, **more):
    rng = np.random.default_rng(seed)
    pairs = np.unique(np.sort(rng.integers(n, size=(edges, 2))), axis=0).T
    more = {"y": rng.integers(3, size=n), "class_names": ["A", "B", "C"]} | more
    graph = Graph(np.hstack([pairs, pairs[::-1]]), np.ones(n), **more)
    attention = tuple(random_layer(graph.edges.index, n, seed=k) for k in range(layers))
    readout = Readout(rng.dirichlet(np.ones(n), 2).T)
    return Trace(graph, attention, rng.normal(size=(n, 3)), readouts=(readout,))


def dense(trace, layer=0, head=0):
    """The attention matrix, from the public table, with NaN where there is no edge."""
    rows = trace.to_frame().query("layer == @layer and head == @head")
    matrix = np.full((trace.graph.n,) * 2, np.nan)
    matrix[rows.target.astype(int), rows.source.astype(int)] = rows.alpha
    return matrix


def coloured_lines(ax):
    lines = [each for each in ax.collections if isinstance(each, LineCollection)]
    return [each for each in lines if each.get_array() is not None]


def weights_drawn(ax, positions, along=1.0):
    """{(node at the line's start, node that it heads for): value}. `along` is how far it gets."""
    found = {}
    for lines in coloured_lines(ax):
        for line, value in zip(lines.get_segments(), lines.get_array(), strict=True):
            ends = line[0], line[0] + (line[-1] - line[0]) / along
            found[tuple(int(np.hypot(*(positions - end).T).argmin()) for end in ends)] = value
    return found


def texts(ax):
    return [text.get_text() for text in ax.findobj(Text) if text.get_visible()]


def file_of(ax, format, **more):
    file = BytesIO()
    ax.figure.savefig(file, format=format, **more)
    return file.getvalue()
