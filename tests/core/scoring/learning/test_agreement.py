from datetime import UTC, date, datetime

import pytest

from core import clock
from core.accounts.access import COMMAND_LINE
from core.scoring.learning.agreement import AgreementCounts, get_agreement
from db.tables.cases import Origin
from tests.support.forum import add, judge, judgement, post
from tests.support.learning import give_labels


def on(day, month=3):
    return clock.stopped_at(datetime(2026, month, day, 23, 30, tzinfo=UTC))


def test_labels_are_compared_with_what_the_model_said_at_the_time(store):
    ids = add(store, *(post(name, thread=name) for name in "abcdefg"), live=False)
    a, b, c, d, unread, of_case, old = (ids[name] for name in "abcdefg")
    judge(store, {a: "red", b: "red", c: "green", d: "amber", unread: "unread", of_case: "green"})
    judge(store, {old: "green"})
    with on(1, month=1):
        give_labels(store, {old: "green"})
    with on(8):  # a Sunday
        give_labels(store, {a: "red", b: "crisis", unread: "red"})
    with on(10):
        give_labels(store, {c: "crisis", d: "amber"})
        give_labels(store, {of_case: "crisis"}, origin=Origin.CASE_LEVEL)
        judge(store, {c: "crisis"}, rescore=True)
        daily, weekly = (get_agreement(store, COMMAND_LINE, days=days) for days in (30, 60))

    assert daily.total == AgreementCounts(labels=4, same=2, same_side=3)
    assert daily.periods == {
        date(2026, 3, 8): AgreementCounts(2, 1, 2),
        date(2026, 3, 10): AgreementCounts(2, 1, 1),
    }
    assert list(weekly.periods) == [date(2026, 3, 2), date(2026, 3, 9)]
    assert daily.confusion["crisis"] == {"crisis": 0, "red": 1, "amber": 0, "green": 1}
    assert [(each.messages, each.observed) for each in daily.calibration] == [(2, 0.5), (2, 1)]
    assert daily.calibration_error == pytest.approx((0.4 + 0.1) / 2)


def test_replies_are_compared_apart(sqlite_store):
    ids = add(sqlite_store, post("a"), post("b", 1, author="bo"), live=False)
    judge(sqlite_store, {ids["b"]: judgement(reply="generic", helpfulness=0.75, p_harmful=0)})
    give_labels(sqlite_store, {ids["b"]: "specific"}, task="reply")
    replies, triage = (get_agreement(sqlite_store, COMMAND_LINE, t) for t in ("reply", "triage"))
    assert (replies.total, replies.calibration_error) == (AgreementCounts(1, 0, 1), 0.25)
    assert (triage.total, triage.calibration_error) == (AgreementCounts(0, 0, 0), None)
