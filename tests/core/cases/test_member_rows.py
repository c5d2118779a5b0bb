"""One member is one row, and their cases are worked together."""

import random

import pytest

from core.cases.actions import claim_case, resolve_case, resolve_cases, snooze_case
from core.cases.decisions import undo
from core.cases.queue import count_cases, list_cases, next_case
from core.cases.views import QueueSection
from core.errors import CaseChanged, CaseError
from core.reporting.export.request import ExportRequest
from tests.support.exports import rows_of
from tests.support.shift import OUTCOME


def test_each_member_is_listed_counted_and_ranked_once_at_their_gravest(any_shift):
    shift, chance = any_shift, random.Random(7)
    levels = ("crisis", "red", "unread")
    posts = [(chance.choice("abcdefg"), chance.choice(levels)) for _ in range(16)]
    for author, level in posts:
        shift.post(author, level)
    in_order = sorted(posts, key=lambda post: levels.index(post[1]))
    expected = list(dict.fromkeys(author for author, _ in in_order))

    page = list_cases(shift.store, shift.mo, limit=2)
    rows = list(page.rows)
    while page.next:
        page = list_cases(shift.store, shift.mo, after=page.next, limit=2)
        rows += page.rows
    assert [row.person for row in rows] == expected
    assert sum(row.open_cases for row in rows) == len(posts)
    assert count_cases(shift.store, shift.mo).queue == len(expected)
    cases = rows_of(shift.store, ExportRequest("cases", identified=True))
    assert {(case["person"], int(case["rank"])) for case in cases} == {
        (author, rank) for rank, author in enumerate(expected, 1)
    }


def test_what_is_set_aside_is_ranked_after_the_queue_and_hides_no_row(shift):
    snooze_case(shift.store, shift.mo, shift.seen(shift.post("a", "crisis")), shift.later(hours=1))
    resolve_case(shift.store, shift.mo, shift.seen(shift.post("closed", "crisis")), OUTCOME)
    shift.post("waits", "amber")
    shift.post("content", score={"marks": ("detail",)})
    shift.post("a", "red")
    assert shift.queue() == shift.queue(section=QueueSection.SNOOZED) == ["a"]
    cases = rows_of(shift.store, ExportRequest("cases"))
    assert [case["rank"] for case in cases] == ["4", "", "3", "2", "1"]


def test_a_member_whom_a_colleague_is_reading_is_not_offered_by_another_case(shift):
    first, _, other = (shift.case(shift.post(name, "crisis")).id for name in "aab")
    assert next_case(shift.store, shift.mo, elsewhere={first}) == other


def test_only_the_cases_that_were_shown_are_resolved_once_and_undone_together(any_shift):
    shift = any_shift
    posts = [shift.post("ash", "crisis"), shift.post("ash", "red")]
    shown = [shift.seen(post) for post in posts]
    posts.append(shift.post("ash", "crisis"))
    for _ in range(2):
        resolve_cases(shift.store, shift.mo, shown, OUTCOME)
    assert [shift.case(post).outcome for post in posts] == [OUTCOME, OUTCOME, None]
    assert shift.trail(shown[1].case_id).count("case.resolve") == 1
    undo(shift.store, shift.mo)
    assert [shift.case(post).outcome for post in posts] == [None] * 3


def test_none_is_resolved_if_one_has_news_or_is_a_colleagues_or_someone_elses(shift):
    first, grown, held = (shift.post("ash", "red") for _ in range(3))
    stale = shift.seen(grown)
    shift.post("ash", "crisis", grown)
    claimed = claim_case(shift.store, shift.sam, shift.seen(held))
    anothers = shift.seen(shift.post("elm", "red"))
    for other, refusal in ((stale, CaseChanged), (claimed, CaseChanged), (anothers, CaseError)):
        with pytest.raises(refusal):
            resolve_cases(shift.store, shift.mo, [shift.seen(first), other], OUTCOME)
    assert shift.queue(section=QueueSection.CLOSED) == []
