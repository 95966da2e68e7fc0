from urllib.parse import parse_qsl

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatviz.data.datasets import DATASETS
from gatviz.hosts.server.links import link_to, open_link
from gatviz.lessons.lesson import built_in_lessons
from gatviz.page.parts import html_parts
from gatviz.state.fields import AS_TEXT
from gatviz.state.settings import SLIDERS
from gatviz.state.state import State

NAMES = [*AS_TEXT, "lesson", "step", "answer", "embed", "theme", "show", "other"]
LIKELY = [
    "1",
    "2",
    "0",
    "-1",
    "0.5",
    "0,5",
    "1e999",
    "nan",
    "9" * 5000,
    "mean",
    "",
    "plain",
    "lookup",
]
LIKELY += [
    "gatv2",
    "whatif",
    "arithmetic",
    "matters",
    "cut-0-1",
    "cut-3-3",
    "cut-999-1",
    "mute-0-0",
]
LIKELY += [
    "mute-9-9",
    "mute-0-7",
    "limits",
    "dark",
    "graph,focus",
    "../../etc/passwd",
    "query A",
    "٣",
]
queries = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(LIKELY) | st.text(max_size=8))


def opened(query):
    state = State()
    _, place, notice = open_link(query, state, built_in_lessons(), None)
    return state, place, notice


@settings(max_examples=400)
@given(queries)
@pytest.mark.lengthy
def test_any_query_gives_a_page_whose_link_gives_the_same_page(query):
    state, place, _ = opened(query)
    assert state.graph not in DATASETS
    shown = state.snapshot()
    link = link_to(shown, state.defaults(), place)
    sliders = {name: str(getattr(state, name)) for name in SLIDERS}  # as the browser adds them
    again, place_again, notice = opened(dict(parse_qsl(link, keep_blank_values=True)) | sliders)
    assert (place_again, notice) == (place, "")
    other = again.snapshot()
    assert other.shown_settings() == shown.shown_settings() | {"edits": shown.active}
    assert html_parts(other) == html_parts(shown)


def test_names_and_words_match_in_any_case():
    state, _, notice = opened({"Graph": "PLAIN", "HEAD": "Mean", "noise": "0,5"})
    assert (state.graph, state.head, state.noise, notice) == ("plain", -1, 0.5, "")


def test_a_bad_step_keeps_its_lesson():
    _, place, notice = opened({"lesson": "2", "step": "9"})
    assert (place.lesson.name, place.step) == ("temperature", 0)
    assert notice.endswith("step=9")


def test_lessons_keep_their_numbers():
    names = [opened({"lesson": str(number)})[1].lesson.name for number in range(1, 7)]
    assert names == ["by-hand", "temperature", "unreliable", "heads", "ranking", "limits"]
