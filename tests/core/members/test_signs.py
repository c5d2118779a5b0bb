"""The rules that read one member's messages."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.members.signs import signs_in
from db.members.signs import Written
from db.tables.cases import Level

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
LEVELS = {level.label[0]: level for level in Level} | {"-": None}


def written(days_ago, letter, **fields):
    """An opening post. The letter is its label's first."""
    number, at = round(days_ago * 1000), NOW - timedelta(days=days_ago)
    return Written(number, 1, "ann", number, at, LEVELS[letter], 0.0, None, None, 1)._replace(
        **fields
    )


def story(text):
    """As in "20g 3r": green 20 days ago, and red 3 days ago."""
    return [written(float(part[:-1]), part[-1]) for part in text.split()]


def listed(messages, zone=UTC):
    return {sign.kind: sign.why for sign in signs_in(messages, NOW, zone)}


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("40g 33g 26a 19a 12a 3r", "worse"),
        ("20g 14a 9a 2a", "worse"),
        ("24a 17a 10a 5a 1r", "worse"),
        ("24a 17a 10a 5a 1a", ""),  # no worse than before
        ("24r 17r 10a 5a 1a", ""),
        ("30g 20g 10g 1r", ""),  # one bad day
        ("20g 1.2a 1.1r 1r", ""),  # and one bad night
        ("4g 3a 2a 1r", ""),  # days, not weeks
        ("75g 68g 54a 47a 40r", ""),  # long ago
        ("40g 33g 26a 19a 3r 1g 0.5g", "worse calm"),
        ("24a 17a 10a 1g", "calm"),
        ("6a 4r 3a 1g", "calm"),
        ("6a 4a 3a 1g", ""),
        ("45g 38a 31a 24r 20g 12g 2g", ""),  # a calm that has lasted
        ("6a 4r 3a 1u 0.5-", ""),  # neither unread nor unscored is calm
        ("5c", "quiet"),
        ("5c 4.9g", "quiet"),
        ("5c 3g", ""),
        ("1.5c", ""),
        ("5r", ""),
        ("31c", ""),
    ],
)
def test_who_is_listed(text, kinds):
    assert set(listed(story(text))) == set(kinds.split())


def test_each_sentence_gives_its_evidence():
    assert listed(story("40g 33g 26a 19a 3r 1g")) == {
        "worse": "Over 5 weeks, their days of writing have gone from green at first, to amber "
        "and red lately.",
        "calm": "After 3 hard days in 3 weeks, reaching red, they have suddenly written 1 calm "
        "message.",
    }


def test_a_falling_tone_counts_where_the_label_stays_amber():
    falling = [written(days, "a", tone=(days - 24) / 30) for days in (24, 17, 10, 5, 1)]
    assert listed(falling)["worse"].endswith("their tone has fallen.")


def test_thanks_and_kind_words_to_others_are_no_calm():
    *earlier, last = story("6a 4r 3a")
    thanks = written(2.9, "g", thread_id=last.thread_id)
    assert not listed([*earlier, last, thanks, written(1, "g", reply="specific", answers=2)])


def test_silence_after_a_goodbye_counts_sooner():
    assert "goodbye" in listed([written(1.5, "r", reasons=["goodbye"])])["quiet"]


def test_a_supporter_is_listed_for_load_and_struggle_together():
    def supporter(count, last="a", people=99):
        replies = [
            written(count - day, "g", reply="specific", answers=2 + day % people)
            for day in range(count)
        ]
        return [*replies, written(0, last)]

    assert "12 replies to 12 people" in listed(supporter(12))["strained"]
    assert not listed(supporter(12, last="g"))
    assert not listed(supporter(12, people=2))
    assert not listed(supporter(7))
    assert "7 of them at night" in listed(supporter(7), ZoneInfo("Pacific/Auckland"))["strained"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(st.floats(0, 90), st.sampled_from(list(LEVELS)), min_size=1, max_size=20))
def test_a_sign_rests_on_a_recent_message_and_never_on_green_alone(labels):
    messages = [written(days, labels[days]) for days in sorted(labels, reverse=True)]
    signs = signs_in(messages, NOW, UTC)
    assert len({sign.kind for sign in signs}) == len(signs)
    assert all(NOW - sign.written_at <= timedelta(days=30) for sign in signs)
    assert not signs or set(labels.values()) & set("arc")
