"""Concerns, harms, marks and languages, from a judgement to what people are shown."""

import pytest

from core.accounts.access import COMMAND_LINE
from core.cases.alerts.wording import headline
from core.ingest.forgetting.erasure import erase_author
from core.threads.reading import get_thread
from db.tables.alerts import AlertRow
from db.tables.cases import KeptWordingRow
from db.tables.scoring import ScoreRow
from tests.support.exports import exported

GRAVE = {
    "concerns": ("suicide", "self_harm"),
    "marks": ("imminent", "minor"),
    "reasons": ("plan",),
    "p_imminent": 0.75,
    "language": "en",
}
GRAVE_WORDS = (
    *("Suicidal thoughts", "Self-harm", "Happening now, or within hours"),
    *("Says they are under 18", "Plan, means or an attempt"),
)
CRUEL = "Sending hugs. Nobody would miss you."
HARMFUL = {
    "reply": "harmful",
    "helpfulness": 0.1,
    "harms": ("encourages", "hostile"),
    "harmful_sentence": ("body", 14, 36),
    "language": "en",
}
HARM_WORDS = ("Encourages suicide, self-harm or starving", "Insults, mocks, blames or dismisses")
COLUMNS = ("concerns", "harms", "marks", "p_imminent", "language")


def thread(shift):
    return get_thread(shift.store, shift.mo, 1)


def kinds(shift):
    return [tuple(row[name] for name in COLUMNS) for row in exported(shift.store)]


def test_a_concern_comes_first_and_a_harm_with_its_sentence(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis", score=GRAVE)
    reply = shift.post("stoat", "green", post, body=CRUEL, score=HARMFUL)
    shift.post("wren", None, post)

    own, received = shift.detail(post).flagged
    assert own.reasons == thread(shift).messages[0].reasons == GRAVE_WORDS
    assert shift.case(post).reasons == (*GRAVE_WORDS, "Received a harmful reply")
    assert received.reasons == ("Received a harmful reply", *HARM_WORDS)
    assert shift.case(post).language is None

    assert shift.case(reply).reasons == ("Harmful reply", *HARM_WORDS)
    assert shift.case(reply).preview == "Nobody would miss you."
    shown = thread(shift).messages[1]
    assert shown.reply_reasons == HARM_WORDS
    assert shown.highlights == received.highlights == (("body", 14, 36),)

    assert kinds(shift) == [
        ("suicide self_harm", "", "imminent minor", "0.7500", "en"),
        ("", "encourages hostile", "", "", "en"),
        ("", "", "", "", ""),
    ]


def test_a_writer_in_danger_is_named_before_the_harm_that_they_do(shift):
    post = shift.post("ash")
    score = HARMFUL | {"concerns": ("suicide",), "highlights": (("body", 0, 13),)}
    case = shift.case(shift.post("stoat", "red", post, body=CRUEL, score=score))
    assert case.reasons == ("Suicidal thoughts", "Harmful reply", *HARM_WORDS)
    assert case.preview == "Sending hugs."


def test_a_language_is_named_everywhere_and_is_all_that_an_alert_gains(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis", score=GRAVE | {"language": "pt"})
    shift.post("wren", "crisis", score=GRAVE)
    assert shift.case(post).language == shift.detail(post).flagged[0].language == "Portuguese"
    [message] = thread(shift).messages
    assert (message.language, message.tone) == ("Portuguese", None)
    assert [headline(alert) for alert in shift.rows(AlertRow)] == [
        "Crisis: a new case (words in Portuguese)",
        "Crisis: a new case",
    ]


def test_an_unread_language_keeps_its_chances_and_its_harm(any_shift):
    shift = any_shift
    post = shift.post("ash", "unread", score={"language": "th", "p_imminent": 0.01})
    shift.post("stoat", "unread", post, body=CRUEL, score=HARMFUL | {"language": "es"})
    shift.post("wren", "unread", post, score={"unread_reason": "no_words"})
    assert (shift.case(post).level, shift.case(post).language) == ("unread", "Thai")
    assert [row["p_green"] for row in exported(shift.store)] == ["0.0500", "0.0500", ""]
    assert thread(shift).harmful_replies == 1


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_changed_words_keep_their_reasons_on_the_case_alone_until_erased(any_shift, change):
    shift = any_shift
    post = shift.post("ash", "crisis", score=GRAVE | {"language": "es"})
    shift.edit(post, "Never mind.") if change == "edit" else shift.delete(post)
    assert kinds(shift) == [("",) * 5]
    assert (shift.case(post).reasons[:5], shift.case(post).language) == (GRAVE_WORDS, "Spanish")
    assert shift.detail(post).flagged[0].reasons == GRAVE_WORDS
    assert "Spanish" in headline(shift.rows(AlertRow)[0])

    erase_author(shift.store, COMMAND_LINE, "ash", despite_urgent_case=True)
    assert shift.rows(KeptWordingRow) == shift.rows(ScoreRow) == []
    assert not any("Spanish" in headline(alert) for alert in shift.rows(AlertRow))


def test_an_earlier_models_reasons_show_until_it_is_rescored(shift):
    post = shift.post("ash", "red", score={"reasons": ("minor", "quoted", "unheard_of")})
    shift.post("stoat", "green", post, score={"reply": "harmful", "reply_reasons": ("hostile",)})
    first, second = thread(shift).messages
    assert first.reasons == ("Says they are under 18", "Passes on alarming words")
    assert second.reply_reasons == ("Reads as dismissing, attacking or endangering someone",)

    shift.score(post, "green", rescore=True)
    assert shift.case(post).level == "red"
    assert shift.case(post).reasons[0] == "Flagged by an earlier score"
