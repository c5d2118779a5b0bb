"""A member's page, their care plan, and finding them."""

import pytest

from core.cases.actions import resolve_case
from core.cases.notes import add_case_note, add_person_note, escalate_case, set_care_plan
from core.errors import ConflictError, NotFoundError
from core.ingest.authors import rename_member
from core.ingest.forgetting.erasure import erase_author
from core.ingest.forgetting.retention import RetentionSettings, forget_expired
from core.members.page import PAGE_LENGTH, TimelinePart, find_members, get_member, member_history
from db.tables.cases import NoteRow
from tests.support.shift import OUTCOME


def page_of(shift, name, **options):
    profile = find_members(shift.store, shift.mo, name)[0]
    return get_member(shift.store, shift.mo, profile.id, **options)


def told(entries):
    return [
        (entry.message and entry.message.label)
        or (entry.episode and f"{entry.episode.level} case: {entry.episode.outcome}")
        or (entry.escalation and entry.escalation.told)
        or entry.note.text
        for entry in entries
    ]


def test_one_timeline_holds_every_thread_case_escalation_and_note(any_shift):
    shift, store, mo = any_shift, any_shift.store, any_shift.mo
    shift.reply("ann", shift.post("bob"))
    goodbye = shift.post("ann", "crisis")
    shift.wait(minutes=1)
    escalate_case(store, mo, shift.seen(goodbye), "Ambulance")
    add_case_note(store, mo, shift.case(goodbye).id, "Admitted")
    resolve_case(store, mo, shift.seen(goodbye), OUTCOME)
    shift.delete(goodbye)
    shift.wait(days=3)
    home = shift.case(shift.post("ann", "amber"))
    add_person_note(store, mo, home.person_id, "Home now")

    earlier = ["Admitted", "Ambulance", f"crisis case: {OUTCOME}"]
    member = page_of(shift, "ann")
    assert told(member.timeline) == [
        *("Home now", "amber case: None", "amber"),
        *earlier,
        *("crisis", "green"),
    ]
    assert (member.profile.messages, member.cases, member.escalations, member.notes) == (3, 2, 1, 2)
    assert told(page_of(shift, "ann", part=TimelinePart.ESCALATIONS).timeline) == ["Ambulance"]
    assert told(member_history(store, mo, home.person_id, home.id).earlier) == earlier


def test_a_reopened_case_shows_how_it_ended_before(shift):
    first = shift.post("ann", "crisis")
    resolve_case(shift.store, shift.mo, shift.seen(first), OUTCOME)
    shift.post("ann", "red", to=first)
    cases = page_of(shift, "ann", part=TimelinePart.CASES).timeline
    assert told(cases) == ["red case: None", f"crisis case: {OUTCOME}"]


def test_pages_leave_out_nothing_of_messages_that_share_a_time(shift):
    now = shift.now
    sent = [shift.post("ann", None, created_at=now) for _ in range(PAGE_LENGTH + 1)]
    pages = [page_of(shift, "ann", page=page) for page in (0, 1)]
    assert [entry.message.row.id for page in pages for entry in page.timeline] == sent[::-1]
    assert [page.has_older for page in pages] == [True, False]


@pytest.mark.parametrize("person_id", [0, 7, 2**40])
def test_there_is_no_such_member(shift, person_id):
    with pytest.raises(NotFoundError):
        get_member(shift.store, shift.mo, person_id)


def test_a_name_is_found_as_people_type_it(any_shift):
    shift = any_shift
    for name in ("wren_2", "Wren", "wrenX2", "Élodie", "old_oak"):
        shift.post(name, None)
    with shift.store.write() as session:
        rename_member(session, 1, "old_oak", "birch")

    def found(typed):
        return [profile.name for profile in find_members(shift.store, shift.mo, typed)]

    assert found(" @WREN ")[0] == "Wren"
    assert (found("n_2"), found("élo"), found("oak")) == (["wren_2"], ["Élodie"], ["birch"])
    assert found("%") == found("\0") == []


def test_a_care_plan_stands_beside_each_new_case_until_it_is_ended(shift):
    store, ann = shift.store, shift.case(shift.post("ann", "red")).person_id
    for _ in range(2):  # a press that arrives twice
        set_care_plan(store, shift.mo, ann, "Ring her aunt.", None)
    detail = shift.detail(later := shift.post("ann", "amber"))
    assert (detail.care_plan.text, detail.notes) == ("Ring her aunt.", ())

    with pytest.raises(ConflictError):
        set_care_plan(store, shift.sam, ann, "Text only.", None)
    set_care_plan(store, shift.sam, ann, " ", detail.care_plan.id)
    assert shift.detail(later).care_plan is None
    notes = page_of(shift, "ann", part=TimelinePart.NOTES).timeline
    assert told(notes) == ["", "Ring her aunt."]


def test_erasure_and_retention_reach_care_plans(shift):
    store = shift.store
    ann, bob = (shift.case(shift.post(name, "amber")).person_id for name in ("ann_x1", "bob_y2"))
    set_care_plan(store, shift.mo, bob, "Text only.", None)
    set_care_plan(store, shift.mo, ann, "Ring her aunt. Worried about bob_y2.", None)

    erase_author(store, shift.admin, "ann_x1")
    assert page_of(shift, "bob_y2").care_plan.text == "Text only."
    assert not any("aunt" in note.text for note in shift.rows(NoteRow))

    shift.configure(RetentionSettings(keep_days=30))
    shift.wait(days=31)
    forget_expired(store)
    assert shift.rows(NoteRow) == []
