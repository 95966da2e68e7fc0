"""The columns that no slider changes: nodes, their places, and which cells there are."""

from collections.abc import Sequence

import numpy as np

from gatviz.analysis.measures import max_entropy
from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.figures import bonds, colours
from gatviz.layout.arrangement import Arrangement
from gatviz.layout.density import density
from gatviz.layout.ordering import blocks
from gatviz.layout.pooling import Box
from gatviz.layout.spring_layout import node_radius
from gatviz.page.constants import BITS_DECIMALS
from gatviz.page.packing import Columns, rounded
from gatviz.page.window import Window
from gatviz.state.experiment import Experiment, Roles


def alpha_decimals(cells: Sequence[Cells]) -> int:
    """Enough for the widest row's weights not to round to nothing."""
    widest = max(int(layer.degree.max()) for layer in cells)
    return 3 + (widest > 100) + (widest > 1_000)


def scene(
    experiment: Experiment,
    graph: Graph,
    arrangement: Arrangement,
    roles: Roles,
    cells: tuple[Cells, ...],
    layers: tuple[tuple[str, bool], ...],
    sent: Window,
    decimals: int,
    strips: Columns,
) -> Columns:
    """`graph` is the experiment's, less cut edges. `layers` has each one's name and `dense`."""
    nodes = np.arange(graph.n) if sent.nodes is None else sent.nodes
    unreliable = np.zeros(graph.n, bool) if experiment.unreliable is None else experiment.unreliable
    positions, types = arrangement.positions, graph.types
    is_formula = bonds.is_molecule(graph) and sent.nodes is None
    molecule = _molecule(graph, positions) if is_formula else None
    # Where the layers do not simply run on the graph's edges, those are drawn as well.
    has_links = molecule is None and sent.nodes is None and not all(map(len, cells))
    uses = roles.training[nodes] + 2 * roles.validation[nodes]
    return {
        **sent.about,
        "subject": experiment.token,
        "whole": sent.nodes is None,
        "decimals": decimals,
        "n": graph.n,
        "directed": graph.directed,
        "radius": molecule["radius"] if molecule else node_radius(graph.n),
        "classes": graph.class_names,
        "colours": colours.class_colours(len(graph.class_names)),
        **strips,
        "types": types and types.node_types,
        "relations": types and [relation for _, relation, _ in types.relations],
        "node": nodes.astype(np.int32),
        "name": [experiment.titles[node] for node in nodes.tolist()],
        "id": [graph.node_ids[node] for node in nodes.tolist()] if graph.has_names else None,
        "x": positions[nodes, 0].astype(np.float32),
        "y": positions[nodes, 1].astype(np.float32),
        "rank": arrangement.rank[nodes].astype(np.int32),
        "label": graph.labels[nodes].astype(np.int16),
        "type": types and types.of_node[nodes].astype(np.int16),
        "trainedOn": uses.astype(np.uint8),
        "unreliable": unreliable[nodes].astype(np.uint8),
        "shown": None if sent.drawn is None else np.isin(nodes, sent.drawn).astype(np.uint8),
        "molecule": molecule,
        "links": [*graph.edge_index.astype(np.int32)] if has_links else None,
        "layers": [
            _edges(graph, cells[k], sent.of_layer(k), nodes, is_dense) | {"name": name}
            for k, (name, is_dense) in enumerate(layers)
        ],
    }


def strips(graph: Graph, order: Array) -> Columns:
    """Where each class and each type of node starts, along the matrix's sides."""

    def runs(labels: Array) -> Columns:
        found = blocks(order, labels)
        return {"start": found.start.astype(np.int32), "label": found.label.astype(np.int16)}

    return {"blocks": runs(graph.labels), "typeBlocks": graph.types and runs(graph.types.of_node)}


def _edges(
    graph: Graph, cells: Cells, chosen: Array | slice, nodes: Array, is_dense: bool
) -> Columns:
    """The chosen cells, with their ends numbered by place in the sorted `nodes`."""
    most = max_entropy(cells.degree[nodes])
    columns = {
        "source": np.searchsorted(nodes, cells.source[chosen]).astype(np.int32),
        "target": np.searchsorted(nodes, cells.target[chosen]).astype(np.int32),
        "degree": cells.degree[nodes].astype(np.int32),
    }
    if cells.relation is not None:
        columns["relation"] = cells.relation[chosen].astype(np.int16)
        columns["rowSize"] = cells.row_size[chosen].astype(np.int32)
        most = cells.entropy(1 / cells.row_size[None])[0, nodes] if cells.per_relation else most
    if is_dense:
        source, target = cells.source[chosen], cells.target[chosen]
        columns["beyond"] = (~graph.joins(source, target) & (source != target)).astype(np.uint8)
    return columns | {"maxEntropy": rounded(most, BITS_DECIMALS)}


def density_image(graph: Graph, arrangement: Arrangement, box: Box) -> Columns:
    palette = colours.class_colours(len(graph.class_names))
    image = colours.density_image(density(arrangement.positions, graph.labels, box), palette)
    return {"box": box, "side": len(image), "pixels": image[::-1].ravel()}


def _molecule(graph: Graph, positions: Array) -> Columns:
    z = positions @ [1, 1j]
    radius = min(bonds.atom_radius(graph, z), 0.045)
    solid, dashed, lettered = bonds.skeleton(graph, z, radius)
    symbols = [graph.names[atom] for atom in np.flatnonzero(lettered)]
    return {
        "radius": radius,
        "solid": [[*ends.real, *ends.imag] for ends in solid],
        "dashed": [[*ends.real, *ends.imag] for ends in dashed],
        "atoms": np.flatnonzero(lettered).tolist(),
        "symbols": symbols,
        "colours": {
            theme: [colours.element_colour(symbol, theme) for symbol in symbols]
            for theme in colours.RAMPS
        },
    }
