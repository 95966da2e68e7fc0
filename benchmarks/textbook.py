"""The page as Panel's tutorials would build it: dense α, a rect per cell, figures made in pn.bind.

It shows the same graph and trained weights as gatviz. `?nodes=300` gives the larger scene.
"""

import networkx as nx
import numpy as np
import panel as pn
from bokeh.models import ColorBar, ColumnDataSource
from bokeh.plotting import figure
from bokeh.transform import linear_cmap

from gatviz.data.scenes import SHOWN, communities
from gatviz.state.state import State

COLOURS = np.array(["#0072b2", "#e69f00", "#009e73"])


@pn.cache
def prepare(n):
    scene = communities(np.random.default_rng([SHOWN, 0]), nodes=n)
    adjacency = np.eye(n, dtype=bool)
    adjacency[*scene.edge_index] = True
    layout = nx.spring_layout(nx.from_numpy_array(adjacency), seed=0)
    return scene, adjacency, np.array(list(layout.values())), State().snapshot().model


n = int(pn.state.session_args.get("nodes", [48])[0])
scene, adjacency, positions, network = prepare(n)
temperature = pn.widgets.FloatSlider(label="temperature", start=0.01, end=20, step=0.01, value=1)
noise = pn.widgets.FloatSlider(label="noise", start=0, end=2, step=0.01, value=0.6)
focus = pn.widgets.IntInput(value=-1, visible=False)


def forward(temperature, noise):
    layer, classifier = network.layers
    x = scene.x + (noise - scene.noise) * scene.noise_draw
    z = np.einsum("nf,fhk->hnk", x, layer.W[:, 0])
    u = z @ layer.a[:, 0, :, None] + (z @ layer.a[:, 1, :, None]).mT
    e = np.where(adjacency, np.where(u > 0, u, 0.2 * u) / temperature, -np.inf)
    alpha = np.exp(e - e.max(axis=2, keepdims=True))
    alpha /= alpha.sum(axis=2, keepdims=True)
    h = np.hstack(list(alpha @ z + layer.bias[:, None]))
    h = np.where(h > 0, h, np.expm1(np.minimum(h, 0)))
    return alpha[0], (h @ classifier.W[:, 0, 0] + classifier.bias).argmax(axis=1)


def view(temperature, noise, focused):
    alpha, predicted = forward(temperature, noise)
    graph = figure(width=480, height=480, tools="tap")
    j, i = scene.edge_index
    graph.segment(
        *positions[i].T, *positions[j].T, line_width=1 + 12 * alpha[i, j] * (i == focused)
    )
    nodes = ColumnDataSource(
        {
            "x": positions[:, 0],
            "y": positions[:, 1],
            "ring": COLOURS[scene.y],
            "disc": COLOURS[predicted],
        }
    )
    graph.scatter(
        "x", "y", size=18, line_width=3, line_color="ring", fill_color="disc", source=nodes
    )

    matrix = figure(width=540, height=480, tools="tap", tooltips="@i, @j: @alpha")
    i, j = np.divmod(np.arange(n * n), n)
    shade = np.where((i == focused) | (focused < 0), 1, 0.3)
    cells = ColumnDataSource({"i": i, "j": j, "alpha": alpha.ravel(), "shade": shade})
    colour = linear_cmap("alpha", "Viridis256", 0, 1)
    matrix.rect(
        "j", "i", 1, 1, fill_color=colour, fill_alpha="shade", line_color=None, source=cells
    )
    matrix.add_layout(ColorBar(color_mapper=colour.transform), "right")
    cells.selected.on_change(
        "indices", lambda _, __, new: new and focus.param.update(value=int(i[new[0]]))
    )
    accuracy = pn.pane.Str(f"Accuracy {(predicted == scene.y).mean():.1%}")
    return pn.Column(accuracy, pn.Row(graph, matrix))


pn.Column(pn.Row(temperature, noise, focus), pn.bind(view, temperature, noise, focus)).servable()
