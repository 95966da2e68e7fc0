"""Scores of predictions, with 95% intervals and paired tests."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED
from gatviz.core.prediction import Classes, Prediction
from gatviz.core.trace import Trace

Z_95 = 1.96
RARE = 1 / 3  # with a class under this share, accuracy flatters the answer "never"


@dataclass(frozen=True, eq=False)
class Score:
    """A value, and each row's influence on it.

    A score is close to a mean of its rows' influences, so their spread gives its standard error.
    That is the delta method, and for ROC AUC it is DeLong's.
    """

    value: float
    influence: Array | None = None  # None for a score that has no interval
    most: float = 1.0

    @property
    def interval(self) -> tuple[float, float]:
        if self.influence is None or len(self.influence) < 2:
            return np.nan, np.nan
        half = _margin(self.influence)
        return max(self.value - half, 0), min(self.value + half, self.most)

    def differs_from(self, other: Score) -> bool:
        """Whether the gap, on the same rows, is more than chance at the 5% level."""
        if self.influence is None or other.influence is None or len(self.influence) < 2:
            return False
        return bool(abs(self.value - other.value) > _margin(self.influence - other.influence))


def _margin(influence: Array) -> float:
    from scipy.special import stdtrit  # slow to import

    n = len(influence)
    return float(stdtrit(n - 1, 0.975) * influence.std(ddof=1) / np.sqrt(n))


class Accuracy(Score):
    """A share of right answers, for which exact methods exist."""

    def __init__(self, right: Array) -> None:
        super().__init__(float(right.mean()), right)

    @property
    def right(self) -> Array:
        """For each row, whether its prediction is right."""
        assert self.influence is not None
        return self.influence

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's interval, which stays honest for few rows and near 100%."""
        p, k = self.value, Z_95**2 / len(self.right)
        half = np.sqrt(k * p * (1 - p) + k**2 / 4)
        return (p + k / 2 - half) / (1 + k), (p + k / 2 + half) / (1 + k)

    def differs_from(self, other: Score) -> bool:
        """McNemar's exact test."""
        from scipy.special import bdtr

        assert isinstance(other, Accuracy)
        wins, losses = np.sum(self.right & ~other.right), np.sum(~self.right & other.right)
        return bool(2 * bdtr(min(wins, losses), wins + losses, 0.5) < 0.05)


def _accuracy(prediction: Prediction, rows: Array) -> Accuracy:
    return Accuracy(prediction.predicted[rows] == prediction.truth[rows])


def accuracy(trace: Trace, held_out: Array) -> Accuracy | None:
    """None when there is no class for each node, or no labelled node to check it on."""
    prediction = trace.prediction
    if not isinstance(prediction, Classes) or trace.per_graph:
        return None
    rows = held_out & (prediction.truth != UNLABELLED)
    return _accuracy(prediction, rows) if rows.any() else None


def _roc_auc(prediction: Prediction, rows: Array) -> Score:
    """How often a row of class 1 is ranked above a row of class 0. A tie counts half."""
    assert isinstance(prediction, Classes)
    odds, positive = prediction.logits[rows] @ [-1, 1], prediction.truth[rows] == 1

    def share_below(values: Array, others: Array) -> Array:
        others = np.sort(others)
        places = np.searchsorted(others, values) + np.searchsorted(others, values, "right")
        return places / (2 * len(others))

    wins = np.empty(len(odds))
    wins[positive] = share_below(odds[positive], odds[~positive])
    wins[~positive] = 1 - share_below(odds[~positive], odds[positive])
    value, share = wins[positive].mean(), positive.mean()
    return Score(float(value), (wins - value) / np.where(positive, share, 1 - share))


def _ratio(above: Array, below: Array) -> tuple[float, Array]:
    """Σ above / Σ below, and each row's influence on it."""
    mean = max(below.mean(), 1e-30)
    value = above.mean() / mean
    return float(value), (above - value * below) / mean


def _rmse(prediction: Prediction, rows: Array) -> Score:
    squares = (prediction.predicted[rows].astype(float) - prediction.truth[rows]) ** 2
    mean, influence = _ratio(np.nansum(squares, axis=1), (~np.isnan(squares)).sum(axis=1))
    return Score(mean**0.5, influence / max(2 * mean**0.5, 1e-30), most=np.inf)


def _micro_f1(prediction: Prediction, rows: Array) -> Score:
    said, truth = prediction.predicted[rows], prediction.truth[rows]
    return Score(*_ratio(2 * np.nansum(said * truth, axis=1), np.nansum(said + truth, axis=1)))


@dataclass(frozen=True)
class Metric:
    title: str
    measure: Callable[[Prediction, Array], Score] | None = None  # None for the user's own
    task: str = ""
    format: str = "{:.3f}"
    better: int = 1  # 1 if more is better, -1 if less is, 0 if that is not known

    def text(self, value: float) -> str:
        return self.format.format(value)


METRICS = {
    "accuracy": Metric("accuracy", _accuracy, "classes", "{:.1%}"),
    "roc_auc": Metric("ROC AUC", _roc_auc, "classes"),
    "rmse": Metric("RMSE", _rmse, "values", "{:#.3g}", better=-1),
    "micro_f1": Metric("micro-F1", _micro_f1, "labels"),
}
USERS_OWN = Metric("your metric", format="{:#.4g}", better=0)


def metric_for(prediction: Prediction, rows: Array, name: str | None = None) -> Metric:
    """The metric of that name or, by default, the one that fits the task and its classes."""
    fitting = [key for key, metric in METRICS.items() if metric.task == prediction.task]
    default = fitting[0]
    if isinstance(prediction, Classes):
        if prediction.logits.shape[1] != 2 or set(prediction.truth[rows]) != {0, 1}:
            fitting.remove("roc_auc")
        elif not RARE <= np.mean(prediction.truth[prediction.known] == 1) <= 1 - RARE:
            default = "roc_auc"
    if name is not None and name not in fitting:
        raise InputError(
            f"metric must be {' or '.join(map(repr, fitting))} for this model and these labels, "
            f"or a function of (output, data); not {name!r}"
        )
    return METRICS[name or default]
