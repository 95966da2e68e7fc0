"""The last step for every input: a Graph, with a report of what was understood."""

from typing import Any

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED, Graph
from gatviz.data import limits
from gatviz.data.files.attributes import Attributes
from gatviz.data.files.features import take_features
from gatviz.data.files.labels import Labels, take_labels
from gatviz.data.files.links import Links
from gatviz.data.files.messages import counted, listing, one_line, quote
from gatviz.data.files.splits import take_split
from gatviz.data.structural import structural_features

PART_NAMES = {"train": "training", "val": "validation", "test": "test"}


def from_attributes(
    name: str, links: Links, attributes: Attributes | None, directed: bool | None
) -> Graph:
    """Give each column its role, then `assemble`."""
    if attributes is None:
        return assemble(name, links, directed)
    masks, split_from = take_split(attributes)
    labels = take_labels(attributes)
    x, feature_names, described = take_features(name, attributes)
    return assemble(
        name,
        links,
        directed,
        x=x,
        feature_names=feature_names,
        features_from=listing(described),
        labels=labels,
        masks=masks,
        split_from=split_from,
        unused=attributes.unused,
    )


def assemble(
    name: str,
    links: Links,
    directed: bool | None,
    *,
    x: Features = None,
    feature_names: list[str] | None = None,
    features_from: str = "",
    labels: Labels | None = None,
    masks: dict[str, Array] | None = None,
    split_from: str = "",
    unused: list[str] | None = None,
) -> Graph:
    n, masks = len(links.ids), masks or {}
    if n == 0:
        raise InputError(f"{name} has no nodes and no edges")
    limits.check(name, n, limits.MAX_NODES, "nodes")
    limits.check(name, links.index.shape[1], limits.MAX_EDGES, "edges")
    if not links.has_order:
        directed = None
    edge_index, merged = _edge_index(links, directed)
    if x is None:
        x, feature_names = structural_features(edge_index, links.ids)
        features_from = "none were given, so these are structural: degrees and positions"
    named_masks: dict[str, Any] = {f"{part}_mask": mask for part, mask in masks.items()}
    graph = Graph(
        edge_index,
        x,
        labels.y if labels else None,
        node_ids=links.ids,
        class_names=labels.class_names if labels else None,
        feature_names=feature_names,
        name=name,
        **named_masks,
    )
    parts = [f"{masks[part].sum():,} {PART_NAMES[part]}" for part in PART_NAMES if part in masks]
    graph.report = (
        *_structure(graph, links, directed, merged),
        _labels(graph, labels),
        f"Split: {', '.join(parts)} (from {split_from})" if parts else "Split: none given",
        f"Features: {x.shape[1]:,} ({features_from})",
        *([f"Unused edge data: {listing(links.unused, 20)}"] if links.unused else []),
        *([f"Unused node data: {listing(unused, 20)}"] if unused else []),
        *(one_line(note, 400) for note in links.notes),
    )
    return graph


def _edge_index(links: Links, directed: bool | None) -> tuple[Array, int]:
    """Each edge in the directions that it runs, and how many listed edges were repeats."""
    n, index = len(links.ids), links.index
    one_way = np.broadcast_to(links.one_way if directed is None else directed, index.shape[1])
    both_ways = index[::-1, ~one_way & (index[0] != index[1])]
    edge_index = np.hstack([index, both_ways])
    if links.keep_repeats:
        return edge_index, 0
    cells = np.sort(edge_index[0] * n + edge_index[1])
    listed = np.sort(index[0] * n + index[1])
    distinct = cells[np.diff(cells, prepend=-1) != 0]
    return np.stack(np.divmod(distinct, n)), int((np.diff(listed) == 0).sum())


def _structure(graph: Graph, links: Links, directed: bool | None, merged: int) -> list[str]:
    source, target = graph.edge_index
    loops = int((source == target).sum())
    alone = int((np.bincount(graph.edge_index.ravel(), minlength=graph.n) == 0).sum())
    asides = [f"plus {counted(loops, 'self-loop')}"] if loops else []
    asides += [f"{counted(merged, 'repeat')} merged"] if merged else []
    why = links.why if directed is None else "as asked"
    if not graph.directed and np.any(links.one_way if directed is None else directed):
        why = "every edge has its reverse"
    direction = "directed, a target attends to its sources" if graph.directed else "undirected"
    return [
        f"Nodes: {graph.n:,}" + (f" ({alone:,} with no edge)" if alone else ""),
        f"Edges: {graph.edge_count:,}" + (f" ({'; '.join(asides)})" if asides else ""),
        f"Direction: {direction} ({why})",
    ]


def _labels(graph: Graph, labels: Labels | None) -> str:
    if labels is None:
        return "Labels: none (to train, give the nodes a 'label' column)"
    classes = f"{counted(len(graph.class_names), 'class', 'es')} ({listing(graph.class_names)})"
    unlabelled = int((graph.labels == UNLABELLED).sum())
    aside = f"; {counted(unlabelled, 'node')} unlabelled" if unlabelled else ""
    return f"Labels: {quote(labels.column)}, {classes}{aside}"
