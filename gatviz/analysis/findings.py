"""The measurements that say whether a model's attention matters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gatviz.analysis.effects import Cutter
from gatviz.analysis.faithfulness import Faithfulness, faithfulness
from gatviz.analysis.measures import evenness
from gatviz.analysis.metrics import Score
from gatviz.analysis.scoring import Result, Scoring
from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.core.trace import Conditions, Model


class Head(NamedTuple):
    layer: int
    head: int
    rows: Array  # the evenness of each row that has a choice: 1 is a plain mean, 0 one neighbour
    muted: Score | None  # the model's score without this head

    @property
    def evenness(self) -> float:
        return float(self.rows.mean()) if len(self.rows) else np.nan


@dataclass(frozen=True, eq=False)
class Findings:
    model: Model
    scoring: Scoring
    results: dict[str, Result]  # by their rows in `Report.scores`
    heads: tuple[Head, ...]
    faithfulness: Faithfulness | None
    majority: int | None  # the commonest class
    cannot: dict[str, str]  # what cannot be done to this model, each with why
    average: Score | None = None  # of always answering the mean value


def measure(
    model: Model,
    graph: Graph,
    metric: str | Callable[[Conditions], float] | None = None,
    held_out: Array | None = None,
) -> Findings:
    """All that needs no training. `held_out` names the nodes to score, if the model cannot."""
    trace, cannot = model.run(graph), model.cannot(graph)
    scoring = Scoring.of(model, trace, metric, held_out)
    results = {"learned": scoring.result(trace)}
    if "uniform" not in cannot:
        uniform = Conditions(uniform=True)
        results["uniform"] = scoring.result(model.run(graph, uniform), uniform)
    majority = None
    if found := scoring.majority(model.trained_on(graph)):
        majority, results["majority"] = found

    def without(layer: int, head: int) -> Score | None:
        if "mute" in cannot or scoring.metric is None:
            return None
        muted = Conditions(muted=frozenset({(layer, head)}))
        return scoring.score(model.run(graph, muted), muted)

    heads = []
    for k, layer in enumerate(trace.layers):
        for head, rows in enumerate(evenness(layer.cells, layer.cells.values(layer.alpha))):
            heads.append(Head(k, head, rows, without(k, head)))
    faithful = None if "cut" in cannot else faithfulness(Cutter(model, trace), scoring.rows)
    average = scoring.average(model.trained_on(graph))
    return Findings(model, scoring, results, tuple(heads), faithful, majority, cannot, average)
