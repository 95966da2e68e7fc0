"""The panel “Does attention matter?”: the report of `gatviz.assess`, drawn."""

from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis import groups
from gatviz.analysis.findings import Findings
from gatviz.analysis.metrics import Score
from gatviz.analysis.scoring import Result
from gatviz.core.trace import Trace
from gatviz.figures.colours import UNKNOWN, class_colours
from gatviz.page.markup import render
from gatviz.state import questions
from gatviz.state.settings import MEAN
from gatviz.state.snapshot import Snapshot

TABLE_GROUPS = 10  # with more, each group's row shows only what it takes from its own kind
HISTOGRAM_BINS = 20
TITLES = {
    "learned": "As learned",
    "uniform": "α forced uniform",
    "majority": "Commonest class",
    "plain_mean": "Plain mean",
    "plain_mean_with_skip": "Mean with skip",
    "features_alone": "Features alone",
}
REMARKS = {
    "worse": "clearly worse",
    "better": "clearly better",
    "same": "within chance",
    "unsure": "too few to tell",
}


class ScoreRow(NamedTuple):
    title: str
    score: Score | None
    changed: int | None
    remark: str = ""


def matters(snapshot: Snapshot) -> str:
    if not questions.can_judge(snapshot) or not questions.report_is_ready(snapshot):
        return render("unjudged", snapshot=snapshot)
    report = questions.report(snapshot)
    findings, layer = report.findings, snapshot.shown_layer
    trace, rows = findings.scoring.learned, _score_rows(snapshot, findings)
    ends = [end for row in rows if row.score for end in (row.score.value, row.score.interval[1])]
    learned = rows[0].score
    return render(
        "matters",
        snapshot=snapshot,
        sentences=report.sentences,
        metric=findings.scoring.metric,
        rows=rows,
        top=1 if learned is None or learned.most == 1 else max(np.nanmax(ends), 1e-9),
        scored=int(findings.scoring.rows.sum()),
        per_graph=trace.per_graph,
        graphs=trace.graph.n // snapshot.graph.n if snapshot.source.members == 1 else 1,
        is_altered=questions.is_altered(snapshot),
        heads=[
            (head, np.histogram(head.rows.clip(0, 1), HISTOGRAM_BINS, (0, 1))[0])
            for head in findings.heads
            if head.layer == layer and len(head.rows)
        ],
        where=snapshot.memo(_where, trace, layer, snapshot.shown_head),
    )


def _score_rows(snapshot: Snapshot, findings: Findings) -> list[ScoreRow]:
    results = {TITLES[name]: findings.results[name] for name in TITLES if name in findings.results}
    if questions.is_altered(snapshot):
        is_ready = questions.current_result_is_ready(snapshot)
        results["Your settings"] = (
            questions.current_result(snapshot) if is_ready else Result(None, None)
        )
    learned = findings.results["learned"].score
    rows = [ScoreRow(TITLES["learned"], learned, None)]
    for title, (score, changed) in list(results.items())[1:]:
        remark = REMARKS[findings.scoring.compare(score, learned)] if score and learned else ""
        rows.append(ScoreRow(title, score, changed, remark))
    return rows


def _where(trace: Trace, layer: int, head: int) -> dict[str, Any] | None:
    """Shares of attention between the groups that say most about this graph, if it has any."""
    if layer >= len(trace.layers):
        return None
    graph, shown = trace.graph, trace.layers[layer]
    # A softmax for each relation cannot prefer one type to another, unless relations are weighed.
    spans_types = not shown.per_relation or shown.relation_weight is not None
    kinds = {
        "type": graph.types and len(graph.types.node_types) > 1 and spans_types,
        "label": graph.y is not None,
        "names": graph.bonds is not None,
    }
    by = next((name for name, applies in kinds.items() if applies), None)
    if by is None:
        return None
    grouped = groups.groups_of(graph, by)
    found = groups.shares(shown, grouped)
    share = found.share.mean(axis=1) if head == MEAN else found.share[:, head]
    pairs = zip(found.target.tolist(), found.source.tolist(), strict=True)
    present = np.union1d(found.target, found.source[found.source < len(grouped.names)]).tolist()
    colours = [*class_colours(len(graph.class_names)), UNKNOWN] if by == "label" else None
    return {
        "names": grouped.names,
        "colours": colours,
        "present": present,
        "in_full": len(present) <= TABLE_GROUPS,
        "itself": len(grouped.names) if len(grouped.names) in found.source else None,
        "cells": dict(zip(pairs, zip(share, found.expected, strict=True), strict=True)),
    }
