import pytest
from sqlalchemy import event

from classifiers.records import Forecast
from core.cases.actions import claim_case, follow_up_case, resolve_case, skip_case, snooze_case
from core.cases.queue import count_cases, explain_order, list_cases, next_case
from core.cases.settings import QueueSettings
from core.cases.views import QueueFilter, QueueSection
from core.errors import CaseError
from tests.support.shift import OUTCOME


def forecast(median):
    return Forecast(median - 0.3, median, median + 0.3, median)


def test_level_comes_before_waiting_time(any_shift):
    shift = any_shift
    for person, label in [("a", "amber"), ("u", "unread"), ("r1", "red"), ("r2", "red")]:
        shift.post(person, label)
        shift.wait(hours=5)
    shift.post("c", "crisis")
    assert shift.queue() == ["c", "r1", "r2", "u", "a"]


def test_no_helpful_reply_moves_a_case_ahead_but_not_past_a_long_wait(shift):
    shift.reply("kind", shift.post("long wait", "red"))
    shift.wait(minutes=15)
    shift.reply("kind", shift.post("answered", "red"))
    shift.wait(minutes=10)
    alone = shift.post("alone", "red")
    shift.reply("curt", alone, "unhelpful")
    shift.reply("AutoModerator", alone, "generic")
    assert shift.queue() == ["long wait", "alone", "answered"]
    assert shift.case(alone).rank_reasons == ("No helpful reply yet",)


def test_a_falling_forecast_moves_a_case_ahead(any_shift):
    shift = any_shift
    shift.post("steady", "red", score={"tone": -0.2, "forecast": forecast(-0.2)})
    shift.wait(minutes=5)
    post = shift.post("falling", "red", score={"tone": -0.2, "forecast": forecast(-0.2)})
    assert shift.queue() == ["steady", "falling"]
    shift.post("curt", "green", post, score={"reply": "unhelpful", "forecast": forecast(-0.5)})
    assert shift.queue() == ["falling", "steady"]
    assert "Tone forecast to fall" in shift.case(post).rank_reasons


def test_amber_enters_the_queue_only_without_a_helpful_reply(any_shift):
    shift = any_shift
    helped = shift.post("helped", "amber")
    shift.reply("curt", shift.post("ignored", "amber"), "unhelpful")
    shift.reply("kind", helped, "generic")
    shift.wait(hours=3, minutes=59)
    assert (shift.queue(), shift.queue(section=QueueSection.WAITING)) == ([], ["ignored"])
    shift.wait(minutes=1)
    assert (shift.queue(), shift.queue(section=QueueSection.ANSWERED)) == (["ignored"], ["helped"])
    counts = count_cases(shift.store, shift.mo)
    assert (counts.amber_answered, counts.amber_total) == (1, 2)


def test_amber_follow_ups_do_not_restart_the_wait(shift):
    post = shift.post("ash", "amber")
    for _ in range(4):
        shift.wait(hours=1)
        shift.post("ash", "amber", post)
    assert shift.queue() == ["ash"]


def test_answered_amber_waits_afresh_after_a_new_message(shift):
    post = shift.post("ash", "amber")
    shift.reply("kind", post)
    shift.wait(days=1)
    shift.post("ash", "amber", post)
    assert (shift.case(post).section, shift.case(post).overdue) == ("waiting", False)
    shift.wait(hours=4)
    assert shift.queue() == ["ash"]


def test_a_reply_to_someone_else_answers_only_them(shift):
    post = shift.post("author", "amber")
    comment = shift.post("commenter", "amber", post, score={"reply": "unhelpful"})
    shift.reply("kind", comment)
    assert shift.queue(section=QueueSection.ANSWERED) == ["commenter"]


def test_a_deleted_reply_no_longer_counts_as_an_answer(shift):
    post = shift.post("ash", "amber")
    shift.delete(shift.reply("kind", post))
    assert shift.case(post).section == "waiting"


def test_an_answered_case_stays_answered_when_its_whole_thread_is_deleted(shift):
    post = shift.post("ash", "amber")
    reply = shift.reply("kind", post)
    shift.delete(post)
    shift.delete(reply)
    assert shift.case(post).section == "answered"


@pytest.mark.parametrize("section", [None, QueueSection.CLOSED])
def test_pages_cover_each_case_once_even_with_equal_times(any_shift, section):
    shift = any_shift
    messages = []
    for n in range(7):
        messages.append(shift.post(f"p{n}", "red" if n % 2 else "crisis"))
        shift.wait(seconds=-1)
    for message in messages if section else ():
        resolve_case(shift.store, shift.mo, shift.seen(message), OUTCOME)
    people, after = [], None
    for size in (3, 3, 1):
        page = list_cases(shift.store, shift.mo, QueueFilter(section), after, limit=3)
        assert len(page.rows) == size
        people += [row.person for row in page.rows]
        after = page.next
    assert after is None
    assert people == shift.queue(section=section)
    assert len(set(people)) == 7


def test_a_made_up_cursor_is_refused(shift):
    with pytest.raises(CaseError):
        list_cases(shift.store, shift.mo, after="1_2_x")


def test_counts_agree_with_the_lists(any_shift):
    shift, store = any_shift, any_shift.store
    shift.post("late amber", "amber")
    shift.wait(hours=5)
    claim_case(store, shift.mo, shift.seen(shift.post("mine", "crisis")))
    shift.post("elsewhere", "red", community="quay")
    unread = shift.post("unread", "unread")
    shift.post("watched", "amber")
    shift.post("content", "green", score={"marks": ("detail",)})
    shift.reply("kind", shift.post("answered", "amber"))
    snooze_case(store, shift.mo, shift.seen(shift.post("snoozed", "red")), shift.later(hours=1))
    due = follow_up_case(
        store, shift.mo, shift.seen(shift.post("due", "red")), shift.later(minutes=5)
    )
    resolve_case(store, shift.mo, due, OUTCOME)
    upcoming = shift.seen(shift.post("upcoming", "red"))
    resolve_case(store, shift.mo, upcoming, OUTCOME, follow_up_at=shift.later(days=2))
    shift.wait(minutes=20)

    counts = count_cases(store, shift.mo)
    assert set(counts.sections.values()) == {1}
    for section in counts.sections:
        (row,) = list_cases(store, shift.mo, QueueFilter(section)).rows
        assert row.section == section
    assert (counts.mine, counts.overdue) == (1, 1)
    assert shift.queue(mine=True) == shift.queue(overdue=True) == ["mine"]
    assert shift.queue(unclaimed=True) == ["mine", "elsewhere", "unread", "late amber"]
    claim_case(store, shift.sam, shift.seen(unread))
    assert "unread" not in shift.queue(unclaimed=True)
    assert shift.queue(communities=("quay",)) == ["elsewhere"]
    assert sum(count_cases(store, shift.mo, ("quay",)).sections.values()) == 1


def test_the_next_case_passes_over_held_and_skipped_ones(any_shift):
    shift, store = any_shift, any_shift.store
    held, skipped, third, last = (shift.post(name, "crisis") for name in "abcd")
    claim_case(store, shift.sam, shift.seen(held))
    skip_case(store, shift.mo, shift.seen(skipped))
    assert shift.queue() == list("abcd")
    assert next_case(store, shift.mo) == shift.case(third).id
    assert next_case(store, shift.mo, leaving=shift.case(third).id) == shift.case(last).id
    assert next_case(store, shift.admin) == shift.case(skipped).id
    shift.post("b", "crisis", skipped)
    assert next_case(store, shift.mo) == shift.case(skipped).id


def test_the_next_case_is_not_a_colleagues_unless_it_is_the_gravest_left(shift):
    levels = {"a": "crisis", "b": "crisis", "c": "red"}
    first, second, _ = (shift.case(shift.post(name, level)).id for name, level in levels.items())
    assert next_case(shift.store, shift.mo, elsewhere={first}) == second
    assert next_case(shift.store, shift.mo, elsewhere={first, second}) == first


def test_a_row_previews_the_sentence_that_was_flagged(shift):
    score = {"highlights": (("body", 14, 32),), "reasons": ("goodbye",)}
    post = shift.post(
        "ash", "crisis", title="Hello", body="Nice weather. This is a goodbye.", score=score
    )
    case = shift.case(post)
    assert (case.title, case.preview) == ("Hello", "This is a goodbye.")
    assert case.reasons == ("Reads as a goodbye",)
    assert "goodbye." not in repr(shift.detail(post)) and "ash" not in repr(case)


def test_a_thread_without_a_title_is_named_by_its_first_words(any_shift):
    case = any_shift.case(any_shift.post("ash", "red", body="x" + "é😀" * 400))
    assert case.title == "x" + "é😀" * 39 + "…"


def test_a_longer_page_takes_no_more_queries(shift):
    for n in range(8):
        shift.post(f"p{n}", "red")
    queries = []
    event.listen(shift.store.engine, "before_cursor_execute", lambda *call: queries.append(call))
    list_cases(shift.store, shift.mo, limit=1)
    for_one = len(queries)
    list_cases(shift.store, shift.mo, limit=8)
    assert len(queries) == 2 * for_one


def test_the_order_is_explained_with_the_forums_own_times(shift):
    shift.configure(QueueSettings(crisis_minutes=30, amber_wait_minutes=90))
    text = " ".join(explain_order(shift.store, shift.mo))
    for words in ("crisis 30 minutes", "red 1 hour", "20 minutes for red", "for 90 minutes"):
        assert words in text
