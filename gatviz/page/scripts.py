"""The page's scripts, which are standard ES modules, and the import maps that load them."""

import hashlib
from functools import cache
from pathlib import Path
from urllib.parse import quote

FOLDER = Path(__file__).with_name("web") / "scripts"
PACKAGE = "gatviz/"  # a host imports "gatviz/live.js" or "gatviz/offline.js"
# Left as they are in a data: URL. "<" is not among them, so no script can end its HTML element.
UNESCAPED = " !$&'()*+,/:;=>@[]^`{|}"


@cache
def sources() -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.js"))}


@cache
def version() -> str:
    return hashlib.sha256(repr(sources()).encode()).hexdigest()[:12]


@cache
def inline_import_map() -> dict[str, dict[str, str]]:
    """Every script as a data: URL, for a page that has no server of ours to ask."""
    return {"imports": {PACKAGE + name: _data_url(name) for name in sources()}}


def _data_url(name: str) -> str:
    # A data: URL has no folder for "./" to mean, so imports go by the map's names.
    text = sources()[name].replace(' from "./', f' from "{PACKAGE}')
    text += f"\n//# sourceURL={PACKAGE}{name}"  # its name in a stack trace
    return f"data:text/javascript;charset=utf-8,{quote(text, safe=UNESCAPED)}"
