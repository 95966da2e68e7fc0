"""What a visitor can take away. A large file goes in pieces, as the browser has room for them."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from gatviz.core.errors import InputError, Progress
from gatviz.core.trace import Trace
from gatviz.hosts.offline.export import offline_page
from gatviz.hosts.server import outgoing, processes, remote, threads
from gatviz.hosts.server.handover import PortableState, can_travel
from gatviz.hosts.server.session import Session
from gatviz.hosts.server.trainer import Trainer
from gatviz.models.csv_export import attention_csv, predictions_csv
from gatviz.page.share import caption, figure_options
from gatviz.state.settings import MEAN
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import State

QUICK_ROWS = 20_000  # a table this short is written sooner than a process starts
PATIENCE_SECONDS = 60  # for a browser to take one piece, after which its worker serves others


class File(NamedTuple):
    name: str
    write: Callable[..., bytes]  # one of outgoing.py's functions
    is_remote: bool  # whether that is worth a process


def start(session: Session, what: str) -> None:
    """Prepare a file in the background, for the state as it stands now."""
    state, place = session.state.copy(), session.place
    live = session.updates.snapshot if session.state.live else None
    if live and what == "page":
        raise InputError("An offline file holds the trained network. Go back to that first")

    async def prepare(progress: Progress) -> File:
        if what != "page":
            snapshot = live or await _trained(state, progress)
            return await threads.run(threads.LARGE_FRAMES, _table, what, snapshot)
        portable = await threads.run(threads.FRAMES, PortableState.of, state)
        is_remote = all(map(can_travel, portable.experiments.values()))
        page = portable.offline_page if is_remote else partial(offline_page, state)
        write = partial(outgoing.whole, partial(page, session.appearance, place))
        return File("gatviz.html", write, is_remote)

    _start(session, "Preparing the file…", prepare)


def start_figure(session: Session, _: Snapshot, choice: tuple[str, str]) -> None:
    """Share's figures are drawn by the same functions that Python users call."""
    now = session.state.snapshot(wait=False)
    if not now.is_final and now.live_epoch is None:
        raise InputError("The network is still training. Save the figure when it has finished")
    prepare = partial(threads.run, threads.LARGE_FRAMES, _figure, now, *choice)
    _start(session, "Drawing the figure…", lambda _: prepare())


def _start(session: Session, status: str, prepare: Callable[[Progress], Awaitable[File]]) -> None:
    async def work(progress: Progress) -> None:
        await _deliver(session, await prepare(progress), progress)

    if not session.jobs.start_slow("download", status, work):
        raise InputError("The last download is still being prepared")


async def _deliver(session: Session, file: File, progress: Progress) -> None:
    """Write the file, and pass on its pieces. The writing waits while each is sent."""
    name, work, is_remote = file
    loop, sent = asyncio.get_running_loop(), 0
    sending: Future[None] = Future()

    def report(news: Any) -> None:
        nonlocal sent, sending
        if not isinstance(news, outgoing.Piece):
            progress(news)
            return
        piece = {"number": sent, "gzipped": news.gzipped}
        sending = asyncio.run_coroutine_threadsafe(session.send_unasked({"piece": piece}), loop)
        try:
            sending.result(PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError("The download stalled. Try again") from None
        sent += 1
        if sent % 8 == 1:
            progress(f"Sending {name}: {sent * outgoing.PIECE_BYTES / 1e6:.0f} MB")

    try:
        if is_remote:
            end = await processes.run(processes.DOWNLOADS, work, progress=report)
        else:
            end = await threads.run(threads.PAGES, partial(work, progress=report))
    finally:
        sending.cancel()  # or an abandoned download would keep its place among the workers
    session.outbox["download"] = {"name": name, "content": end, "pieces": sent}


async def _trained(state: State, progress: Progress) -> Snapshot:
    if run := state.runs().get("shown"):
        text = "The file follows when training ends: epoch {}".format
        await Trainer().finish(run, state.source(), lambda epoch: progress(text(epoch)))
    return state.snapshot(wait=False)


def _light_trace(snapshot: Snapshot) -> Trace:
    return replace(snapshot.trace, graph=remote.without_features(snapshot.trace.graph))


def _figure(snapshot: Snapshot, plot: str, format: str) -> File:
    options = figure_options(snapshot, plot) | {"arrangement": snapshot.arrangement}
    shown = _light_trace(snapshot), plot, options, caption(snapshot, plot), format
    is_remote = snapshot.source.members == 1 and not remote.is_small(snapshot.graph)
    write = partial(outgoing.whole, partial(outgoing.figure, *shown))
    return File(f"gatviz-{plot}.{format}", write, is_remote)


def _table(what: str, snapshot: Snapshot) -> File:
    trace, name = _light_trace(snapshot), "attention"
    write, rows = partial(attention_csv, trace), sum(layer.alpha.size for layer in trace.layers)
    if what == "predictions":
        held_out = None if trace.per_graph else snapshot.held_out
        name, write, rows = what, partial(predictions_csv, trace, held_out), trace.graph.n
    elif what == "shown":
        layer, head = snapshot.shown_layer, snapshot.shown_head
        name += f"-layer-{layer + 1}-{'mean' if head == MEAN else f'head-{head + 1}'}"
        write = partial(write, layer=layer, head="mean" if head == MEAN else head)
        rows = len(trace.layers[layer].alpha)
    epoch = "" if snapshot.live_epoch is None else f"-epoch-{snapshot.live_epoch}"
    is_remote = rows > QUICK_ROWS and snapshot.source.members == 1
    return File(f"gatviz-{name}{epoch}.csv", partial(outgoing.table, write), is_remote)
