"""The scripts of our own page, compressed once and kept by browsers for good."""

import gzip
import re
from functools import cache

from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings
from panel.io.resources import DIST_DIR
from tornado.web import RequestHandler

from gatviz.page import scripts

YEAR = 365 * 24 * 3600
OURS = f"gatviz/{scripts.version()}/"


@cache
def _files() -> dict[str, tuple[bytes, bytes]]:
    """By their path under /static, plain and gzipped. Bokeh would send its own uncompressed."""
    bundles = (f"js/bokeh{part}.min.js" for part in ("", "-widgets", "-tables"))
    files = {name: (settings.bokehjs_path() / name).read_bytes() for name in bundles}
    files["extensions/panel/panel.min.js"] = (DIST_DIR / "panel.min.js").read_bytes()
    files |= {OURS + name: text.encode() for name, text in scripts.sources().items()}
    return {name: (plain, gzip.compress(plain, 6, mtime=0)) for name, plain in files.items()}


class Script(RequestHandler):
    def get(self, name: str) -> None:
        is_gzipped = "gzip" in self.request.headers.get("Accept-Encoding", "")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.set_header("Vary", "Accept-Encoding")
        if is_gzipped:
            self.set_header("Content-Encoding", "gzip")
        if name.startswith(OURS) or "v" in self.request.arguments:  # the address names a version
            self.set_header("Cache-Control", f"public, max-age={YEAR}, immutable")
        self.write(_files()[name][is_gzipped])

    head = get


def add_to(server: BokehTornado) -> None:
    names = "|".join(map(re.escape, _files()))
    server.add_handlers(".*", [(f"{re.escape(server.prefix)}/static/({names})", Script)])
