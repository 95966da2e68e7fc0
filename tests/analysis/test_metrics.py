import numpy as np
import pytest
from scipy import stats

from gatviz import Graph, InputError
from gatviz.analysis.metrics import METRICS, metric_for
from gatviz.core.prediction import Classes, Labels, Values

N = 400
ALL = np.ones(N, bool)


def made(task, seed=0, noise=1.0):
    """A prediction that is right but for some noise. The truth is the same for every seed."""
    signal = np.random.default_rng(99).normal(size=(N, 3))
    output = signal + noise * np.random.default_rng(seed).normal(size=(N, 3))
    if task is Classes:
        return Classes(Graph([], signal, signal[:, 0] > 0.8), output[:, :1].round(1))
    return task(Graph([], signal, targets=signal if task is Values else 1.0 * (signal > 0)), output)


def roc_auc(odds, truth):
    pairs = stats.mannwhitneyu(odds[truth == 1], odds[truth == 0]).statistic
    return pairs / (truth.sum() * (1 - truth).sum())


def rmse(output, truth):
    return np.sqrt(np.mean((output - truth) ** 2))


def micro_f1(output, truth):
    hits = np.sum((output > 0) & (truth == 1))
    return stats.hmean([hits / np.sum(output > 0), hits / truth.sum()])


CASES = [(Classes, roc_auc), (Values, rmse), (Labels, micro_f1)]


@pytest.mark.parametrize(("task", "reference"), CASES)
def test_the_default_score_and_its_interval_match_scipys_bootstrap(task, reference):
    prediction = made(task)
    assert metric_for(prediction, ALL) is METRICS[reference.__name__]
    score = metric_for(prediction, ALL).measure(prediction, ALL)

    def on(rows):
        return reference(prediction.output[rows].squeeze(), prediction.truth[rows])

    low, high = stats.bootstrap(
        (np.arange(N),), on, n_resamples=500, method="percentile", rng=0
    ).confidence_interval
    assert score.value == pytest.approx(on(ALL))
    assert score.interval == pytest.approx((low, high), abs=0.15 * (high - low))


@pytest.mark.parametrize(("task", "reference"), CASES)
def test_equally_good_models_seldom_differ_and_a_worse_one_does(task, reference):
    def score(seed, noise=1.0):
        return METRICS[reference.__name__].measure(made(task, seed, noise), ALL)

    assert 2 <= sum(score(k).differs_from(score(k + 200)) for k in range(100, 300)) <= 20
    assert score(0).differs_from(score(1, noise=3))


def test_even_classes_get_accuracy_and_a_metric_must_fit_the_task():
    even = Classes(Graph([], np.ones(N), np.arange(N) % 2), np.ones((N, 2)))
    assert metric_for(even, ALL) is METRICS["accuracy"]
    assert metric_for(even, ALL, "roc_auc").measure(even, ALL).value == 0.5
    with pytest.raises(InputError, match="'accuracy' or 'roc_auc'"):
        metric_for(even, ALL, "rmse")
