"""The arithmetic, the load report and a lesson's card, as HTML."""

from typing import Any

import numpy as np

from gatviz.analysis.worked import work_through
from gatviz.core.network import Network
from gatviz.lessons.cards import Card
from gatviz.page.markup import render
from gatviz.state.settings import MEAN
from gatviz.state.snapshot import Snapshot

LISTED = 12  # rows in a panel's table or list


def arithmetic(snapshot: Snapshot) -> str:
    model, node = snapshot.model, snapshot.node
    layer, head = snapshot.shown_layer, snapshot.shown_head
    if not isinstance(model, Network) or node is None or head == MEAN:
        return render("arithmetic", snapshot=snapshot, ours=isinstance(model, Network), work=None)
    seen = snapshot.graph, snapshot.features, snapshot.conditions
    work = work_through(model, *seen, layer, head, node)
    order = np.argsort(-work.alpha, kind="stable")
    own = np.flatnonzero(work.sources == node)
    rows = list(dict.fromkeys([*order[:LISTED], *own]))
    return render(
        "arithmetic",
        snapshot=snapshot,
        ours=True,
        work=work,
        rows=rows,
        rest=np.setdiff1d(order, rows),
        names=snapshot.experiment.titles,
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
    free = {"panel", "near", "scale", "colour", "springs", *card.place.moment.invites}
    if about["focus"] is None or len(card.say) + len(card.question) <= 2:
        free |= {"focus", "heard"}
    return {name: value for name, value in about.items() if name not in free}
