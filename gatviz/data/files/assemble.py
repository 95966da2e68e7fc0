"""The last step for every input: a Graph, with a report of what was understood."""

from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError, counted, listing, one_line, quote
from gatviz.core.graph import UNLABELLED, Graph
from gatviz.data import limits
from gatviz.data.choices import Choices
from gatviz.data.files import roles
from gatviz.data.files.columns import UNUSED, Column, Frame
from gatviz.data.files.features import side_by_side, take_features
from gatviz.data.files.labels import LabelColumn, could_label, take_labels
from gatviz.data.files.links import Links
from gatviz.data.files.splits import take_split
from gatviz.data.structural import structural_features

PART_NAMES = {"train": "training", "val": "validation", "test": "test"}
STRUCTURAL = "none were given, so these are structural: they come from the edges alone"


def assemble(name: str, links: Links, frame: Frame | None, choices: Choices) -> Graph:
    """Give each column of `frame` its role."""
    ids = links.ids
    if not ids:
        raise InputError(f"{name} has no nodes and no edges")
    limits.check(name, len(ids), limits.MAX_NODES, "nodes")
    limits.check(name, links.index.shape[1], limits.MAX_EDGES, "edges")
    frame = frame or Frame(name, [], len(ids), lambda k: f"{name}, node {quote(ids[k])}")
    directed = choices.directed if links.has_order else None
    edge_index, merged = links.edge_index(directed)

    chosen = roles.claim(frame, choices, ids)
    axes, points = roles.take_positions(frame, chosen["positions"])
    masks = take_split(frame, chosen["split"])
    labels = take_labels(frame, chosen["label"])
    named = roles.take_names(frame, chosen["names"], ids)
    blocks = take_features(frame, chosen["features"], labels)

    if blocks:
        x, feature_names = side_by_side(blocks), [n for block in blocks for n in block.names]
    else:
        x, feature_names = structural_features(edge_index, ids)
    gaps = [block.gaps for block in blocks if block.gaps]
    if points is not None and not np.isfinite(points).all():
        lost = np.asarray(~np.isfinite(points).all(axis=1))
        points = _among_neighbours(points, lost, edge_index)
        gaps.append(f"positions ({lost.sum():,} missing, put among their neighbours)")
    named_masks: dict[str, Any] = {f"{part}_mask": mask for part, mask in masks.items()}
    graph = Graph(
        edge_index,
        x,
        labels and labels.y,
        node_ids=ids,
        names=[a or b for a, b in zip(named.text.tolist(), ids, strict=True)] if named else None,
        positions=points,
        class_names=labels.class_names if labels else None,
        feature_names=feature_names,
        name=name,
        could_label=[] if labels else [column.name for column in could_label(frame)],
        **named_masks,
    )
    if (split := roles.which_split(choices, frame)) is not None:
        graph = graph.with_split(split)
    unused = [f"{c.name} ({c.why})" for c in frame.columns if c.role == UNUSED and c.why]
    optional = {
        "Names": _titles([named] if named else []),
        "Positions": _titles(axes),
        "Filled in": listing(gaps),
        "Unused edge data": listing(links.unused, 20),
        "Unused node data": listing(unused, 20),
    }
    graph.report = (
        *_structure(graph, links, directed, merged),
        _labels(graph, labels),
        _split(graph, [column for column in frame.columns if column.role == "split"]),
        f"Features: {x.shape[1]:,} ({listing([b.described for b in blocks]) or STRUCTURAL})",
        *(f"{title}: {text}" for title, text in optional.items() if text),
        *(one_line(note, 400) for note in links.notes),
    )
    return graph


def _among_neighbours(points: Array, lost: Array, edge_index: Array) -> Array:
    """Each lost node at the mean of its placed neighbours, or else in the middle."""
    links = sparse.csr_array((np.ones(edge_index.shape[1]), tuple(edge_index)), (len(lost),) * 2)
    links = (links + links.T)[:, ~lost]
    count = links.sum(axis=1)[:, None]
    mean = np.where(count, links @ points[~lost] / np.maximum(count, 1), points[~lost].mean(axis=0))
    return np.where(lost[:, None], mean, points)


def _titles(columns: list[Column]) -> str:
    return listing([quote(column.name) for column in columns])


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


def _labels(graph: Graph, labels: LabelColumn | None) -> str:
    if labels is None:
        offer = listing([quote(name) for name in graph.could_label], 4)
        if not offer:
            return "Labels: none (to train, give a 'label' column)"
        return f"Labels: none (to train, choose one with label=; {offer} could serve)"
    classes = f"{counted(len(graph.class_names), 'class', 'es')} ({listing(graph.class_names)})"
    unlabelled = int((graph.labels == UNLABELLED).sum())
    aside = f"; {counted(unlabelled, 'node')} unlabelled" if unlabelled else ""
    return f"Labels: {quote(labels.column.name)}, {classes}{aside}"


def _split(graph: Graph, columns: list[Column]) -> str:
    masks = {title: getattr(graph, f"{part}_mask") for part, title in PART_NAMES.items()}
    sizes = [f"{mask.sum():,} {title}" for title, mask in masks.items() if mask is not None]
    which = f"; split={graph.split or 0}, of {graph.splits}" if graph.splits > 1 else ""
    given = f"{', '.join(sizes)} (from {_titles(columns)}{which})"
    return f"Split: {given if sizes else 'none given'}"
