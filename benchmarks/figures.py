"""A saved figure, against the same picture drawn with NetworkX or `imshow`."""

from collections.abc import Callable
from functools import partial
from io import BytesIO

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import gatviz
from benchmarks.graphs import SIZES
from benchmarks.timing import heading, interleaved, ms, row, times
from gatviz.core.trace import Trace
from gatviz.figures.graph import plot_graph
from gatviz.figures.matrix import plot_matrix
from gatviz.figures.saving import DPI, saved
from gatviz.layout.arrangement import arrange


def by_hand(trace: Trace, positions: np.ndarray, what: str) -> bytes:
    """Undirected edges, since NetworkX's arrows take many times longer."""
    ax, layer, n = Figure(figsize=(3.5, 3.5)).add_subplot(), trace.layers[0], trace.graph.n
    alpha = layer.alpha.mean(axis=1)
    if what == "Graph":
        graph = nx.empty_graph(n)
        graph.add_weighted_edges_from(zip(*layer.edge_index.tolist(), alpha, strict=True))
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        widths = [weight for *_, weight in graph.edges(data="weight")]
        style = {"node_size": 4, "node_color": trace.graph.labels, "with_labels": False}
        nx.draw_networkx(graph, dict(enumerate(positions)), ax=ax, width=widths, **style)
    else:
        matrix = np.zeros((n, n), np.float32)
        matrix[*layer.edge_index[::-1]] = alpha
        ax.figure.colorbar(ax.imshow(matrix))
    file = BytesIO()
    ax.figure.savefig(file, format="pdf", dpi=DPI)
    return file.getvalue()


if __name__ == "__main__":
    heading("A PDF, given the layout", "Time", "Size", "By hand", "Its size", "Ratio")
    for name, make in SIZES.items():
        graph = make()
        trace = gatviz.trace(graph, gatviz.train(graph, heads=2, epochs=1))
        arrangement = arrange(graph)
        for what, plot in (("Graph", plot_graph), ("Matrix", plot_matrix)):
            sides: dict[str, Callable[[], bytes]] = {
                "ours": partial(saved, plot, trace, {"arrangement": arrangement})
            }
            if graph.n < 5_000:  # a dense matrix of 20,000 nodes would take gigabytes
                sides["by hand"] = partial(by_hand, trace, arrangement.positions, what)
            sizes = {side: f"{len(draw()) / 1000:,.0f} kB" for side, draw in sides.items()}
            took = interleaved(sides, rounds=3 if len(sides) > 1 else 1, seconds=0, warm=False)
            cells = [cell for side in sides for cell in (ms(took[side]), sizes[side])]
            rest = [times(took["by hand"], took["ours"])] if len(sides) > 1 else ["–"] * 3
            row(f"{what}, {name}", *cells, *rest)
