from datetime import UTC, datetime

import pytest

from core.accounts.admin_settings import change_settings, read_settings
from core.cases.actions import claim_case, resolve_case, skip_case
from core.cases.decisions import undo
from core.cases.labels import label_message
from core.cases.notes import escalate_case
from core.cases.settings import QueueSettings
from core.reporting import monthly
from core.reporting.overview import check_spot
from core.reporting.small_counts import HIDDEN
from tests.support.forum import erase_regardless
from tests.support.shift import OUTCOME

SUICIDE = {"score": {"concerns": ("suicide",)}}


def tables(shift):
    findings = monthly.monthly_report(shift.store, shift.team.analyst, "2026-03").findings
    return {name: {row[0]: row[1:] for row in t.rows} for name, t in findings.tables().items()}


def in_march(shift):
    shift.now = datetime(2026, 3, 10, tzinfo=UTC)
    return shift


def resolve(shift, post):
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)


def test_trustees_get_waits_misses_escalations_and_concerns_that_stay_as_they_were(any_shift):
    shift, store = in_march(any_shift), any_shift.store
    posts = []
    for number, minutes in enumerate([1, 2, 3, 4, 5, 20, 30, 40, 50, 60]):
        posts.append(post := shift.post(f"m{number}", "crisis", **SUICIDE))
        skip_case(store, shift.sam, shift.seen(post))
        shift.wait(minutes=minutes)
        claim_case(store, shift.mo, shift.seen(post))
        if minutes > 15:
            escalate_case(store, shift.mo, shift.seen(post), "Ambulance")
        resolve(shift, post)
    shift.wait(days=30)
    before = tables(shift)
    assert before["first-action"]["crisis"] == (10, 0, 12, 51)
    assert before["first-action"]["red"] == (0, 0, None, None)
    assert (before["deadlines"]["crisis"], before["escalations"]["crisis"]) == ((5, 5), (5,))
    assert before["concerns"]["Suicidal thoughts"] == (10,)

    seen = read_settings(store, shift.admin, QueueSettings)
    change_settings(store, shift.admin, seen, {"crisis_minutes": 45})
    shift.post("m0", "red", posts[0])
    erase_regardless(store, shift.admin, "m9")
    assert tables(shift) == before


@pytest.fixture
def exact(shift, monkeypatch):
    monkeypatch.setattr(monthly, "suppressed", monthly.exact)
    return in_march(shift)


def test_a_deadline_is_judged_at_each_level_that_a_case_reaches(exact):
    shift = exact
    rising, helped, alone = (shift.post(name, "amber") for name in ("ash", "bo", "cy"))
    shift.reply("kit", helped)
    shift.reply("kit", alone, "unhelpful")
    shift.post("ash", "crisis", rising)
    lowered, undone = shift.post("di", "red"), shift.post("em", "red")
    label_message(shift.store, shift.mo, lowered, "amber", shift.seen(lowered))
    resolve(shift, undone)
    undo(shift.store, shift.mo)
    assert tables(shift)["deadlines"]["crisis"] == (0, 0)
    shift.wait(days=3)
    found = tables(shift)
    levels = [found["deadlines"][level] for level in ("crisis", "red", "amber")]
    assert levels == [(0, 1), (1, 1), (2, 1)]
    assert found["first-action"]["crisis"][:2] == (0, 1)


def test_a_few_peoples_waits_and_misses_are_hidden_and_round_the_rest(shift):
    in_march(shift).configure(QueueSettings(spot_check_percent=100))
    greens = [shift.post(f"g{number}") for number in range(9)]
    for post, label in zip(greens, ["red"] * 2 + ["green"] * 7, strict=True):
        check_spot(shift.store, shift.mo, post, label)
    resolve(shift, greens[0])
    found = tables(shift)
    assert (found["spot-checks"]["red"], found["spot-checks"]["green"]) == ((HIDDEN,), (5,))
    assert found["first-action"]["red"] == (HIDDEN,) * 4
