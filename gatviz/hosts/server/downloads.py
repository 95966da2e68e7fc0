"""What a visitor can take away."""

import io
from functools import partial

from gatviz.core.errors import InputError
from gatviz.hosts.offline.export import offline_page
from gatviz.hosts.server import workers
from gatviz.hosts.server.jobs import Progress
from gatviz.hosts.server.scheduler import advance_a_slice
from gatviz.hosts.server.session import Session
from gatviz.models.csv_export import attention_csv, predictions_csv
from gatviz.state.snapshot import Snapshot

MAX_ROWS = 3_000_000


def start(session: Session, what: str) -> None:
    """Prepare a file in the background, for the state as it stands now."""
    state, place = session.state.copy(), session.place
    live = session.updates.snapshot if session.state.live else None
    if live and what == "page":
        raise InputError("An offline file holds the trained network. Go back to that first")

    async def write(progress: Progress) -> None:
        if what == "page":
            page = partial(offline_page, state, session.appearance, place, progress=progress)
            name, content = "gatviz.html", await workers.run(workers.PAGES, page)
        else:
            run = None if live else state.runs().get("shown")
            while run and not run.done:
                progress(f"The file follows when training ends: epoch {len(run.history)}")
                await advance_a_slice(run)
            snapshot = live or state.snapshot(wait=False)
            name, content = await workers.run(workers.TABLES, table, what, snapshot)
        session.outbox["download"] = {"name": name, "content": content}

    if not session.jobs.start_slow("download", "Preparing the file…", write):
        raise InputError("The last download is still being prepared")


def table(what: str, snapshot: Snapshot) -> tuple[str, bytes]:
    text = io.StringIO(newline="")
    if what == "predictions":
        predictions_csv(
            snapshot.trace, None if snapshot.trace.per_graph else snapshot.held_out, text
        )
    elif (rows := sum(layer.alpha.size for layer in snapshot.trace.layers)) > MAX_ROWS:
        raise InputError(
            f"This table has {rows:,} rows, and the page sends at most {MAX_ROWS:,}. "
            "The command `gatviz attention` has no such limit"
        )
    else:
        attention_csv(snapshot.trace, text)
    epoch = "" if snapshot.live_epoch is None else f"-epoch-{snapshot.live_epoch}"
    # Without a byte-order mark, Excel garbles names that are not in Latin script.
    return f"gatviz-{what}{epoch}.csv", text.getvalue().encode("utf-8-sig")
