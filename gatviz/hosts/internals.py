"""What Bokeh's server has no setting for."""

import asyncio
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from bokeh.document import Document
from bokeh.server.views.ws import WSHandler

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def event_loop_of(document: Document) -> asyncio.AbstractEventLoop:
    """The server's loop or, in a notebook, the kernel's."""
    server: Any = document.session_context and document.session_context.server_context
    return server.application_context.io_loop.asyncio_loop if server else asyncio.get_running_loop()


def is_connected(document: Document) -> bool:
    """Whether a browser still has this document open. In a notebook, always."""
    context: Any = document.session_context
    return not (context and context.server_context) or context.session.connection_count > 0


def send_without_delay(document: Document | None) -> None:
    """A Bokeh message is several small writes, and Nagle's algorithm holds the last for 40 ms."""
    session = getattr(document and document.session_context, "session", None)
    for connection in getattr(session, "_subscribed_connections", ()):
        socket = connection._socket
        if isinstance(socket, WSHandler) and socket.ws_connection:
            socket.set_nodelay(True)


@cache
def accept_every_loopback_name() -> None:
    """Bokeh lets a page from localhost:PORT connect, but not the same page from 127.0.0.1:PORT."""
    listed = WSHandler.check_origin

    def check_origin(handler: WSHandler, origin: str) -> bool:
        page = urlsplit(origin)
        is_own_page = page.hostname in LOOPBACK and page.netloc == handler.request.host
        return is_own_page or listed(handler, origin)

    WSHandler.check_origin = check_origin  # type: ignore[assignment, method-assign]
