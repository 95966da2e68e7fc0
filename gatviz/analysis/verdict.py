"""The findings in words. Python, the command and the page all show these sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gatviz.analysis.findings import Findings
from gatviz.analysis.metrics import METRICS, Score
from gatviz.core.errors import counted
from gatviz.core.network import Network

NEARLY_UNIFORM, SLIGHTLY_UNEVEN = 0.98, 0.9


class Sentence(NamedTuple):
    before: str
    point: str = ""  # the words to stress
    after: str = ""

    def __str__(self) -> str:
        return "".join(self)


def verdict(findings: Findings) -> list[Sentence]:
    trace = findings.scoring.learned
    parts = [_evenness, _uniform, _majority, _average, _baselines, _faithfulness]
    sentences = []
    if trace.is_partial:
        parts = [_majority, _average, _baselines]
        sentences = [
            Sentence("There is ", "no verdict on attention", ": gatviz sees only part of it.")
        ]
    sentences += [sentence for part in parts for sentence in part(findings)]
    return sentences + list(map(Sentence, trace.left_out))


def _evenness(findings: Findings) -> Iterator[Sentence]:
    heads = [head for head in findings.heads if len(head.rows)]
    layers = {k: np.mean([h.evenness for h in heads if h.layer == k]) for k, *_ in heads}
    if layers:
        layer, least = min(layers.items(), key=lambda item: item[1])
        word = "slightly uneven" if least > SLIGHTLY_UNEVEN else "uneven"
        where = f"in layer {layer + 1} of {len(layers)}, the least even, " * (len(layers) > 1)
        yield Sentence(
            "Attention between nodes is " if findings.scoring.learned.readouts else "Attention is ",
            "nearly uniform" if least > NEARLY_UNIFORM else word,
            f": {where}its entropy is {least:.1%} of a plain mean's.",
        )


def _uniform(findings: Findings) -> Iterator[Sentence]:
    scoring, metric = findings.scoring, findings.scoring.metric
    if "uniform" not in findings.results:
        yield Sentence(f"Equal weights were not tried. {findings.cannot['uniform']}")
        return
    learned, (forced, changed) = findings.results["learned"].score, findings.results["uniform"]
    count = "" if changed is None else f"{changed:,} of {counted(scoring.rows.sum(), 'prediction')}"
    start = "Forcing equal weights "
    if metric is None or learned is None or forced is None:
        if count:
            yield Sentence(start, f"changes {count}", ".")
        yield Sentence(
            "There is no score to compare: that needs a test split with known answers, or metric=."
        )
        return
    point = f"{'raises' if forced.value > learned.value else 'lowers'} {metric.title}"
    if forced.value == learned.value:
        point = f"makes no difference to {metric.title}"
    elif metric.better:
        point = {
            "same": f"makes no clear difference to {metric.title}",
            "unsure": f"{point}, but on too few cases to be sure",
        }.get(scoring.compare(forced, learned), point)
    figures = f" ({metric.text(learned.value)} → {metric.text(forced.value)})"
    yield Sentence(start, point, figures + (f". It changes {count}." if count else "."))


def _against(findings: Findings, rival: Score | None) -> tuple[str, str]:
    """How the model stands against a rival, and the rival's score as text."""
    scoring = findings.scoring
    learned = findings.results["learned"].score
    assert learned is not None and rival is not None and scoring.metric is not None
    standing = {"worse": "better", "better": "worse"}.get(scoring.compare(rival, learned))
    return standing or "not clearly better or worse", scoring.metric.text(rival.value)


def _majority(findings: Findings) -> Iterator[Sentence]:
    scoring, prediction = findings.scoring, findings.scoring.learned.prediction
    if findings.majority is None or prediction is None:
        return
    always = f"always answering “{prediction.graph.class_name(findings.majority)}”"
    if scoring.metric is METRICS["roc_auc"]:
        share = np.mean(prediction.truth[scoring.rows] == findings.majority)
        yield Sentence(f"The score is ROC AUC; on accuracy, {always} would get {share:.1%}.")
    yield from _unless_better(findings, findings.results["majority"].score, always)


def _average(findings: Findings) -> Iterator[Sentence]:
    if findings.average is not None:
        yield from _unless_better(findings, findings.average, "always answering the mean")


def _unless_better(findings: Findings, rival: Score | None, name: str) -> Iterator[Sentence]:
    standing, score = _against(findings, rival)
    if standing != "better":
        yield Sentence("The model is ", f"{standing} than {name}", f" ({score}).")


def _baselines(findings: Findings) -> Iterator[Sentence]:
    if not {"plain_mean", "plain_mean_with_skip"} <= findings.results.keys():
        return
    model = findings.model
    plain, plain_score = _against(findings, findings.results["plain_mean"].score)
    skip, skip_score = _against(findings, findings.results["plain_mean_with_skip"].score)
    if isinstance(model, Network) and model.skip:
        yield Sentence(
            "The model is ", skip, f" than a retrained plain mean with skip ({skip_score})."
        )
    else:
        yield Sentence("The model is ", plain, f" than a retrained plain mean ({plain_score}).")
        doubt = ", so this test cannot rule out that attention stands in for a skip path"
        end = doubt if plain == "better" and skip != "better" else ""
        yield Sentence("It is ", skip, f" than one with skip ({skip_score}){end}.")
    if "features_alone" in findings.results:
        standing, score = _against(findings, findings.results["features_alone"].score)
        if standing == "worse":
            yield Sentence("It is ", "worse than using no edges at all", f" ({score}).")
    if not isinstance(model, Network):
        yield Sentence("The retrained networks are gatviz's own, not versions of your model.")


def _faithfulness(findings: Findings) -> Iterator[Sentence]:
    if findings.faithfulness is None:
        return
    agreement, chance = findings.faithfulness
    if agreement.interval[0] <= chance:
        point = "not clearly a better guide than chance"
    else:
        point = "a good guide" if agreement.value >= 0.75 else "only a rough guide"
    cases = counted(len(agreement.right), "graph" if findings.scoring.learned.per_graph else "node")
    yield Sentence(
        "As an explanation, α is ",
        point,
        f": for {agreement.value:.0%} of {cases} the largest weight is also "
        f"the largest effect, against {chance:.0%} by chance.",
    )
