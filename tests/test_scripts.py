import json
import re
from urllib.parse import unquote

from gatviz.page.scripts import inline_import_map, sources

IMPORTED = re.compile(r"""(?:\bfrom|^import|\bimport\()\s*["']([^"'\n]+\.js)["']""", re.M)


def test_every_import_is_one_that_the_import_map_resolves():
    """Scripts write `from "./name.js"`. Any other form would work only on our own server."""
    imports = inline_import_map()["imports"]
    texts = {name: unquote(url.partition(",")[2]) for name, url in imports.items()}
    needed = {(name, other) for name, text in texts.items() for other in IMPORTED.findall(text)}
    assert ("gatviz/live.js", "gatviz/page.js") in needed
    assert [pair for pair in needed if pair[1] not in imports] == []


def test_every_script_is_used():
    used = {name for text in sources().values() for name in IMPORTED.findall(text)}
    assert {name for name in sources() if f"./{name}" not in used} == {"live.js", "offline.js"}


def test_no_script_can_end_its_element():
    assert "<" not in json.dumps(inline_import_map())
