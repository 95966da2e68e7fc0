"""Requests that move the focus or edit the network. Each changes the state and nothing else."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED
from gatviz.state.fields import MAX_EDITS
from gatviz.state.state import State
from gatviz.state.view import Edit, View


def focus_row(state: State, view: View, row: int) -> None:
    assert view.subject.arranged.order is not None
    state.focus = int(view.subject.arranged.order[row])


def find(state: State, view: View, text: str) -> None:
    """The node of that name or, failing that, the next whose name contains the text."""
    graph, wanted = view.subject.graph, text.strip().casefold()
    if text.strip() in graph.node_numbers:
        state.focus = graph.node_numbers[text.strip()]
    elif wanted:
        found = [k for k, name in enumerate(graph.node_ids) if wanted in name.casefold()]
        if not found:
            raise InputError(f"No node's name contains “{text[:80]}”")
        state.focus = _next(np.array(found), state.focus, view, 1)


def mistake(state: State, view: View, direction: int) -> None:
    labels = view.graph.labels
    wrong = np.flatnonzero((labels != UNLABELLED) & (labels != view.predicted))
    if not len(wrong):
        raise InputError("No node is misclassified at these settings")
    state.focus = _next(wrong, state.focus, view, direction)


def _next(nodes: np.ndarray, focus: int | str | None, view: View, direction: int) -> int:
    here = focus if isinstance(focus, int) else view.node
    if here is None:
        return int(nodes[0 if direction > 0 else -1])
    after = (
        np.searchsorted(nodes, here, "right") if direction > 0 else np.searchsorted(nodes, here) - 1
    )
    return int(nodes[after % len(nodes)])


def edit(state: State, view: View, argument: list) -> None:
    """Make an edit, or take it back if it was made already."""
    change = Edit(str(argument[0]), int(argument[1]), int(argument[2]))
    if change in state.edits:
        state.edits = tuple(made for made in state.edits if made != change)
    elif len(state.edits) >= MAX_EDITS:
        raise InputError(f"{MAX_EDITS} edits is the limit. Undo some first")
    else:
        state.edits = (*state.edits, change)


def undo(state: State, view: View, _: None) -> None:
    state.edits = state.edits[:-1]


ACTIONS: dict[str, Callable[[State, View, Any], None]] = {
    "focusRow": focus_row,
    "find": find,
    "mistake": mistake,
    "edit": edit,
    "undo": undo,
}
