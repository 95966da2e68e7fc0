"""A checked, immutable graph."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gatviz.core import checked
from gatviz.core.arrays import Array, Features, frozen
from gatviz.core.checked import MAX_CLASSES as MAX_CLASSES
from gatviz.core.checked import UNLABELLED as UNLABELLED
from gatviz.core.checked import is_plus_or_minus_one as is_plus_or_minus_one
from gatviz.core.edges import Edges
from gatviz.core.errors import InputError

MASKS = ("train_mask", "val_mask", "test_mask")


class Types(NamedTuple):
    """The kinds of node and edge in a typed graph. Nodes of one type are numbered in a run."""

    node_types: tuple[str, ...]
    of_node: Array  # (nodes,): a place in node_types
    relations: tuple[tuple[str, str, str], ...]  # source type, relation, target type
    of_edge: Array  # (edges,): a place in relations


class Graph:
    """Nodes with features, and directed edges along which attention flows.

    edge_index     (2, edges): row 0 holds sources, row 1 targets. The target attends to the
                   source, so an undirected edge is listed both ways.
    x              (nodes, features), dense or SciPy sparse.
    y              A class per node: whole numbers (-1 or NaN for none), or names.
    *_mask         Booleans per node: which labels train, stop early and measure. With a column
                   for each of several splits, the first stands until `with_split` chooses.
    node_ids       A distinct name per node, kept as text. By default "0", "1", …
    names          Text to show for each node, which may repeat. By default, the ids.
    positions      (nodes, 2): where to draw each node.
    class_names    A name for each class number.
    feature_names  A name for each column of x.
    name           What the page calls this graph.
    report         What a loader understood, one line per fact.
    batch          For many graphs stored as one: the graph that each node belongs to.
    graph_y        With `batch`: a class for each graph.
    targets        (nodes or graphs, columns): quantities, or 0 and 1 for several labels at once.
                   NaN marks one that is not known.
    types          For a graph with several kinds of node or edge.
    bonds          For a molecule: each edge's bond order, with 1.5 for aromatic.
    could_label    With no `y`: the columns that a loader saw which could serve as one.
    extras         Named arrays that only a user's own model reads. Those whose names start
                   with "edge_" have a row per edge.
    """

    order: Array | None = None  # the node in each row of the matrix, where one order is natural
    _own_ids: list[str] | None = None

    def __init__(
        self,
        edge_index: Any,
        x: Any,
        y: Any = None,
        train_mask: Any = None,
        val_mask: Any = None,
        test_mask: Any = None,
        node_ids: Iterable[Any] | None = None,
        *,
        names: Iterable[Any] | None = None,
        positions: Any = None,
        class_names: Sequence[str] | None = None,
        feature_names: Sequence[str] | None = None,
        name: str = "Your graph",
        report: Sequence[str] = (),
        batch: Array | None = None,
        graph_y: Array | None = None,
        targets: Array | None = None,
        types: Types | None = None,
        bonds: Array | None = None,
        could_label: Sequence[str] = (),
        extras: dict[str, Any] | None = None,
    ) -> None:
        self.x: Features = checked.features(x)
        self.n: int = self.x.shape[0]
        self.edge_index = checked.edge_index(edge_index, self.n)
        self.y, self.class_names = checked.labels(y, checked.texts(class_names), self.n)
        given = zip(MASKS, (train_mask, val_mask, test_mask), strict=True)
        self._splits = [checked.masks(name, mask, self.n) for name, mask in given]
        self.train_mask, self.val_mask, self.test_mask = self._masks_of(0)
        # How many splits there are, and which one the user chose. A lone split needs no choosing.
        self.splits = max(1 if masks is None else masks.shape[1] for masks in self._splits)
        self.split = None if self.splits > 1 else 0
        if node_ids is not None:
            self.node_ids = checked.distinct_ids(checked.texts(node_ids), self.n)
        if names is not None:
            self.names = checked.texts(names)
            if len(self.names) != self.n:
                raise InputError(f"names has {len(self.names):,} entries; expected {self.n:,}")
        self.positions = None if positions is None else checked.positions(positions, self.n)
        columns = getattr(x, "columns", None) if feature_names is None else feature_names
        self.feature_names = checked.texts(columns)
        if self.feature_names and len(self.feature_names) != self.x.shape[1]:
            raise InputError(f"feature_names must name each of x's {self.x.shape[1]} columns")
        self.name, self.report = name, tuple(report)
        self.batch, self.graph_y, self.extras = batch, graph_y, extras or {}
        self.targets, self.types, self.bonds = targets, types, bonds
        self.could_label = tuple(could_label)

    @cached_property
    def node_ids(self) -> list[str]:
        return [str(node) for node in range(self.n)]

    @cached_property
    def names(self) -> list[str]:
        return self.node_ids

    @property
    def has_names(self) -> bool:
        return self.names is not self.node_ids

    @property
    def own_ids(self) -> list[str]:
        """Ids as tables give them: counted within each graph of a batch, and within each type."""
        several_types = self.types is not None and len(self.types.node_types) > 1
        if self._own_ids is None and (several_types or self.batch is not None):
            group = np.zeros(self.n, int) if self.batch is None else self.batch
            if self.types is not None:
                group = group * len(self.types.node_types) + self.types.of_node
            if several_types or self.node_ids == checked.texts(np.arange(self.n)):
                self._own_ids = checked.texts(places_within(group))
        return self._own_ids or self.node_ids

    @own_ids.setter
    def own_ids(self, ids: list[str]) -> None:
        self._own_ids = ids

    def typed_ids(self, own_ids: list[str]) -> list[str]:
        """Ids that differ between the types too, such as "movie 12"."""
        if self.types is None or len(self.types.node_types) == 1:
            return own_ids
        kinds = zip(self.types.of_node.tolist(), own_ids, strict=True)
        return [f"{self.types.node_types[kind]} {own}" for kind, own in kinds]

    @property
    def split_masks(self) -> list[Array | None]:
        """The training, validation and test masks, each as (nodes, splits) or None."""
        return self._splits

    @cached_property
    def node_numbers(self) -> dict[str, int]:
        """Each node's position, by its id."""
        return {name: node for node, name in enumerate(self.node_ids)}

    @cached_property
    def labels(self) -> Array:
        """`y`, or UNLABELLED for every node when there is none."""
        return np.full(self.n, UNLABELLED) if self.y is None else self.y

    def class_name(self, k: int) -> str:
        """A model may predict classes that the graph has no name for."""
        return self.class_names[k] if k < len(self.class_names) else f"Class {k}"

    @cached_property
    def edges(self) -> Edges:
        """The edges that attention runs over: sorted by target, with self-loops."""
        return Edges.with_self_loops(self.edge_index, self.n)

    def joins(self, source: Array, target: Array) -> Array:
        """Which of these pairs of two different nodes an edge joins, in either direction."""
        asked = np.zeros(self.n, bool)
        asked[source] = True
        one, other = self.edge_index[:, asked[self.edge_index].any(axis=0)]
        keys = np.append(one * self.n + other, other * self.n + one)
        return np.isin(source.astype(np.int64) * self.n + target, keys) & (source != target)

    @cached_property
    def directed(self) -> bool:
        """Whether some edge lacks its reverse."""
        source, target = self.edges.index
        cells = target * self.n + source
        cells = cells[np.diff(cells, prepend=-1) > 0]  # an edge may be listed twice
        return not np.array_equal(cells, np.sort(cells % self.n * self.n + cells // self.n))

    @cached_property
    def edge_count(self) -> int:
        """Edges other than self-loops. An undirected edge counts once."""
        return (len(self.edges) - self.n) // (1 if self.directed else 2)

    def changed(self, **attributes: Any) -> Graph:
        """A copy with other attributes, which are not checked."""
        graph = copy.copy(self)
        for derived in ("edges", "directed", "edge_count") * ("edge_index" in attributes):
            vars(graph).pop(derived, None)
        vars(graph).update(attributes)
        return graph

    def with_split(self, split: int) -> Graph:
        """This graph with the masks of one of its splits, counted from 0."""
        if not (hasattr(split, "__index__") and 0 <= split < self.splits):
            raise InputError(f"split must be a number from 0 to {self.splits - 1}, not {split!r}")
        masks = dict(zip(MASKS, self._masks_of(split), strict=True))
        return self.changed(split=int(split), **masks)

    def _masks_of(self, split: int) -> list[Array | None]:
        """A mask with one column, as test masks often are, serves every split."""
        return [
            None if masks is None else masks[:, min(split, masks.shape[1] - 1)]
            for masks in self._splits
        ]

    def without_edges(self, pairs: Iterable[tuple[int, int]]) -> Graph:
        """This graph with no edge, either way, between the two nodes of each pair."""
        source, target = self.edge_index
        cut = [i * self.n + j for a, b in pairs for i, j in ((a, b), (b, a))]
        keep = ~np.isin(target * self.n + source, cut)
        return self.changed(
            edge_index=frozen(self.edge_index[:, keep]),
            extras={k: v[keep] if k.startswith("edge_") else v for k, v in self.extras.items()},
            bonds=None if self.bonds is None else self.bonds[keep],
            types=self.types and self.types._replace(of_edge=self.types.of_edge[keep]),
        )

    def __repr__(self) -> str:
        direction = "directed" if self.directed else "undirected"
        summary = (
            f"Graph({self.n:,} nodes, {self.edge_count:,} {direction} edges, "
            f"{self.x.shape[1]:,} features, {len(self.class_names)} classes)"
        )
        return "\n  ".join([summary, *self.report])


def places_within(group: Array) -> Array:
    """For each item, how many items of its group come before it."""
    sizes, places = np.bincount(group), np.empty(len(group), np.int64)
    starts = np.cumsum(sizes) - sizes
    places[np.argsort(group, kind="stable")] = np.arange(len(group)) - starts.repeat(sizes)
    return places
