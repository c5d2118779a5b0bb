from collections import Counter
from datetime import timedelta

import pytest

from core.cases.actions import claim_case, resolve_case
from core.cases.decisions import undo
from core.cases.events import _lot
from core.cases.labels import label_message, label_reply
from core.cases.settings import QueueSettings
from core.errors import CaseChanged
from core.reporting.overview import check_spot, get_overview, list_spot_checks, unanswered_posts
from tests.support.shift import OUTCOME


def overview(shift, days=7):
    return get_overview(shift.store, shift.team.analyst, days)


def figures(shift, level):
    return next(each for each in overview(shift).levels if each.level == level)


def test_volume_counts_each_message_once_under_its_hour_and_current_label(any_shift):
    shift = any_shift
    start = shift.now
    rescored, corrected = shift.post("ash", "green"), shift.post("bo", "crisis")
    shift.wait(hours=1)
    shift.post("cy", "red")
    shift.post("old", "red", created_at=shift.later(days=-9))
    for _ in range(2):
        shift.score(rescored, "amber", rescore=True)
    label_message(shift.store, shift.mo, corrected, "amber")
    volume = [(each.hour, each.level, each.messages) for each in overview(shift).volume]
    assert volume == [(start, "amber", 2), (start + timedelta(hours=1), "red", 1)]
    assert Counter(each.level for each in overview(shift, 30).volume)["red"] == 2


def test_times_to_first_claim_and_first_staff_reply(any_shift):
    shift = any_shift
    shift.configure(QueueSettings(staff_names=["Helper"]))
    for minutes, staff in [
        (2, {"author": "mod", "author_role": "Moderator"}),
        (10, {"author": "helper"}),
    ]:
        post = shift.post("ash", "crisis")
        shift.wait(minutes=minutes)
        seen = claim_case(shift.store, shift.mo, shift.seen(post))
        label_reply(shift.store, shift.mo, shift.reply("member", post), "specific")
        shift.reply("AutoModerator", post, author_role="moderator")
        resolve_case(shift.store, shift.mo, seen, OUTCOME)
        shift.wait(seconds=57)
        shift.reply(to=post, **staff)  # it may well arrive after the case was resolved
    shift.post("bo", "crisis")
    crisis = figures(shift, "crisis")
    assert (crisis.cases, crisis.answered) == (3, 2)
    assert (crisis.first_claim.cases, crisis.first_claim.median) == (2, timedelta(minutes=6))
    assert crisis.first_staff_reply.median == timedelta(minutes=7)
    assert figures(shift, "red").first_claim is None


def test_a_missed_deadline_stays_on_record_after_a_reopening(any_shift):
    shift = any_shift
    post = shift.post("ash", "crisis")
    shift.post("bo", "crisis")
    shift.reply("kind", shift.post("cy", "amber"))
    shift.wait(days=1)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.post("ash", "crisis", post)
    crisis = figures(shift, "crisis")
    assert (crisis.cases, crisis.openings, crisis.past_deadline) == (2, 3, 2)
    assert (figures(shift, "amber").past_deadline, overview(shift).overdue_now) == (0, 1)


def test_unanswered_posts_are_those_with_no_reply_from_another_person(any_shift):
    shift = any_shift
    calm, urgent = shift.post("ash"), shift.post("bo", "red")
    shift.post("ash", "green", calm)
    shift.reply("AutoModerator", urgent)
    shift.reply("kind", shift.post("cy", "crisis"))
    shift.delete(shift.post("gone"))
    assert overview(shift).unanswered_posts == 2
    assert [post.message_id for post in unanswered_posts(shift.store, shift.mo)] == [urgent, calm]


def test_spot_checks_estimate_the_misses_and_open_cases_for_them(any_shift):
    shift = any_shift
    shift.configure(QueueSettings(spot_check_percent=100))
    greens = [shift.post(f"p{n}") for n in range(5)]
    shift.post("flagged", "amber")
    shift.post("archived", created_at=shift.later(days=-30), intake={"live": False})
    assert [post.message_id for post in list_spot_checks(shift.store, shift.mo, 9)] == greens[::-1]
    assert overview(shift).misses is None

    for message, label in zip(greens, ["crisis", "amber", "green", "green"], strict=False):
        check_spot(shift.store, shift.mo, message, label)
    misses = overview(shift).misses
    assert (misses.checked, misses.missed_urgent, misses.missed_amber) == (4, 1, 1)
    # Wilson's interval for 1 in 4, as scipy.stats.binomtest gives it.
    assert (misses.low, misses.high) == pytest.approx((0.0456, 0.6994), abs=1e-3)
    assert shift.queue() == ["p0"]
    with pytest.raises(CaseChanged):
        check_spot(shift.store, shift.sam, greens[0], "green")
    undo(shift.store, shift.mo)
    assert len(list_spot_checks(shift.store, shift.mo)) == 2


def test_a_sampled_miss_counts_even_when_it_was_found_elsewhere(shift):
    shift.configure(QueueSettings(spot_check_percent=100))
    label_message(shift.store, shift.mo, shift.post("ash"), "red")
    assert (overview(shift).misses.missed_urgent, list_spot_checks(shift.store, shift.mo)) == (
        1,
        (),
    )


def test_the_draw_takes_the_share_that_is_asked_for():
    assert sum(_lot(id_) < 0.02 for id_ in range(20_000)) == pytest.approx(400, rel=0.15)
