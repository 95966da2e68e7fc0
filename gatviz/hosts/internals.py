"""Every use of a private part of Bokeh or Panel from Python.

Each has a test, marked `internals`, that fails when it stops working. The scripts have one more:
`paintWithoutDelay` in plot.js.
"""

import asyncio
import gc
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from bokeh.application.application import ServerContext
from bokeh.document import Document
from bokeh.model import Model
from bokeh.server.server import Server
from bokeh.server.tornado import BokehTornado
from bokeh.server.views.ws import WSHandler
from panel.custom import JSComponent
from panel.viewable import Viewable
from tornado.web import HTTPError

LOOPBACK = ("localhost", "127.0.0.1", "::1")

# Panel loads a component through es-module-shims, which is slow to start. A page of our own has
# a native import map, so there the browser's own `import` stands in.
NATIVE_IMPORT = "importShim = Object.assign((url) => import(url), {addImportMap() {}})"


class LeanComponent(JSComponent):
    """A component without two things that Panel gives every other."""

    def _get_properties(self, doc: Document | None) -> dict[str, Any]:
        # Panel's stylesheets style nothing of ours, and behind a proxy it asks its CDN for them.
        return super()._get_properties(doc) | {"stylesheets": []}

    def _process_bokeh_event(self, doc: Document, event: Any) -> None:
        self._process_event(event)  # without Panel's busy indicator, which costs as much as a frame


class OnePerView(Viewable):
    """A Panel object that makes a new component for each browser or notebook output."""

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.views: dict[str, Any] = {}

    def open_view(self, document: Document) -> JSComponent:
        raise NotImplementedError

    def close_view(self, view: Any) -> None:
        raise NotImplementedError

    def _get_model(
        self,
        doc: Document,
        root: Model | None = None,
        parent: Model | None = None,
        comm: Any = None,
    ) -> Model:
        view = self.open_view(doc)
        model = view._get_model(doc, root, parent, comm)
        ref = (root or model).ref["id"]
        self.views[ref], self._models[ref] = view, (model, parent)
        return model

    def _cleanup(self, root: Model | None = None) -> None:
        if root and (view := self.views.pop(root.ref["id"], None)):
            self.close_view(view)
            view._cleanup(root)
            self._models.pop(root.ref["id"])
        super()._cleanup(root)


def is_panel_loaded() -> bool:
    """Whether `pn.extension` has run. Running it again would add megabytes to a notebook."""
    return pn.extension._loaded


def event_loop_of(document: Document) -> asyncio.AbstractEventLoop:
    """The server's loop or, in a notebook, the kernel's."""
    server: Any = document.session_context and document.session_context.server_context
    return server.application_context.io_loop.asyncio_loop if server else asyncio.get_running_loop()


def is_connected(document: Document) -> bool:
    """Whether a browser still has this document open. In a notebook, always."""
    context: Any = document.session_context
    if not (context and context.server_context):
        return True
    return context.session.connection_count > 0


def _sockets(document: Document) -> list[WSHandler]:
    session = getattr(document.session_context, "session", None)
    sockets = (each._socket for each in getattr(session, "_subscribed_connections", ()))
    return [socket for socket in sockets if isinstance(socket, WSHandler) and socket.ws_connection]


def send_without_delay(document: Document) -> None:
    """A Bokeh message is several small writes, and Nagle's algorithm holds the last for 40 ms."""
    for socket in _sockets(document):
        socket.set_nodelay(True)


def has_allowed_origin(document: Document) -> bool:
    """Whether the page is one that the server's owner allows, in whatever app it is shown."""
    return all(map(_is_allowed, _sockets(document)))


def _is_allowed(socket: WSHandler) -> bool:
    # Tornado 6.6 skips Bokeh's check when the origin is the host. So any site that points its own
    # name at this machine could connect, and read the graph.
    origin = socket.request.headers.get("Origin")
    return not origin or _is_own_loopback_page(origin, socket) or socket.check_origin(origin)


def _is_own_loopback_page(origin: str, socket: WSHandler) -> bool:
    """Bokeh lets a page from localhost:PORT connect, but not the same page from 127.0.0.1:PORT."""
    page = urlsplit(origin)
    return page.hostname in LOOPBACK and page.netloc == socket.request.host


def root_app_of(server: Server) -> ServerContext:
    return server._tornado.applications["/"].server_context


def web_application_of(context: ServerContext) -> BokehTornado:
    """Bokeh gives an app no way to reach the Tornado application that serves it."""
    servers = (item for item in gc.get_objects() if issubclass(type(item), BokehTornado))
    return next(
        server
        for server in servers
        if any(app.server_context is context for app in server.applications.values())
    )


def check_origins(context: ServerContext) -> None:
    """This app will refuse a socket from a page that is not allowed. Others stay as they are."""
    for rule in web_application_of(context).wildcard_router.rules:
        app = rule.target_kwargs.get("application_context")
        if app and app.server_context is context and issubclass(rule.target, WSHandler):

            class Handler(rule.target):  # type: ignore[name-defined]
                def check_origin(self, origin: str) -> bool:
                    return _is_own_loopback_page(origin, self) or super().check_origin(origin)

                async def get(self, *args: Any, **kwargs: Any) -> None:
                    if not _is_allowed(self):
                        raise HTTPError(403)
                    await super().get(*args, **kwargs)

            rule.target = Handler
