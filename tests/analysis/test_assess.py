from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from samples import block_graph, in_float64

import gatviz
from gatviz.analysis.findings import measure
from gatviz.analysis.metrics import Accuracy
from gatviz.analysis.report import Report
from gatviz.analysis.scoring import Result
from gatviz.core.trace import Conditions
from gatviz.core.training import FOR_COLUMNS


@pytest.fixture(scope="module", autouse=True)
def impatient():
    """Nothing here needs the baselines to be trained well."""
    with mock.patch.dict(FOR_COLUMNS, patience=10):
        yield


@pytest.fixture(scope="module")
def graph():
    part = np.arange(200) // 4 % 5
    return block_graph(200, 4, train_mask=part < 2, val_mask=part == 2, test_mask=part > 2)


@pytest.fixture(scope="module")
def network(graph):
    return gatviz.train(graph, heads=2, epochs=60)


@pytest.fixture(scope="module")
def report(graph, network):
    return gatviz.assess(graph, network)


def test_scores_are_those_of_real_runs_on_the_test_nodes(graph, network, report):
    def predicted(model=network, **conditions):
        return model.run(graph, Conditions(**conditions)).predicted[graph.test_mask]

    truth, scores = graph.y[graph.test_mask], report.scores
    rows = {
        "learned": predicted(),
        "uniform": predicted(uniform=True),
        "majority": np.bincount(graph.y[~graph.test_mask]).argmax(),
        "plain_mean": predicted(gatviz.train(graph, "uniform", heads=2)),
        "plain_mean_with_skip": predicted(gatviz.train(graph, "uniform", heads=2, skip=True)),
        "features_alone": predicted(gatviz.train(graph, "features", heads=2)),
    }
    assert list(scores.index) == list(rows)
    assert scores.score.tolist() == [np.mean(row == truth) for row in rows.values()]
    assert scores.changed.tolist() == [np.sum(row != predicted()) for row in rows.values()]
    assert ((scores.low < scores.score) & (scores.score < scores.high)).all()
    assert f"{scores.changed['uniform']} of 80 predictions" in repr(report)
    muted = [np.mean(predicted(muted={head}) == truth) for head in [(0, 0), (0, 1), (1, 0)]]
    assert report.heads.muted.tolist() == muted


def test_faithfulness_counts_what_explain_shows(graph, network, report):
    agreed, chances = [], []
    for node in np.flatnonzero(graph.test_mask):
        why = gatviz.explain(graph, network, node)
        direct = (why.edge_index[1] == node) & (why.edge_index[0] != node)
        if direct.sum() > 1:
            agreed.append(why.alpha[direct].argmax() == np.abs(why.effect[direct]).argmax())
            chances.append(1 / direct.sum())
    found = report.faithfulness
    assert (found["agreement"], found["sample"]) == (np.mean(agreed), len(agreed))
    assert found["chance"] == pytest.approx(np.mean(chances))


def test_attention_by_is_a_group_by_of_the_attention_table(graph, network, report):
    colour = np.array(["red", "green", "blue"])[np.arange(graph.n) % 3]
    rows = gatviz.trace(graph, network).to_frame().query("layer == 0 and head == 1")
    rows["equal"] = 1 / rows.groupby("target").alpha.transform("size")
    rows = rows.query("source != target")
    sums = rows.groupby([colour[rows.target.astype(int)], colour[rows.source.astype(int)]])
    table = report.attention_by(colour).query("layer == 0 and head == 1")
    ratios = table.query("source != '(itself)'").set_index(["target", "source"]).ratio
    assert ratios.to_dict() == pytest.approx((sums.alpha.sum() / sums.equal.sum()).to_dict())
    assert table.groupby("target").share.sum().tolist() == pytest.approx([1, 1, 1])
    assert set(report.attention_by("label").target) == set(graph.class_names)
    for by in ("relation", [1, 2]):
        with pytest.raises(gatviz.InputError, match="per node"):
            report.attention_by(by)


def test_a_metric_of_ones_own_has_no_interval_and_no_claim_of_significance(graph, network):
    report = gatviz.assess(graph, network, lambda output, data: output[:, 0] @ (data.y == 0))
    expected = network.run(graph).logits[graph.y == 0, 0].sum()
    assert report.scores.score["learned"] == pytest.approx(expected)
    assert list(report.scores.index) == ["learned", "uniform"]
    assert report.scores.low.isna().all()
    with pytest.raises(gatviz.InputError, match="one number"):
        gatviz.assess(graph, network, lambda output, data: output)


def test_without_labels_it_still_counts_the_changed_predictions(graph, network):
    report = gatviz.assess(gatviz.Graph(graph.edge_index, graph.x), network)
    assert report.scores.score.isna().all()
    assert "of 200 predictions" in report.verdict
    assert "no score to compare" in report.verdict


def with_right_answers(report, **counts):
    rows = {name: Result(Accuracy(np.arange(80) < k), 0) for name, k in counts.items()}
    return Report(replace(report.findings, results=report.findings.results | rows))


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({"uniform": 50}, "lowers accuracy (87.5% → 62.5%)"),
        ({"uniform": 68}, "makes no clear difference"),
        ({"uniform": 80}, "raises accuracy"),
        ({"majority": 80}, "worse than always answering"),
        ({"plain_mean": 50, "plain_mean_with_skip": 70}, "stands in for a skip path"),
        ({"plain_mean": 50, "plain_mean_with_skip": 50}, "better than one with skip (62.5%)."),
        ({"features_alone": 80}, "worse than using no edges"),
    ],
)
def test_the_verdict_follows_the_scores(report, counts, words):
    assert words in with_right_answers(report, learned=70, **counts).verdict


def test_no_verdict_rests_on_part_of_a_model(report):
    scoring = report.findings.scoring
    partial = replace(
        scoring,
        learned=replace(scoring.learned, left_out=("One layer is hidden.",), is_partial=True),
    )
    verdict = Report(replace(report.findings, scoring=partial)).verdict
    assert "no verdict on attention" in verdict
    assert "One layer is hidden." in verdict
    assert "Forcing equal weights" not in verdict


def test_a_rare_class_is_scored_by_roc_auc_and_its_name_stays_text(graph):
    rare = gatviz.Graph(graph.edge_index, graph.x, np.where(graph.y == 0, "mine", "<b>none"))
    report = Report(measure(in_float64(rare), rare, held_out=graph.test_mask))
    assert report.metric == "ROC AUC"
    assert report.scores.score["majority"] == 0.5
    assert "“<b>none” would get 75.0%" in report.verdict
    assert "&lt;b&gt;none" in report._repr_html_()
