"""Is α a faithful explanation? How often the largest weight is also the largest effect."""

from typing import NamedTuple

import numpy as np

from gatviz.analysis.effects import MAX_CUTS, MAX_WORK, Cutter
from gatviz.analysis.explanation import Explanation
from gatviz.analysis.metrics import Accuracy
from gatviz.core import batches
from gatviz.core.arrays import Array

SAMPLE = 100  # nodes, or graphs of a batch
MAX_RUNS = 500  # of a whole graph, where each cut needs one; the sample is then smaller


class Faithfulness(NamedTuple):
    agreement: Accuracy  # for each of the sample: had its largest weight the largest effect?
    chance: float  # how often an edge picked at random would have


def faithfulness(cutter: Cutter, rows: Array) -> Faithfulness | None:
    """Over a fixed random sample of `rows` that have two edges or more to compare."""
    if not cutter.trace.layers:
        return None
    rng, runs = np.random.default_rng(0), 0
    agreed: list[bool] = []
    chances = []
    for row in rng.permutation(np.flatnonzero(rows))[: 10 * SAMPLE]:
        node, own = int(row), cutter
        if cutter.trace.per_graph:
            member = batches.member(cutter.trace.graph, node)
            own = Cutter(cutter.model, cutter.model.run(member))
        at = None if cutter.trace.per_graph else node
        pairs, weights = _weighed_pairs(own, at)
        if not 2 <= len(pairs) <= MAX_CUTS:
            continue
        field = own.field(at)
        sizes = np.abs(own.effects(at, pairs, field))
        runs += len(sizes) if field is None and at is not None else 0
        if len(sizes) == len(pairs) and sizes.max() > 0:
            largest = sizes >= sizes.max() * (1 - 1e-4)  # twin neighbours tie, up to rounding
            agreed.append(largest[rng.choice(np.flatnonzero(weights == weights.max()))])
            chances.append(largest.mean())
        if len(agreed) == SAMPLE or runs >= min(MAX_RUNS, 4 * MAX_WORK / cutter.work):
            break
    return Faithfulness(Accuracy(np.array(agreed)), float(np.mean(chances))) if agreed else None


def _weighed_pairs(cutter: Cutter, node: int | None) -> tuple[Array, Array]:
    """The edges that the last layer weighs for this output, and their weights."""
    why = Explanation.of_flow(cutter.trace, node)
    last = ~np.isnan(why.layer_alpha[-1])
    pairs, pair_of_edge = np.unique(cutter.pairs(why.edge_index[:, last]), return_inverse=True)
    weights = np.bincount(pair_of_edge, why.layer_flow[-1, last])
    cuttable = cutter.can_cut(pairs)
    return pairs[cuttable], weights[cuttable]
