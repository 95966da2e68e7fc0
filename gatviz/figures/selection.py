"""The part of a trace that a figure's options choose: one graph, layer, head and relation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gatviz.analysis.measures import NODE_COLOURS
from gatviz.core import batches
from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.trace import LayerTrace, Trace
from gatviz.figures.lettering import LONGEST_NAME, printable
from gatviz.figures.quantities import SCALES, fitted_top
from gatviz.layout.arrangement import Arrangement, arrange, in_unit_square, row_order

# By graph, then by member and `springs`, so that a grid of layers and heads is laid out once.
_ARRANGED: WeakKeyDictionary[Graph, dict[tuple[int, bool], Arrangement]] = WeakKeyDictionary()


class Weights(NamedTuple):
    """One head's attention in one layer."""

    cells: Cells
    alpha: Array  # (cells,)
    relative: Array  # (cells,): α × degree, where a plain mean gives 1
    dense: bool


@dataclass(frozen=True, eq=False)
class Selection:
    """The fields are the options of `plot_graph`, which describes them."""

    trace: Trace
    layer: int = 0
    head: int | str = "mean"
    focus: Any = None
    member: int = 0
    scale: str = "alpha"
    cmap: Any = None
    vmin: float | None = None
    vmax: float | None = None
    heard: bool = False
    near: bool = False
    colour: str = "class"
    relation: Any = None
    readout: int | None = None
    springs: bool = False
    arrangement: Arrangement | None = None
    names: bool | None = None
    legend: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.trace, Trace):
            kind = type(self.trace).__name__
            raise InputError(f"Pass the result of gatviz.trace or gatviz.explain, not a {kind}")
        _one_of("scale", self.scale, SCALES)
        _one_of("colour", self.colour, NODE_COLOURS)
        if (self.heard or self.near) and self.focus is None:
            raise InputError("heard and near show one node's attention: choose it with focus")
        if self.arrangement is not None and len(self.arrangement.order) != self.graph.n:
            raise InputError(f"arrangement must place each of the graph's {self.graph.n:,} nodes")

    @cached_property
    def graph(self) -> Graph:
        """The graph that is drawn, which may be one of a batch."""
        return batches.member(self.trace.graph, self._member)

    @cached_property
    def _member(self) -> int:
        return _place("member", self.member, batches.size(self.trace.graph))

    @cached_property
    def nodes(self) -> Array:
        """The position in the trace's graph of each node that is drawn."""
        batch = self.trace.graph.batch
        return np.arange(self.graph.n) if batch is None else np.flatnonzero(batch == self._member)

    @cached_property
    def focused(self) -> int | None:
        if self.focus is None:
            return None
        if not isinstance(self.focus, str):
            return _place("focus", self.focus, self.graph.n)
        if self.focus not in self.graph.node_numbers:
            raise InputError(f"focus is {self.focus!r}, but no node of this graph has that id")
        return self.graph.node_numbers[self.focus]

    @property
    def focus_name(self) -> str:
        """The focused node, as a sentence names it."""
        assert self.focused is not None
        name = printable(self.graph.names[self.focused], 2 * LONGEST_NAME)
        if self.graph.bonds is not None:
            return f"atom {self.focused} ({name})"
        return f"node {name}" if name.isdigit() else name

    @cached_property
    def layer_number(self) -> int:
        return _place("layer", self.layer, len(self.trace.layers))

    @cached_property
    def weights(self) -> Weights:
        return self.weights_of(self.trace.layers[self.layer_number], self.head)

    @cached_property
    def outer_weights(self) -> Weights | None:
        """The second hop: the layer before, or for `heard` the one after, with heads averaged."""
        outer = self.trace.outer_layer(self.layer_number, self.heard)
        return None if outer is None else self.weights_of(self.trace.layers[outer], "mean")

    def weights_of(self, layer: LayerTrace, head: int | str) -> Weights:
        edges = self._edges_in(layer)
        if self.graph is self.trace.graph:
            cells = layer.cells
        else:
            ends = np.searchsorted(self.nodes, layer.edge_index[:, edges])
            relation = None if layer.relation is None else layer.relation[edges]
            cells = Cells(ends, self.graph.n, relation, layer.per_relation)
        if self.relation is not None:
            if layer.relation is None:
                raise InputError("relation needs a layer that tells relations apart")
            cells = cells.only(self._relation)
        alpha = cells.values(_of_head(layer.alpha[edges], head)[:, None])[0]
        return Weights(cells, alpha, alpha * cells.row_size, layer.dense)

    def _edges_in(self, layer: LayerTrace) -> Array | slice:
        batch = self.trace.graph.batch
        if batch is None or self.graph is self.trace.graph:
            return slice(None)
        return np.flatnonzero((batch == self._member)[layer.edge_index].all(axis=0))

    @cached_property
    def _relation(self) -> int:
        relations = self.graph.types.relations if self.graph.types else ()
        if not isinstance(self.relation, str | tuple):
            return _place("relation", self.relation, len(relations))
        found = [k for k, each in enumerate(relations) if self.relation in (each, each[1])]
        if len(found) != 1:
            known = ", ".join(map(repr, relations))
            raise InputError(f"relation must pick one of {known}, but it is {self.relation!r}")
        return found[0]

    def values(self, weights: Weights) -> Array:
        return weights.relative if self.scale == "relative" else weights.alpha

    @cached_property
    def readout_alpha(self) -> Array | None:
        """(nodes, heads), if a readout is shown. With no layer to show, the first one is."""
        readouts = self.trace.readouts
        if self.readout is None and (self.trace.layers or not readouts):
            return None
        return readouts[_place("readout", self.readout or 0, len(readouts))].alpha[self.nodes]

    def readout_values(self, head: int | str) -> Array:
        assert self.readout_alpha is not None
        return _of_head(self.readout_alpha, head) * (self.graph.n if self.scale != "alpha" else 1)

    def top(self, for_grid: bool) -> float:
        """The end of the α scale. It fits every layer and, in a grid, every head and member."""
        if self.readout_alpha is not None:
            whole = self.trace.readouts[self.readout or 0].alpha
            alphas = [whole if for_grid else self.readout_alpha]
        else:
            alike = [layer for layer in self.trace.layers if layer.dense == self.weights.dense]
            alphas = [a.alpha if for_grid else a.alpha[self._edges_in(a)] for a in alike]
            alphas.append(self.weights.alpha[:, None])  # repeated edges add up
        if self.head == "mean" and not for_grid:
            alphas = [alpha.mean(axis=1) for alpha in alphas]
        return fitted_top(np.array([np.nanmax(alpha, initial=0) for alpha in alphas]))

    @cached_property
    def positions(self) -> Array:
        """The graph's own positions, in their own units, unless they are overruled."""
        own, given = self.graph.positions, self.arrangement
        if given is not None:
            agrees = own is not None and np.allclose(in_unit_square(own), given.positions)
            return own if own is not None and agrees else given.positions
        if own is not None and not self.springs:
            return own
        known = _ARRANGED.setdefault(self.trace.graph, {})
        key = (self._member, bool(self.springs))
        if key not in known:
            known[key] = arrange(self.graph, self.springs)
        return known[key].positions

    @cached_property
    def order(self) -> Array:
        return row_order(self.graph) if self.arrangement is None else self.arrangement.order

    @cached_property
    def unreliable(self) -> Array:
        mask = getattr(self.graph, "unreliable", None)
        return np.zeros(self.graph.n, bool) if mask is None else mask


def _of_head(alpha: Array, head: int | str) -> Array:
    if isinstance(head, str) and head == "mean":
        return alpha.mean(axis=1)
    return alpha[:, _place("head", head, alpha.shape[1], '"mean" or ')]


def _place(option: str, value: Any, count: int, other: str = "") -> int:
    """A position among `count` things. As in a list, a negative one counts from the end."""
    if not count:
        raise InputError(f"This trace has no {option} to show")
    if not (isinstance(value, Integral) and -count <= int(value) < count):
        raise InputError(f"{option} must be {other}a number from 0 to {count - 1}, not {value!r}")
    return int(value) % count


def _one_of(option: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")
