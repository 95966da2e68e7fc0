import re
from collections import Counter

import pytest

from gatviz.page.shell import bundle


@pytest.mark.parametrize("entry", ["live.js", "offline.js"])
def test_no_two_scripts_of_a_bundle_declare_one_name(entry):
    script = bundle(entry)
    names = re.findall(r"^(?:export |async )*(?:const|class|function) (\w+)", script, re.M)
    assert "Page" in names
    assert [name for name, count in Counter(names).items() if count > 1] == []
