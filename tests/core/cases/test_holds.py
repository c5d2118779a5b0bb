import pytest

from core.accounts.audit import read_trail
from core.cases.actions import resolve_case
from core.cases.events import drop_unneeded_wordings
from core.cases.holds import HoldSettings, extend_hold, get_holds
from core.cases.labels import label_message
from core.cases.notes import add_case_note, delete_note, escalate_case
from core.errors import CaseError, ConflictError
from core.ingest.forgetting.erasure import OnHoldError, erase_author, plan_erasure
from core.ingest.forgetting.retention import RetentionSettings, forget_expired
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.threads.reading import get_thread, list_threads
from core.threads.search import search_messages
from core.threads.search_index import index_all
from db.tables.cases import HoldExtensionRow, HoldRow, KeptWordingRow, NoteRow
from db.threads.filters import Filters
from tests.support.forum import erase_regardless
from tests.support.shift import OUTCOME
from tests.support.whole_stores import lightkeeper

WORDS = "Thank you all for the lantern."


def closed(shift, level="crisis", author="ash"):
    post = shift.post(author, level, body=WORDS)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    return post


def kept(shift, post):
    """What a moderator can read. It is the same whether or not the sweep has come."""

    def shown():
        return [old.body for each in shift.detail(post).flagged for old in each.earlier_wordings]

    before = shown()
    drop_unneeded_wordings(shift.store)
    assert shown() == before
    return before


def extend(shift, post, days, reason="The coroner has asked"):
    extend_hold(
        shift.store, shift.admin, shift.case(post).person_id, shift.later(days=days), reason
    )


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_a_crisis_outlives_a_late_change_by_the_period_and_no_longer(any_shift, change):
    shift = any_shift
    post = closed(shift)
    shift.wait(days=60)
    shift.edit(post, "Never mind.", "green") if change == "edited" else shift.delete(post)
    shift.wait(days=89)
    assert (kept(shift, post), shift.queue()) == ([WORDS], [])
    shift.wait(days=2)
    assert (kept(shift, post), shift.rows(KeptWordingRow)) == ([], [])
    assert shift.trail(shift.case(post).id)[-2:] == [f"message.{change}", "hold.end"]


def test_nothing_is_kept_of_a_deletion_after_the_hold_has_ended(shift):
    post = closed(shift)
    shift.wait(days=91)
    add_case_note(shift.store, shift.mo, shift.case(post).id, "A note starts no new hold.")
    shift.delete(post)
    assert shift.rows(KeptWordingRow) == []


@pytest.mark.parametrize("label", ["green", "amber"])
def test_a_crisis_that_a_moderator_dismissed_is_held_too(shift, label):
    post = shift.post("ash", "crisis", body=WORDS)
    label_message(shift.store, shift.mo, post, label, shift.seen(post))
    shift.wait(days=10)
    shift.delete(post)
    shift.wait(days=10)
    assert kept(shift, post) == [WORDS]


def test_an_escalation_holds_any_case_from_when_it_is_recorded(shift):
    post = closed(shift, "amber")
    shift.wait(days=200)
    escalate_case(shift.store, shift.mo, shift.seen(post), "The school")
    shift.wait(days=80)
    shift.delete(post)
    assert kept(shift, post) == [WORDS]


def test_the_forum_sets_the_period_and_an_open_case_outlasts_it(shift):
    still_open, over = shift.post("bo", "crisis", body=WORDS), closed(shift)
    shift.delete(still_open), shift.delete(over)
    shift.configure(HoldSettings(days=7))
    shift.wait(days=8)
    assert (kept(shift, still_open), kept(shift, over)) == ([WORDS], [])


@pytest.mark.parametrize("how", ["deleted", "expired"])
def test_held_words_are_for_moderators_alone(any_shift, how):
    shift, store = any_shift, any_shift.store
    post = closed(shift)
    add_case_note(store, shift.mo, shift.case(post).id, "Rang them.")
    index_all(store)
    shift.wait(days=31)
    if how == "deleted":
        shift.delete(post)
    else:
        shift.configure(RetentionSettings(keep_days=30))
        assert [forget_expired(store), forget_expired(store)] == [1, 0]
    index_all(store)
    assert (kept(shift, post), len(shift.rows(NoteRow))) == ([WORDS], 1)
    for actor in (shift.team.researcher, shift.admin):
        assert not search_messages(store, actor, Filters(search="lantern")).rows
        [message] = get_thread(store, actor, shift.case(post).thread_id).messages
        assert not (message.body or list_threads(store, actor, Filters()).rows[0].title)
    for table in ("messages", "threads", "cases"):
        pieces = export_table(store, shift.admin, ExportRequest(table, identified=True))
        assert b"lantern" not in b"".join(pieces)
    if how == "expired":  # which, unlike a deletion, does not start the period again
        shift.wait(days=60)
        forget_expired(store)
        assert shift.rows(KeptWordingRow) == shift.rows(NoteRow) == []


def test_an_extension_covers_every_case_and_note_until_it_is_replaced(any_shift):
    shift = any_shift
    crisis, amber = closed(shift), closed(shift, "amber")
    add_case_note(shift.store, shift.mo, shift.case(crisis).id, "Rang them.")
    for days, reason in ((400, " "), (-1, "Late"), (4000, "Too long")):
        with pytest.raises(CaseError):
            extend(shift, crisis, days, reason)
    extend(shift, crisis, 400), extend(shift, crisis, 400)
    [entry] = read_trail(shift.store, shift.admin, topic="hold")
    assert "coroner" not in str(entry.details)
    shift.wait(days=200)
    shift.delete(crisis), shift.delete(amber)
    assert kept(shift, crisis) == kept(shift, amber) == [WORDS]
    with pytest.raises(CaseError, match="notes stay"):
        delete_note(shift.store, shift.mo, shift.rows(NoteRow)[0].id)
    extend(shift, crisis, 1, "The inquest is over")
    held = get_holds(shift.store, shift.mo, shift.case(crisis).person_id)
    assert [hold.until for hold in held.holds] == [shift.later(days=1)] * 2
    shift.wait(days=2)
    assert kept(shift, crisis) == kept(shift, amber) == []


def test_erasure_overrides_only_the_holds_that_were_shown_and_leaves_nothing(any_shift):
    shift, store = any_shift, any_shift.store
    post = closed(shift)
    shift.delete(post)
    shown = plan_erasure(store, shift.admin, "ash").holds
    with pytest.raises(OnHoldError, match="crisis, until"):
        erase_author(store, shift.admin, "ash", despite_urgent_case=True)
    extend(shift, post, 400)
    with pytest.raises(OnHoldError, match="extended by an admin"):
        erase_author(store, shift.admin, "ash", despite_holds=shown)
    assert kept(shift, post) == [WORDS]
    erase_regardless(store, shift.admin, "ash")
    assert [shift.rows(table) for table in (KeptWordingRow, HoldRow, HoldExtensionRow)] == [[]] * 3
    assert read_trail(store, shift.admin, topic="hold")[0].action == "hold.override"


def test_erasure_asks_about_words_held_on_someone_elses_case(shift):
    post = shift.post("ash", "crisis")
    shift.reply("crow", post, "harmful")
    extend(shift, post, 400, "Police asked about crow")
    holds = plan_erasure(shift.store, shift.admin, "crow").holds
    assert shift.case(post).id in [hold.case_id for hold in holds]
    erase_regardless(shift.store, shift.admin, "crow")
    assert [row.reason for row in shift.rows(HoldExtensionRow)] == ["Police asked about (erased)"]


def test_a_script_needs_yes_for_a_hold_and_more_for_an_admins_extension(shift):
    def erase(*arguments):
        return lightkeeper(shift.store.url, "erase", "--author", *arguments)

    closed(shift)
    extend(shift, closed(shift, author="bo"), 400)
    for refused in (erase("ash"), erase("bo", "--yes"), erase("bo", "--override-extension")):
        assert isinstance(refused.exception, ConflictError)
        assert "on hold" in refused.stderr
    assert "Erased 1" in erase("ash", "--yes").stdout
    assert "Erased 1" in erase("bo", "--yes", "--override-extension").stdout
