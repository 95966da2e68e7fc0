"""`gatviz serve`."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from panel.io.server import get_server
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler

from gatviz.core.errors import InputError
from gatviz.hosts.internals import root_app_of
from gatviz.hosts.server.explorer import with_lesson
from gatviz.hosts.server.site import prepare_server, visitor_page
from gatviz.state.state import State


class Health(RequestHandler):
    """Answers without opening a session."""

    def get(self) -> None:
        self.write("ok\n")


class AsInACheckout(RequestHandler):
    """`panel serve app` serves /app, so links made there work here too."""

    def get(self) -> None:
        self.redirect(f"./?{self.request.query}")


class NotFound(RequestHandler):
    """Panel's own error page loads from other hosts."""

    def prepare(self) -> None:
        self.send_error(404)


def serve(
    state: State,
    lesson: str | None,
    address: str,
    port: int,
    origins: Sequence[str],
    prefix: str,
    processes: int,
) -> None:
    """Serve until interrupted. Every visitor starts from a copy of `state`."""
    if not 0 <= port < 2**16 or processes < 1:
        raise InputError("--port must be from 0 to 65535, and --processes at least 1")
    lessons, place = with_lesson(lesson, state)
    # Browsers name their origin in lower case, and Bokeh compares it letter by letter.
    names = [name for text in origins for name in text.lower().replace(",", " ").split()]
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))  # a container's first process ignores it
    lifeline = os.pipe() if processes > 1 else None
    try:
        server = get_server(
            {"/": lambda: visitor_page(state, lessons, place)},
            port=port,
            address=address,
            websocket_origin=names or None,
            prefix=prefix,
            num_procs=processes,
            location=False,
            show=False,
            start=False,
            extra_patterns=[("/health", Health), ("/app", AsInACheckout)],
            default_handler_class=NotFound,
            # The page's token would otherwise carry the visitor's cookies and headers.
            include_headers=[],
            include_cookies=[],
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot serve on {address}:{port}: {error}") from error
    # From here on, this runs in each forked process. Threads would not have survived the fork.
    if lifeline:
        _end_with_parent(server.io_loop, *lifeline)
    prepare_server(root_app_of(server))
    # All visitors wait for a full collection, so it skips the libraries, and runs a tenth as often.
    gc.freeze()
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    host = "localhost" if address in ("127.0.0.1", "0.0.0.0") else address
    print(f"gatviz is at http://{host}:{server.port}{server.prefix}/", file=sys.stderr, flush=True)
    server.start()
    server.io_loop.start()


def _end_with_parent(loop: IOLoop, read_end: int, write_end: int) -> None:
    """Only the parent keeps the pipe's write end, so the pipe closes when the parent ends."""
    os.close(write_end)
    loop.add_handler(read_end, lambda *_: os._exit(0), IOLoop.READ)
