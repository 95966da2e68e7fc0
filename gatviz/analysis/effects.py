"""Effects: the output with an edge minus the output without it, measured by running the model."""

from dataclasses import dataclass, replace

import numpy as np

from gatviz.analysis.explanation import Explanation
from gatviz.analysis.lookup import pair_keys, positions
from gatviz.analysis.unrolled import Unrolled, unroll
from gatviz.core import batches
from gatviz.core.arrays import Array, Features
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.prediction import Prediction
from gatviz.core.trace import AS_TRAINED, Conditions, Model, Trace

MAX_CUTS, MIN_CUTS = 300, 20  # a shortlist's length: the first, or less where cuts are costly
# Work is counted in edges that a model runs over.
MAX_WORK, WORK_PER_RUN = 5_000_000, 300_000
FEATURES_PER_EDGE = 16  # so many of a node's features cost about as much as one edge
EXTRA_HOPS = 3  # how much further than its attention layers a model is tried for reach
ROUNDING = 1e-5  # float32 sums differ by this share when their terms come in another order
LAST_BITS = 4  # steps between neighbouring floats


@dataclass(frozen=True, eq=False)
class Cutter:
    """Measures cuts of the graph in `trace`, which is `model.run(graph, conditions, x)`."""

    model: Model
    trace: Trace
    conditions: Conditions = AS_TRAINED
    x: Features | None = None

    def explain(self, node: int | None) -> Explanation:
        """Flow, with the effects of the edges that carry most of it."""
        why = Explanation.of_flow(self.trace, node, self.conditions)
        why = replace(why, notes=blind_spots(self.model, self.trace))
        graph, field = self.trace.graph, self.field(node)
        # Finding a field proves that cuts work, which spares the runs that `cannot` makes.
        if field is None and (reason := self.cannot(node)):
            return replace(why, notes=(*why.notes, f"No effect was measured. {reason}"))

        if field is not None or node is None:  # layers without attention may reach further
            why = why.with_edges(graph.edge_index[:, field.edges if field else slice(None)])
        pairs, pair_of_edge = np.unique(self.pairs(why.edge_index), return_inverse=True)
        ranked = np.argsort(-np.bincount(pair_of_edge, why.flow), kind="stable")
        ranked = ranked[self.can_cut(pairs[ranked])]
        measured = self.effects(node, pairs[ranked], field)
        effect = np.full(len(pairs), np.nan)
        effect[ranked[: len(measured)]] = measured
        notes = why.notes
        if len(measured) < len(ranked):
            notes += (
                f"Of {len(ranked):,} possible cuts, the {len(measured)} with most flow were made.",
            )
        return replace(why, effect=effect[pair_of_edge], notes=notes)

    def cannot(self, node: int | None) -> str | None:
        """Why cuts cannot be measured for this output, if they cannot."""
        prediction = self.trace.prediction
        if reason := self.model.cannot(self.trace.graph).get("cut"):
            return reason
        if prediction is None:
            return "The model gives no prediction that gatviz reads: see output=."
        return None if prediction.covered[node or 0] else "This node has no prediction."

    def pairs(self, edge_index: Array) -> Array:
        return pair_keys(edge_index, self.trace.graph.n)

    def can_cut(self, pairs: Array) -> Array:
        """Self-loops stay, and so do the pairs that a layer attends to without an edge."""
        return self.trace.graph.joins(*np.divmod(pairs, self.trace.graph.n))

    def field(self, node: int | None) -> Unrolled | None:
        """The node's receptive field, if running the model on that alone gives its output."""
        layers, prediction = self.trace.layers, self.trace.prediction
        if node is None or prediction is None or not prediction.covered[node]:
            return None
        if any(layer.dense for layer in layers):
            return None
        for hops in range(len(layers), len(layers) + EXTRA_HOPS + 1):
            field = unroll(self.trace.graph, node, hops)
            if self._outputs(field, np.array([], int)) is not None:
                return field
        return None

    def effects(self, node: int | None, pairs: Array, field: Unrolled | None) -> Array:
        """The effect of cutting each pair alone, for as many of the first as time allows."""
        before, pairs = self.trace.prediction, pairs[:MAX_CUTS]
        assert before is not None
        if not len(pairs):
            return np.zeros(0)
        outputs = None if field is None else self._cut_in_field(field, pairs)
        if outputs is None and node is None:
            outputs = self._cut_in_copies(pairs)
        if outputs is None and self.cannot(node):
            return np.zeros(0)
        if outputs is None:
            outputs = self._cut_in_graph(node, pairs)
        return fall(before, node or 0, outputs)

    def _cut_in_field(self, field: Unrolled, pairs: Array) -> Array | None:
        graph = self.trace.graph
        cut_of_edge = positions(self.pairs(graph.edge_index[:, field.edges]), pairs)
        changed = field.changed_by(cut_of_edge, len(pairs))
        work = np.cumsum(changed @ (field.degree + 1 + graph.x.shape[1] // FEATURES_PER_EDGE))
        work = work[: max(MIN_CUTS, np.searchsorted(work, MAX_WORK))]
        _, starts = np.unique(work // WORK_PER_RUN, return_index=True)
        outputs = []
        for start, stop in zip(starts, [*starts[1:], len(work)], strict=True):
            found = self._outputs(*field.with_copies(changed[start:stop], cut_of_edge - start))
            if found is None:
                return None
            outputs.append(found)
        return np.vstack(outputs)

    def _outputs(self, field: Unrolled, tops: Array) -> Array | None:
        """The output at `tops`; None unless the uncut top still gives the node's real output."""
        graph, real = self.trace.graph, self.trace.prediction
        part = batches.rewired(graph, field.nodes, field.edges, field.edge_index)
        found = self._predict_part(part, field.nodes)
        if real is None or found is None or len(found) != part.n:
            return None
        return found[tops] if _agrees(found[0], real.output[field.nodes[0]]) else None

    def _cut_in_copies(self, pairs: Array) -> Array | None:
        """A graph's output, from a batch of copies of it. The first copy is uncut, as a check."""
        graph, real = self.trace.graph, self.trace.prediction
        if real is None or len(pairs) * self.work > WORK_PER_RUN:
            return None
        kept = self.pairs(graph.edge_index) != np.append(-1, pairs)[:, None]
        nodes = np.tile(np.arange(graph.n), len(kept))
        found = self._predict_part(batches.copies(graph, kept), nodes)
        if found is None or len(found) != len(kept):
            return None
        return found[1:] if _agrees(found[0], real.output[0]) else None

    def _cut_in_graph(self, node: int | None, pairs: Array) -> Array:
        """One run of the whole graph for each cut, which is right for any model."""
        graph, outputs = self.trace.graph, []
        for pair in pairs[: max(MIN_CUTS, MAX_WORK // self.work)]:
            after = self._predict(graph.without_edges([divmod(pair, graph.n)]), self.x)
            assert after is not None
            outputs.append(after[node or 0])
        return np.array(outputs)

    @property
    def work(self) -> int:
        """Of one run on the whole graph."""
        return sum(len(layer.alpha) for layer in self.trace.layers) + self.trace.graph.n

    def _predict_part(self, part: Graph, nodes: Array) -> Array | None:
        """The output on a graph made of these nodes; None if the model cannot run on it."""
        graph = self.trace.graph
        inputs = self.model.inputs(graph) if self.x is None else self.x
        try:
            return self._predict(part, None if inputs is graph.x else inputs[nodes])
        except InputError:  # such as a model with an embedding for each node
            return None

    def _predict(self, graph: Graph, x: Features | None) -> Array | None:
        if self.conditions == AS_TRAINED and (x is None or x is graph.x):
            prediction = self.model.predict(graph)
        else:
            prediction = self.model.run(graph, self.conditions, x).prediction
        return None if prediction is None else prediction.output


def _agrees(found: Array, expected: Array) -> bool:
    tolerance = ROUNDING * max(np.abs(expected).max(), 0.1)
    return found.shape == expected.shape and np.abs(found - expected).max() <= tolerance


def fall(before: Prediction, row: int, outputs: Array) -> Array:
    """How much less each of `outputs` supports the prediction in one row of `before`."""
    before = replace(before, output=before.output[np.full(len(outputs), row)])
    effect = before.strength(before) - replace(before, output=outputs).strength(before)
    # A change in the output's last few bits comes from the order of a sum, not from the cut.
    is_rounding = np.abs(outputs - before.output) <= LAST_BITS * np.spacing(np.abs(before.output))
    return np.where(is_rounding.all(axis=1), 0.0, effect)


def blind_spots(model: Model, trace: Trace) -> tuple[str, ...]:
    """Sentences on where flow is only a guide."""
    if not isinstance(model, Network):
        unseen = "any skip path or layer without attention that this model has"
    elif model.skip:
        unseen = "this network's skip paths"
    else:
        return ()
    return (f"Flow is only a guide: it does not see {unseen}.", *trace.left_out)
