"""The readouts, the legend and the side panels, as HTML."""

from functools import cache
from typing import Any

import numpy as np

from gatviz.analysis import measures
from gatviz.analysis.worked import work_through
from gatviz.core.graph import UNLABELLED
from gatviz.core.network import Network
from gatviz.core.scorers import SCORERS
from gatviz.figures.colours import class_colours
from gatviz.lessons.cards import Card
from gatviz.page.markup import render
from gatviz.state.experiment import Experiment, Roles
from gatviz.state.snapshot import MEAN, Snapshot

LISTED = 12  # rows in a panel's table or list
MARKED_NODES = 100  # as in graph.js


def readouts(snapshot: Snapshot, with_baselines: bool) -> str:
    graph, trace = snapshot.graph, snapshot.trace
    prediction = None
    if trace.per_graph and trace.predicted is not None:
        truth = UNLABELLED if graph.graph_y is None else graph.graph_y[0]
        names = dict(enumerate(graph.class_names))
        guess = trace.predicted[0]
        prediction = {"guess": names.get(guess, f"Class {guess}"), "truth": names.get(truth)}
    return render(
        "readouts",
        snapshot=snapshot,
        prediction=prediction,
        mixing=snapshot.settings.mixing if snapshot.is_rewired else None,
        held_out=int(snapshot.held_out.sum()),
        baselines=baseline_scores(snapshot, with_baselines)
        if snapshot.accuracy and snapshot.own_model is None
        else {},
        edges=graph.edge_count,
        degree=graph.edge_count * (1 if graph.directed else 2) / graph.n,
        directed=graph.directed,
    )


@cache
def caption(graph: str) -> str:
    return render("caption", graph=graph)


def baseline_scores(snapshot: Snapshot, wanted: bool = True) -> dict[str, measures.Accuracy | None]:
    scores = snapshot.baseline_accuracy if wanted else {}
    return {SCORERS[k].title: scores.get(k) for k in ("uniform", "features")}


def legend(experiment: Experiment, roles: Roles, predicts_nodes: bool, edited: bool) -> str:
    graph = experiment.graph
    return render(
        "legend",
        classes=list(zip(graph.class_names, class_colours(len(graph.class_names)), strict=True)),
        listed=LISTED,
        labelled=(graph.labels != UNLABELLED).any(),
        unlabelled=(graph.labels == UNLABELLED).any(),
        predicts=predicts_nodes,
        unreliable=experiment.unreliable is not None,
        taught=predicts_nodes and graph.n <= MARKED_NODES and roles.training.any(),
        edited=edited,
    )


def arithmetic(snapshot: Snapshot) -> str:
    if (
        not isinstance(snapshot.model, Network)
        or snapshot.node is None
        or snapshot.shown_head == MEAN
    ):
        return render(
            "arithmetic", snapshot=snapshot, ours=isinstance(snapshot.model, Network), work=None
        )
    layer, head = snapshot.shown_layer, snapshot.shown_head
    work = work_through(
        snapshot.model,
        snapshot.graph,
        snapshot.features,
        snapshot.conditions,
        layer,
        head,
        snapshot.node,
    )
    order = np.argsort(-work.alpha, kind="stable")
    own = np.flatnonzero(work.sources == snapshot.node)
    rows = list(dict.fromkeys([*order[:LISTED], *own]))
    rest = np.setdiff1d(order, rows)
    return render(
        "arithmetic",
        snapshot=snapshot,
        ours=True,
        work=work,
        rows=rows,
        rest=rest,
        names=snapshot.graph.node_ids,
        relative=work.alpha / work.alpha.max(),  # equals exp(e/T − its maximum)
        messages=work.alpha[:, None] * work.z,
        narrow=len(work.layer.W) <= LISTED,
        muted=(layer, head) in snapshot.mutes,
    )


def report(snapshot: Snapshot) -> str:
    return render("report", graph=snapshot.source.graph, snapshot=snapshot)


def lesson_card(card: Card | None) -> str:
    return "" if card is None else render("lesson", card=card, place=card.place, about=_about(card))


def _about(card: Card) -> dict[str, Any]:
    """The settings that a card's text describes. With no number quoted, any node will do."""
    about = card.snapshot.shown_settings()
    free = {"panel", "near", *card.place.moment.invites}
    if about["focus"] is None or len(card.say) + len(card.question) <= 2:
        free |= {"focus", "heard"}
    return {name: value for name, value in about.items() if name not in free}


def abilities(snapshot: Snapshot) -> list[str]:
    """Which of the parts marked `data-needs` in page.html apply."""
    prediction = snapshot.trace.prediction if snapshot.is_trained else None
    has = {
        "members": snapshot.source.members > 1,
        "kind": "kind" not in snapshot.cannot,
        "predictions": prediction is not None,
        "mistakes": prediction is not None and prediction.known.any(),
    }
    return [name for name, applies in has.items() if applies]
