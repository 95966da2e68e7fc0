"""The scripts of our own page, compressed once and kept by browsers for good."""

import gzip
import re
from functools import cache

from bokeh.server.tornado import BokehTornado
from tornado.web import RequestHandler

from gatviz.page import scripts

YEAR = 365 * 24 * 3600
OURS = f"gatviz/{scripts.version()}/"


@cache
def _gzipped(name: str) -> bytes:
    """Tornado would compress the script again for each visitor, on the event loop."""
    return gzip.compress(scripts.sources()[name].encode(), mtime=0)


class Script(RequestHandler):
    def get(self, name: str) -> None:
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Cache-Control", f"public, max-age={YEAR}, immutable")
        self.set_header("Vary", "Accept-Encoding")
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(_gzipped(name))
        else:
            self.write(scripts.sources()[name])

    head = get


def add_to(server: BokehTornado) -> None:
    folder = re.escape(f"{server.prefix}/static/{OURS}")
    names = "|".join(map(re.escape, scripts.sources()))
    server.add_handlers(".*", [(f"{folder}({names})", Script)])
