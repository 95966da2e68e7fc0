"""One way of scoring, applied alike to a model as it learned and to each rival."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gatviz.analysis.metrics import USERS_OWN, Metric, Score, metric_for
from gatviz.core import batches
from gatviz.core.arrays import Array
from gatviz.core.prediction import Classes, Prediction, Values
from gatviz.core.trace import AS_TRAINED, Conditions, Model, Trace

MOVED = 0.1  # a predicted value has changed if it moves by this many of the values' deviations
WIDE_GAP = 0.1  # of the scale from 0 to 1, or of the score itself if that has no upper end


class Result(NamedTuple):
    score: Score | None  # None with no truth to score against
    changed: int | None  # how many predictions differ from the learned ones


@dataclass(frozen=True, eq=False)
class Scoring:
    learned: Trace
    rows: Array  # a mask of the predictions that count
    metric: Metric | None
    own: Callable[[Conditions], float] | None = None  # the user's metric

    @classmethod
    def of(
        cls,
        model: Model,
        learned: Trace,
        metric: str | Callable[[Conditions], float] | None = None,
        held_out: Array | None = None,
    ) -> Scoring:
        """With nothing to score on, all predictions still count towards `changed`."""
        prediction, rows, chosen = learned.prediction, np.zeros(0, bool), None
        if prediction is not None:
            rows = prediction.known & (_unseen(model, learned) if held_out is None else held_out)
            if not rows.any():
                rows = prediction.covered
            elif not callable(metric):
                chosen = metric_for(prediction, rows, metric)
        if callable(metric):
            return cls(learned, rows, USERS_OWN, metric)
        return cls(learned, rows, chosen)

    def score(self, trace: Trace, conditions: Conditions = AS_TRAINED) -> Score | None:
        """`conditions` are those of the trace."""
        if self.own is not None:
            return Score(self.own(conditions))
        if self.metric is None or self.metric.measure is None or trace.prediction is None:
            return None
        return self.metric.measure(trace.prediction, self.rows)

    def result(self, trace: Trace, conditions: Conditions = AS_TRAINED) -> Result:
        before, after = self.learned.prediction, trace.prediction
        if before is None or after is None:
            return Result(self.score(trace, conditions), None)
        return Result(self.score(trace, conditions), int(changed(before, after)[self.rows].sum()))

    def majority(self, trained_on: Array) -> tuple[int, Result] | None:
        """The commonest class where the model trained, or else where it is scored."""
        prediction = self.learned.prediction
        if not isinstance(prediction, Classes) or self.metric in (None, USERS_OWN):
            return None
        commonest = np.bincount(prediction.truth[self._taught(prediction, trained_on)]).argmax()
        always = np.zeros((len(self.rows), max(prediction.logits.shape[1], commonest + 1)))
        always[:, commonest] = 1
        return int(commonest), self.result(replace(self.learned, output=always, rows=None))

    def average(self, trained_on: Array) -> Score | None:
        """The score of always answering the mean value, taken as for `majority`."""
        prediction = self.learned.prediction
        if not isinstance(prediction, Values) or self.metric in (None, USERS_OWN):
            return None
        known = prediction.truth[self._taught(prediction, trained_on)]
        if len(known) < 2:
            return None
        always = np.tile(np.ma.masked_invalid(known).mean(axis=0).filled(0), (len(self.rows), 1))
        return self.score(replace(self.learned, output=always, rows=None))

    def _taught(self, prediction: Prediction, trained_on: Array) -> Array:
        taught = prediction.known & (False if prediction.per_graph else trained_on)
        return taught if taught.any() else self.rows

    def compare(self, rival: Score, learned: Score) -> str:
        """The rival is "better", "worse" or the "same"; "unsure" if a wide gap may be chance."""
        assert self.metric is not None
        gap = rival.value - learned.value
        if learned.differs_from(rival):
            return "better" if gap * self.metric.better > 0 else "worse"
        scale = 1 if learned.most == 1 else learned.value
        return "unsure" if abs(gap) > WIDE_GAP * scale else "same"


def changed(before: Prediction, after: Prediction) -> Array:
    if isinstance(before, Values):
        spread = before.output[before.covered].std(axis=0)
        return (np.abs(after.output - before.output) > MOVED * spread).any(axis=1)
    return before.differs_from(after)


def _unseen(model: Model, trace: Trace) -> Array | bool:
    """Nodes are scored on their test split, and a list of graphs whole."""
    graph = trace.graph
    if trace.per_graph:
        return True
    if graph.test_mask is None and batches.size(graph) > 1:
        return ~model.trained_on(graph)
    return model.unseen(graph)
