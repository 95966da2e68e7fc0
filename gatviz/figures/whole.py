"""A whole graph in its place: how large its nodes are, and the backdrop for what is highlighted."""

import numpy as np
from scipy.spatial import KDTree

from gatviz.core.arrays import Array
from gatviz.core.prediction import Classes, Labels, Values
from gatviz.figures import bonds, colours, edges
from gatviz.figures.marks import WORDS
from gatviz.figures.nodes import Look, draw_nodes
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet
from gatviz.layout.density import density
from gatviz.layout.spring_layout import node_radius

MOST_NODES = 20_000  # a larger graph is drawn as a density image
HIGHLIGHT_SHARE = 0.014  # of the picture's width: the least radius of a highlighted node


def place(sheet: Sheet, shown: Selection, named: bool, highlights: bool) -> tuple[Array, float]:
    """Frame the graph. Returns each node's place, and the size of one that is not highlighted."""
    xy = shown.positions.astype(float)
    z, span = xy @ [1, 1j], np.ptp(xy, axis=0).max() or 1
    if bonds.is_molecule(shown.graph):
        sheet.frame(z, bonds.atom_radius(shown.graph, z), 1.8, largest=11)
        return z, 1
    radius = node_radius(len(z)) * span * 1.08
    if 1 < len(z) <= MOST_NODES:  # the user's own positions may lie closer than a layout's
        nearest = np.median(KDTree(xy).query(xy, 2)[0][:, 1])
        radius = np.clip(0.36 * nearest, 0.5 * radius, radius)
    larger = max(radius, HIGHLIGHT_SHARE * span) if highlights else radius
    sheet.frame(z, larger, max(2.2 if highlights else 1.4, named * 0.09 * span / larger))
    return z, radius / larger


def draw_backdrop(sheet: Sheet, shown: Selection, look: Look, z: Array, size: float) -> None:
    """The graph, faded."""
    if shown.graph.n > MOST_NODES and look.labels is not None:
        draw_density(sheet, shown, z, opacity=0.3)
    else:
        edges.draw_structure(sheet, shown.graph, z, opacity=0.5)
        draw_nodes(sheet, shown, look, np.arange(len(z)), z, size, veiled=True)


def draw_density(sheet: Sheet, shown: Selection, z: Array, opacity: float = 1) -> None:
    graph, xy = shown.graph, shown.positions
    low, high = xy.min(axis=0) - sheet.radius, xy.max(axis=0) + sheet.radius
    box = (low[0], high[0], low[1], high[1])
    palette = colours.class_colours(len(graph.class_names))
    image = colours.density_image(density(xy, graph.labels, box), palette)
    sheet.ax.imshow(image, origin="lower", extent=box, interpolation="bilinear", alpha=opacity)
    sheet.key.add_classes(graph.class_names, graph.labels, "s")
    sheet.key.notes.append(f"{graph.n:,} nodes: {WORDS['density']}.")


def note_outcome(sheet: Sheet, shown: Selection, node: int | None = None) -> None:
    """What the model predicts for the graph as a whole, or else for this node."""
    prediction = shown.trace.prediction
    if prediction is None or (node is None and not prediction.per_graph):
        return
    row = int(shown.member if prediction.per_graph else shown.nodes[node])
    subject = "Predicted" if prediction.per_graph else f"For {shown.focus_name}, predicted"
    if isinstance(prediction, Labels) and prediction.covered[row]:
        likeliest = f"{prediction.measured(row)}, at {prediction.probabilities[row].max():.0%}"
        sheet.key.notes.insert(0, f"{subject} likeliest: {likeliest}.")
    both = [prediction.predicted[row], prediction.truth[row]][: 1 + int(prediction.known[row])]
    if isinstance(prediction, Classes):
        texts = [shown.graph.class_name(k) for k in both]
    else:
        texts = [f"{values[0]:.3g}".replace("-", "−") for values in both]
    if prediction.covered[row] and isinstance(prediction, Classes | Values):
        is_right = isinstance(prediction, Classes) and len(both) == 2 and both[0] == both[1]
        outcome = f"{texts[0]}, rightly" if is_right else "; true ".join(texts)
        sheet.key.notes.insert(0, f"{subject} {outcome}.")
