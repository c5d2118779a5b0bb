import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from core import clock
from core.cases.actions import resolve_case
from core.cases.detail import get_case
from core.cases.handover import offer_handover
from core.cases.notes import add_case_note, add_person_note, escalate_case, watch_person
from core.cases.views import CaseVersion
from core.errors import InvalidInputError, NotFoundError
from core.ingest.forgetting.erasure import UrgentCaseOpenError, erase_author
from core.ingest.forgetting.retention import RetentionSettings, forget_expired
from core.message import Message
from core.scoring.scorer import score_pending
from core.threads.reading import get_thread
from core.threads.search_index import index_all
from db.tables import metadata
from db.tables.cases import CaseRow, State
from db.tables.scoring import ReadingRow, ScoreRow
from tests.support.exports import column
from tests.support.forum import add, erase_regardless, judge, take_in
from tests.support.reading import bodies, stored
from tests.support.whole_stores import files_in


def message(id_, author, days_old=0, **fields):
    created_at = clock.now() - timedelta(days=days_old, minutes=1)
    return Message(id_, **{"author": author, "created_at": created_at, "body": "words", **fields})


def everything(store):
    with store.read() as session:
        return repr([session.execute(select(table)).all() for table in metadata.sorted_tables])


def cases(store):
    with store.read() as session:
        return {case.message_id: case for case in session.scalars(select(CaseRow))}


def keep_for(store, days):
    with store.write() as session:
        RetentionSettings(keep_days=days).save(session)


def forget(shift, how):
    if how == "erased":
        erase_regardless(shift.store, shift.admin, "heron")
    else:
        keep_for(shift.store, 30)
        forget_expired(shift.store)


def add_reading(store, message_id):
    vectors = {"mean": b"v", "deciding": b"v", "cues": {}}
    with store.write() as session:
        session.add(ReadingRow(message_id=message_id, fingerprint="test", tone=0, **vectors))


def test_erasing_leaves_no_trace_and_harms_no_one_else(store, actors, backend):
    post = message("1", "heron", title="heron title", body="heron body", url="https://x.org/heron")
    ids = add(store, post, message("2", "otter", thread_id="1", parent_id="1"))
    judge(store, {ids["1"]: "crisis", ids["2"]: "green"})
    case = cases(store)[ids["1"]]
    escalate_case(
        store, actors.moderator, CaseVersion(case.id, case.version), "heron's GP", "heron ok"
    )
    add_case_note(store, actors.moderator, case.id, "heron note")
    add_person_note(store, actors.moderator, case.person_id, "heron history")
    watch_person(store, actors.moderator, case.person_id)
    take_in(store, replace(post, body="heron edit", edited_at=clock.now()))
    add_reading(store, ids["1"])

    with pytest.raises(UrgentCaseOpenError, match=f"#{case.id}"):
        erase_author(store, actors.admin, "heron")
    assert bodies(store)["1"] == "heron edit"

    assert erase_author(store, actors.admin, "heron", despite_urgent_case=True) == 1
    assert "heron" not in everything(store)
    assert bodies(store) == {"1": None, "2": "words"}
    assert cases(store)[ids["1"]].state == State.CLOSED
    assert get_case(store, actors.moderator, case.id).notes == ()
    with store.read() as session:
        assert session.scalars(select(ReadingRow)).all() == []
        assert session.scalars(select(ScoreRow.message_id)).all() == [ids["2"]]
    if backend == "sqlite":
        files = Path(store.engine.url.database).parent.iterdir()
        assert not any(b"heron" in file.read_bytes() for file in files)


def test_their_past_stays_out_but_a_new_cry_for_help_gets_in(store, actors):
    known = message("1", "heron")
    add(store, known)
    erase_author(store, actors.admin, "heron")
    past = [
        replace(known, edited_at=clock.now()),
        replace(known, author=None, edited_at=clock.now()),
        message("2", "heron", 30),
        message(None, "heron", created_at=None),
    ]
    assert take_in(store, *past, live=False).forgotten == 3
    assert bodies(store) == {"1": None}
    assert "heron" not in everything(store)
    add(store, message("3", "heron", created_at=clock.now()))
    add(store, message("4", "heron", 30), source="other")
    assert bodies(store) == {"1": None, "3": "words", "4": "words"}


def test_a_name_must_mean_one_person(store, actors):
    add(store, message("1", "heron"))
    add(store, message("2", "heron"), source="other")
    with pytest.raises(InvalidInputError, match="forum, other"):
        erase_author(store, actors.admin, "heron")
    with pytest.raises(NotFoundError):
        erase_author(store, actors.admin, "Heron")
    erase_author(store, actors.admin, "heron", "other")
    assert bodies(store) == {"1": "words", "2": None}


def test_nothing_expires_by_default(store):
    add(store, message("1", "heron", 9000))
    assert forget_expired(store) == 0


def test_expired_words_go_and_stay_out(store):
    old = message("old", "heron", 40)
    ids = add(store, old, message("new", "heron", 20), replace(old, id="e", edited_at=clock.now()))
    add_reading(store, ids["old"])
    keep_for(store, 30)
    assert forget_expired(store) == 1
    assert take_in(store, message("never stored", "otter", 40)).forgotten == 1
    keep_for(store, 0)
    take_in(store, replace(old, edited_at=clock.now()))
    assert bodies(store) == {"old": None, "new": "words", "e": "words"}
    with store.read() as session:
        assert session.scalars(select(ReadingRow)).all() == []


def test_retention_waits_for_an_urgent_case_but_not_for_an_amber_one(store, actors, monkeypatch):
    reply = message("reply", "wren", thread_id="red", parent_id="red")
    ids = add(store, message("red", "heron"), reply, message("amber", "otter"))
    judge(store, {ids["red"]: "red", ids["amber"]: "amber"})
    for name in ("red", "amber"):
        add_case_note(store, actors.moderator, cases(store)[ids[name]].id, f"{name} note")
    keep_for(store, 30)
    later = clock.now() + timedelta(days=31)
    monkeypatch.setattr("core.clock.now", lambda: later)

    assert forget_expired(store) == 1
    assert stored(store)["amber"].body is None
    assert cases(store)[ids["amber"]].state == State.CLOSED
    assert "red note" in everything(store)
    assert "amber note" not in everything(store)

    case = get_case(store, actors.moderator, cases(store)[ids["red"]].id)
    resolve_case(
        store, actors.moderator, CaseVersion(case.row.id, case.row.version), case.outcomes[0]
    )
    assert forget_expired(store) == 2
    assert "red note" not in everything(store)


@pytest.mark.parametrize("how", ["erased", "expired"])
def test_forgotten_messages_say_so_and_their_threads_are_not_green(any_shift, how):
    shift, store = any_shift, any_shift.store
    first = shift.post("heron", "crisis")
    resolve_case(store, shift.mo, shift.seen(first), "No action needed")
    shift.wait(days=40)
    shift.post("otter", "green", to=first)
    forget(shift, how)
    thread = get_thread(store, shift.mo, 1)
    assert (thread.triage, [each.forgotten for each in thread.messages]) == (how, [how, None])
    assert sorted(column(store, "unread_reason").values()) == ["", how]
    reply = shift.post("otter", None, to=first)
    assert get_thread(store, shift.mo, 1).triage is None
    judge(store, {reply: "amber"})
    assert get_thread(store, shift.mo, 1).triage == "amber"


@pytest.mark.parametrize(
    ("how", "dated"), [("erased", True), ("erased", False), ("expired", False)]
)
def test_a_later_edit_is_read_but_the_old_words_stay_out(shift, models, how, dated):
    old = shift.sent[shift.post("heron", body="A walk by the weir.")]
    shift.wait(days=40)
    forget(shift, how)
    shift.wait(minutes=1)
    later = {"edited_at": shift.now} if dated else {"current": True}
    assert take_in(shift.store, replace(old, **later)).forgotten == 1
    assert "weir" not in everything(shift.store)
    take_in(shift.store, replace(old, body="I am going to kill myself tonight.", **later))
    score_pending(shift.store, models, lambda *_: None)
    assert [case.state for case in cases(shift.store).values()] == [State.OPEN]


@pytest.mark.parametrize("how", ["erased", "expired"])
def test_no_table_keeps_any_wording_that_they_have_had(any_shift, backend, how):
    shift, store = any_shift, any_shift.store

    def post(triage, word):
        return shift.post("heron", triage, body=f"Words of {word}.", url=f"https://x.org/{word}")

    edited, deleted, doubted = (
        post("crisis", "qqfirst"),
        post("red", "qqgone"),
        post("green", "qqone"),
    )
    add(store, replace(shift.sent[edited], body="Then qqsecond.", edited_at=shift.now))
    shift.delete(deleted)
    add(
        store,
        replace(shift.sent[doubted], body="Or qqrival.", created_at=None, url=None),
        live=False,
    )
    add(store, replace(shift.sent[edited], body="And qqwaiting.", edited_at=shift.later(seconds=1)))
    add(store, replace(shift.sent[edited], body="And qqlast.", edited_at=shift.later(seconds=2)))
    index_all(store)
    for id_ in (edited, deleted):
        add_case_note(store, shift.mo, shift.case(id_).id, "A note, qqnoted.")
        resolve_case(store, shift.mo, shift.seen(id_), "No action needed")
    offer_handover(store, shift.mo, "heron is qqhanded over")
    assert len(set(re.findall(r"qq\w+", everything(store)))) == 9
    shift.wait(days=40 if how == "erased" else 91)  # a hold outlasts retention, and not erasure
    forget(shift, how)
    gone = ["qq", "heron"] if how == "erased" else ["qq"]
    assert [word for word in gone if word in everything(store)] == []
    if backend == "sqlite":
        files = b"".join(files_in(Path(store.engine.url.database).parent).values())
        assert not re.search(rb"qq(first|gone|one|second|rival|waiting|last|noted|handed)", files)
