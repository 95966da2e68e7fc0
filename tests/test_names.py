import re
from collections import defaultdict
from pathlib import Path

import gatviz

CLASS_OR_ALIAS = re.compile(r"^(?:class |type )?([A-Z]\w*[a-z]\w*)(?:\(.*\):$|:$| =)", re.M)


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for path in Path(gatviz.__file__).parent.rglob("*.py"):
        for name in CLASS_OR_ALIAS.findall(path.read_text("utf-8")):
            homes[name].append(path.name)
    assert (homes["Graph"], homes["Array"]) == (["graph.py"], ["arrays.py"])
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
