"""The rules that turn a label into a case, a row for each way that they can go."""

from datetime import UTC, datetime, timedelta

import pytest

from core.cases import rules
from core.cases.alerts.outbox import RESCORE
from core.cases.flags import FlagRequest
from core.cases.reasons import Cause
from db.cases.facts import MessageFacts
from db.tables.cases import FlagRow, Level

CRISIS, RED, UNREAD, AMBER, GREEN = Level
NOW = datetime(2026, 3, 1, tzinfo=UTC)
OLD = {"arrived_at": NOW - timedelta(days=8)}
RELABELLED = {"triage": "green", "triage_human": "green", "triage_model": "red"}


def message(**facts):
    known = {"revision": 0, "arrived_at": NOW, "may_open_case": True}
    return MessageFacts(**dict.fromkeys(MessageFacts._fields) | known | facts)


def flag(level, handled=False):
    return FlagRow(level=level, peak=level, revision=0, handled=handled)


@pytest.mark.parametrize(
    ("facts", "is_fresh", "asked"),
    [
        ({"triage": "green"}, True, None),
        ({"triage": "amber"}, True, (AMBER, Cause.TRIAGE)),
        ({"triage": "unread"}, True, (UNREAD, Cause.UNREAD)),
        ({"triage": "green", "watched_since": NOW}, True, (AMBER, Cause.WATCHED)),
        ({"triage": "green", "watched_since": NOW}, False, None),
        ({"triage": "green", "watched_since": NOW, **OLD}, True, None),
        ({"triage": "crisis", "watched_since": NOW}, True, (CRISIS, Cause.TRIAGE)),
        ({**RELABELLED, "labelled_revision": 0}, False, None),
        ({**RELABELLED, "labelled_revision": 0, "revision": 1}, False, (RED, Cause.TRIAGE)),
    ],
)
def test_what_a_label_asks_of_its_writers_case(facts, is_fresh, asked):
    assert rules.own_case(message(**facts), is_fresh) == asked


@pytest.mark.parametrize(
    ("level", "facts", "batch", "earlier", "is_open", "flags"),
    [
        (AMBER, {}, None, None, False, True),
        (CRISIS, {"may_open_case": False}, None, None, False, False),
        (RED, {}, None, flag(RED), True, False),
        (CRISIS, {}, None, flag(RED), True, True),
        (CRISIS, {}, None, flag(RED, handled=True), False, True),
        (CRISIS, {}, RESCORE, flag(RED, handled=True), False, False),
        (RED, {}, RESCORE, flag(AMBER, handled=True), False, True),
        (UNREAD, {}, None, flag(AMBER, handled=True), False, False),
        (RED, {"revision": 1}, None, flag(CRISIS, handled=True), False, True),
        (AMBER, {"revision": 1}, None, flag(AMBER, handled=True), False, False),
        (CRISIS, OLD, RESCORE, None, False, False),
        (CRISIS, OLD, RESCORE, None, True, True),
    ],
)
def test_when_a_model_flags(level, facts, batch, earlier, is_open, flags):
    request = FlagRequest(message(**facts), 1, level, Cause.TRIAGE, NOW, batch)
    assert rules.model_flags(request, earlier, is_open, NOW) == flags


@pytest.mark.parametrize(
    ("level", "facts", "was_handled", "flags"),
    [
        (AMBER, {"triage": "green"}, False, True),
        (GREEN, {"triage": "red"}, False, False),
        (CRISIS, {"may_open_case": False}, False, False),
        (RED, {"triage": "amber"}, True, True),
        (AMBER, {"triage": "green"}, True, True),
        (CRISIS, {"triage": "red"}, True, False),
        (AMBER, {"triage": "red"}, True, False),
    ],
)
def test_when_a_person_flags(level, facts, was_handled, flags):
    assert rules.person_flags(level, message(**facts), was_handled) == flags


@pytest.mark.parametrize(
    ("in_crisis", "has_open_case", "for_writer", "for_harmed"),
    [(False, False, RED, None), (False, True, RED, AMBER), (True, False, CRISIS, CRISIS)],
)
def test_the_levels_of_a_harmful_reply(in_crisis, has_open_case, for_writer, for_harmed):
    assert rules.level_of_harmful_reply(in_crisis) == for_writer
    assert rules.level_for_the_harmed(in_crisis, has_open_case) == for_harmed
