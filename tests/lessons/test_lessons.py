import re

import pytest

import gatviz
from gatviz.lessons.cards import Place, card_at, checked_cards
from gatviz.lessons.claims import Claim
from gatviz.lessons.facts import measure
from gatviz.lessons.lesson import built_in_lessons, find_lesson
from gatviz.page.panels import lesson_card
from gatviz.state.state import State

OWN_LESSON = """
title = "Mine <b>"
[[step]]
set = { temperature = 20, focus = 3 }
say = "Entropy is {entropy}. <script>"
claims = ["evenness > 98%"]
"""


def test_there_are_seven_and_none_needs_a_download():
    lessons = built_in_lessons().values()
    graphs = {step.opening.settings["graph"] for lesson in lessons for step in lesson.steps}
    assert len(lessons) == 7
    assert graphs == {"communities", "plain", "lookup", "karate"}


@pytest.mark.parametrize("name", built_in_lessons())
def test_every_claim_holds_and_every_question_has_one_right_answer(name):
    for card in checked_cards(find_lesson(name)):
        assert card.place.moment.claims or card.right, f"{card.place} is not checked"
        assert sum(card.right) == (card.place.answer is not None)
        assert len(re.findall(r"[.?](?:\s|$)", "".join(card.say))) <= 3


def test_the_flow_that_two_hops_calls_a_product_is_one():
    weight, earlier, flow = map(float, card_at(Place(find_lesson("two-hops"), 1)).say[1::2])
    assert flow == pytest.approx(weight * earlier, abs=0.001)


def test_over_twenty_graphs_a_skip_path_closes_about_half_of_the_gap():
    state, totals = State(), dict.fromkeys(("plain_mean", "plain_mean_with_skip", "accuracy"), 0)
    state.panel = "matters"
    for state.seed in range(20):
        totals = {name: total + measure(name, state.snapshot()) for name, total in totals.items()}
    plain, with_skip, attention = totals.values()
    assert 0.4 < (with_skip - plain) / (attention - plain) < 0.6


def test_a_step_resets_whatever_the_student_changed():
    place, state, fresh = Place(find_lesson("temperature"), 1), State(), State()
    state.apply({"seed": 5, "kind": "gatv2", "noise": 2, "heads": 1, "panel": "how"})
    for each in (state, fresh):
        place.set_up(each)
    assert state.settings() == fresh.settings()


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("held_out == 48", True),
        ("accuracy == 93.8%", True),
        ("accuracy == 94%", True),
        ("accuracy >= 93.8%", True),
        ("accuracy >= 94%", False),
        ("accuracy == 93.7%", False),
        ("accuracy == 1", False),
        ("accuracy > plain_mean + 10%", True),
        ("accuracy - 50% > plain_mean", False),
        ("0.5 < accuracy <= 1", True),
        ("0.5 < accuracy < .6", False),
    ],
)
def test_claims(text, holds):
    assert Claim(text).holds(State().snapshot()) == holds


def test_a_lecturer_s_lesson_saved_on_windows(tmp_path):
    (tmp_path / "mine.toml").write_text(OWN_LESSON, encoding="utf-8-sig", newline="\r\n")
    html = lesson_card(card_at(Place(find_lesson(tmp_path / "mine.toml"))))
    assert "Mine &lt;b&gt;" in html
    assert "Entropy is <b>2.81</b>. &lt;script&gt;" in html


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("> 98%", "< 50%", "step 1: the claim 'evenness < 50%' is false: evenness is 99."),
        ("{entropy}", "{Entropy}", "there is no fact 'Entropy'"),
        ("{entropy}", "{top weight}", "there is no fact 'top weight'"),
        ("focus = 3", "focus = 3, head = 7", "step 1: This layer has no head 7"),
        ("focus = 3", "focus = 3, layer = 2", "has no layer 2"),
        ("focus = 3", 'focus = 3, edits = "cut-0-47"', "no edge between 0 and 47"),
        ("focus = 3", 'focus = 3, edits = "mute-0-5"', "no head 6 in layer 1"),
        ("> 98%", "> __import__('os')", "is not a comparison"),
        ("{entropy}", "{entropie}", "step 1: there is no fact 'entropie'"),
        ("temperature = 20", "temperature = 99", "'99' is not a valid temperature"),
        ("temperature = 20", "temp = 2", "there is no setting 'temp'"),
        ("focus = 3", "focus = 300", "has no node “300”"),
        (", focus = 3", "", "cites entropy, but it needs a focused node"),
        ("say =", "ask =", "'say' is missing"),
        ('"Mine <b>"', "Mine", "line 2"),
    ],
)
def test_mistakes_in_a_lesson_are_named(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(OWN_LESSON.replace(old, new))
    with pytest.raises(gatviz.InputError, match=re.escape(message)):
        checked_cards(find_lesson(tmp_path / "mine.toml"))


def test_a_row_sums_to_one_and_a_lesson_may_set_the_switches(tmp_path):
    text = OWN_LESSON.replace("temperature = 20", "heard = true, near = 1")
    for node in range(0, 48, 5):
        lesson = text.replace("evenness > 98%", "row_sum == 1").replace("= 3", f"= {node}")
        (tmp_path / "mine.toml").write_text(lesson)
        (card,) = checked_cards(find_lesson(tmp_path / "mine.toml"))
    assert (card.snapshot.settings.heard, card.snapshot.settings.near) == (True, True)


def test_a_refusal_names_the_half_of_the_step(tmp_path):
    question = 'ask = "?"\nchoices = {a = "accuracy > 0"}\n[step.then]\nsay = "."\n'
    (tmp_path / "mine.toml").write_text(f'{OWN_LESSON}{question}claims = ["held_out == 1"]')
    with pytest.raises(gatviz.InputError, match=r"step 1 after the answer.*held_out is 48"):
        checked_cards(find_lesson(tmp_path / "mine.toml"))
