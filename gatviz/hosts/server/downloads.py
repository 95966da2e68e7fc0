"""What a visitor can take away."""

import io
from collections.abc import Callable

from gatviz.core.errors import InputError
from gatviz.hosts.offline.export import offline_page
from gatviz.lessons.cards import Place
from gatviz.models.csv_export import attention_csv, predictions_csv
from gatviz.page.shell import Appearance
from gatviz.state.state import State
from gatviz.state.view import View

MAX_ROWS = 3_000_000


def table(what: str, view: View) -> tuple[str, bytes]:
    text = io.StringIO(newline="")
    if what == "predictions":
        predictions_csv(view.trace, None if view.trace.per_graph else view.held_out, text)
    elif (rows := sum(layer.alpha.size for layer in view.trace.layers)) > MAX_ROWS:
        raise InputError(
            f"This table has {rows:,} rows, and the page sends at most {MAX_ROWS:,}. "
            "The command `gatviz attention` has no such limit"
        )
    else:
        attention_csv(view.trace, text)
    epoch = "" if view.live_epoch is None else f"-epoch-{view.live_epoch}"
    # Without a byte-order mark, Excel garbles names that are not in Latin script.
    return f"gatviz-{what}{epoch}.csv", text.getvalue().encode("utf-8-sig")


def page(state: State, place: Place | None, progress: Callable[[str], None]) -> tuple[str, bytes]:
    lesson = place.lesson if place else None
    return "gatviz.html", offline_page(state, Appearance(), lesson, progress=progress)
