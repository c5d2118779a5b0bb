"""An erased member's name and words, wherever else they stand."""

import importlib
from dataclasses import replace

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import delete, select

from core.accounts.audit import case_trail
from core.accounts.masking import MASK, Masker, hide_name, mask
from core.cases.actions import claim_case
from core.cases.detail import get_case
from core.cases.handover import offer_handover
from core.cases.notes import add_case_note, add_person_note, escalate_case, list_notices
from core.ingest.authors import rename_member
from core.ingest.forgetting.erasure import plan_erasure
from core.ingest.forgetting.links import without_traces
from core.ingest.forgetting.mentions import (
    Mentions,
    reads_as_name,
    spans_of,
    triples,
    without,
)
from core.reporting.export.request import ExportRequest
from core.research.cohorts.lists import import_list
from core.threads.coding import change_tags, draw_sample, list_tags
from core.threads.filters import save_filters, saved_filters
from core.threads.reading import get_thread
from core.threads.search import search_messages
from core.threads.search_index import index_all
from db.sources.feeds import link_members
from db.tables.cases import EscalationRow, HandoverRow, NoteRow
from db.tables.forum import ErasedNameRow, MessageRow
from db.tables.sources import MemberIdRow
from db.threads.filters import Filters
from tests.support.exports import rows_of
from tests.support.forum import add, erase_regardless, take_in
from tests.support.whole_stores import contents

GOODBYE = "I have left the blue kayak by the weir"


def erase(shift, name, **options):
    return erase_regardless(shift.store, shift.admin, name, **options)


def all_of(shift, *columns):
    with shift.store.read() as session:
        rows = session.execute(select(*columns).order_by(columns[0].class_.id)).all()
    return [tuple(row) if len(row) > 1 else row[0] for row in rows]


def seen_by_researcher(shift, message_id):
    thread_id = dict(all_of(shift, MessageRow.id, MessageRow.thread_id))[message_id]
    messages = get_thread(shift.store, shift.team.researcher, thread_id).messages
    return next(message for message in messages if message.id == message_id)


def test_the_name_stays_masked_in_pages_searches_and_exports(any_shift):
    shift, store = any_shift, any_shift.store
    post = shift.post("Blë Heron", "crisis")
    reply = shift.post("otter", to=post, body="Stay, BLË HERON. Blë Herons are birds.")
    elsewhere = shift.post("wren", body="Has anyone heard from blë heron?")
    index_all(store)
    erase(shift, "Blë Heron")
    late = shift.post("stoat", to=post, body="Thinking of Blë Heron")
    index_all(store)

    name = MASK * 9
    wanted = [
        f"Stay, {name}. Blë Herons are birds.",
        f"Has anyone heard from {name}?",
        f"Thinking of {name}",
    ]
    assert [seen_by_researcher(shift, id_).body for id_ in (reply, elsewhere, late)] == wanted
    assert {row["body"] for row in rows_of(store, ExportRequest(text=True))} == {"", *wanted}
    search = Filters(search="heron")
    assert not search_messages(store, shift.team.researcher, search).rows
    assert len(search_messages(store, shift.mo, search).rows) == 3
    rest = contents(store.url, without=["texts"])
    assert "heron" not in repr(rest).lower()


@given(st.text("abÉß_-. (1", min_size=1, max_size=6).filter(lambda name: name == name.strip()))
def test_a_hidden_name_is_masked_as_a_known_one_is(name):
    text = f"Hello, {name}! x{name}x"
    assert mask(text, [hide_name(name)]).startswith(f"Hello, {MASK * len(name)}! x")


def test_names_erased_by_an_earlier_release_are_masked_again(any_shift):
    shift = any_shift
    reply = shift.post("otter", to=shift.post("grey_heron"), body="Stay, Grey_Heron.")
    erase(shift, "grey_heron")
    migration = importlib.import_module("db.migrations.versions.0003_wordings_imports_and_erasure")
    with shift.store.write() as session:
        session.execute(delete(ErasedNameRow))
        with Operations.context(MigrationContext.configure(session.connection())):
            migration.mask_names_erased_earlier()
    assert seen_by_researcher(shift, reply).body == f"Stay, {MASK * 10}."


def test_only_their_part_of_what_the_team_wrote_goes(any_shift):
    shift, store, mo = any_shift, any_shift.store, any_shift.mo
    theirs = shift.post("heron", "crisis", body=GOODBYE, title="Last paddle")
    link = "https://forum.example/t/last-paddle/7/2"
    other = shift.post("otter", "crisis", to=theirs, url=link)
    shift.post("heron-two", url="https://forum.example/t/thanks-heron/8")
    case, own_case = shift.seen(other).case_id, shift.seen(theirs).case_id
    add_case_note(store, mo, case, "Upset by Heron, who wrote left the blue kayak. Ring at 9.")
    add_case_note(store, mo, case, "Keeps repeating “by the weir”. heron-two is her brother.")
    add_case_note(store, mo, own_case, "Lives in Ely. heron says otter has no one at home.")
    add_person_note(store, mo, get_case(store, mo, own_case).row.person_id, "Lives in Ely.")
    escalate_case(store, mo, shift.seen(other), "The nurse who knows heron", "Visiting otter")
    escalate_case(store, mo, shift.seen(theirs), "Ely police", "Found at the weir")
    offer_handover(store, mo, "heron: police went to Ely. otter is in crisis, ring her!")
    change_tags(store, mo, other, add=["re heron", "re (erased)"])
    draw_sample(store, mo, "Heron's threads", Filters(), "triage", 5, 1)
    birds = [shift.sent[shift.post(f"bird{n}")].author for n in range(4)]
    import_list(store, shift.admin, "Near heron", "\n".join(["heron", *birds]))
    for name, search in (("A", "heron"), ("B", "the blue kayak"), ("C", "kayak")):
        save_filters(store, mo, name, Filters(search=search))

    before = contents(store.url)
    plan = plan_erasure(store, shift.admin, "heron")
    assert contents(store.url) == before
    assert (plan.messages, plan.urgent_cases, len(plan.changes), plan.doubts) == (
        1,
        [own_case],
        10,
        [],
    )
    erase(shift, "heron")

    assert [note.text for note in sorted(get_case(store, mo, case).notes, key=lambda n: n.id)] == [
        "Upset by (erased), who wrote (erased). Ring at 9.",
        "Keeps repeating “(erased)”. heron-two is her brother.",
        "(erased) says otter has no one at home.",
    ]
    assert all_of(shift, EscalationRow.told, EscalationRow.result) == [
        ("The nurse who knows (erased)", "Visiting otter"),
        ("(erased)", ""),
    ]
    assert all_of(shift, HandoverRow.note) == ["(erased). otter is in crisis, ring her!"]
    assert list(list_tags(store, mo)) == ["re (erased)", "re (erased) 2"]
    assert list(saved_filters(store, mo)) == ["C"]
    take_in(
        store,
        *map(shift.sent.get, (theirs, other)),
        replace(shift.sent[other], id="new", url=f"{link}0"),
    )
    assert all_of(shift, MessageRow.url) == [
        None,
        "https://forum.example/t/erased/7/2",
        "https://forum.example/t/thanks-erased/8",
        *[None] * 4,
        "https://forum.example/t/erased/7/20",
    ]
    left = repr(contents(store.url)).lower().replace("heron-two", "")
    assert [word for word in ("heron", "weir", "blue", "paddle", " ely") if word in left] == []


@pytest.mark.parametrize("name", ["hope", "Sam", "heron"])
def test_what_may_be_about_someone_else_is_listed_and_left_unless_asked(shift, name):
    """An everyday word, a moderator's name, and a member's on another forum."""
    shift.post(name)
    add(shift.store, replace(shift.sent[1], author="heron"), source="other")
    note = f"{name} is gone, she says. Ring her."
    offer_handover(shift.store, shift.mo, note)
    plan = plan_erasure(shift.store, shift.admin, name, "forum")
    assert ([each.place for each in plan.doubts], plan.changes) == (["Hand-over note"], [])
    erase(shift, name, source="forum", doubtful_too=name == "Sam")
    left = "(erased) is gone, she says. Ring her." if name == "Sam" else note
    assert all_of(shift, HandoverRow.note) == [left]


def test_words_that_both_wrote_stay_in_the_note_on_the_other(shift):
    shift.post("heron", body=GOODBYE)
    other = shift.post("otter", "crisis", body=f"{GOODBYE} too")
    add_case_note(shift.store, shift.mo, shift.seen(other).case_id, f'She wrote "{GOODBYE}"')
    assert len(plan_erasure(shift.store, shift.admin, "heron").doubts) == 1
    erase(shift, "heron")
    assert all_of(shift, NoteRow.text) == [f'She wrote "{GOODBYE}"']


def test_a_former_name_goes_too_and_keeps_old_files_out(shift):
    post = shift.post("heron")
    reply = shift.post("otter", "red", to=post, body="Stay, heron")
    add_case_note(shift.store, shift.mo, shift.seen(reply).case_id, "Knows heron, now egret")
    with shift.store.write() as session:
        rename_member(session, 1, "heron", "egret")
    shift.wait(minutes=1)
    erase(shift, "heron")
    assert take_in(shift.store, replace(shift.sent[post], id="unseen")).forgotten == 1
    assert all_of(shift, NoteRow.text) == ["Knows (erased), now (erased)"]
    assert seen_by_researcher(shift, reply).body == f"Stay, {MASK * 5}"


@pytest.mark.parametrize(
    ("note", "left"),
    [
        ("heron is calmer; otter is not", "(erased); otter is not"),
        ("- heron (#4) rang\n- otter: call", "- (erased)\n- otter: call"),
        ("heron took a boat, slept, and otter needs a call", "(erased), and otter needs a call"),
        ("heron and a newcomer are in crisis.", "(erased) and a newcomer are in crisis."),
        ("heron's sister is in crisis", "(erased)'s sister is in crisis"),
        ("heron upset the poster of case 9", "(erased) upset the poster of case 9"),
        ("Someone who answered heron is at risk", "Someone who answered (erased) is at risk"),
        ("otter quoted: blue kayak by the weir", "otter quoted: blue kayak by the weir"),
        (f"Seen tonight: {GOODBYE}. Odd.", "Seen tonight: (erased). Odd."),
    ],
)
def test_their_part_of_a_hand_over(note, left):
    written = {1: set(triples(GOODBYE)), 2: set()}
    mentions = Mentions(1, ["heron"], [], {"otter": 2}, {4}, written.get)
    sure = mentions.find(note, None, has_namesake=False).sure
    assert without(note, [*sure, *mentions.their_sentences(note, sure)]) == left


def test_an_everyday_word_is_a_name_only_where_it_is_used_as_one():
    def is_name(text):
        [span] = spans_of(["ash", "hope", "will"], text)
        return reads_as_name(text, span)

    assert all(map(is_name, ["ash is calmer", "ring Hope", "hope says so", "ask @will"]))
    assert not any(map(is_name, ["the ash is hot", "Hope is gone", "no hope", "Will ring her"]))


@pytest.mark.parametrize(
    ("path", "left"),
    [
        ("/t/goodbye/12/3", "/t/erased/12/3"),
        ("/t/12/3", "/t/12/3"),
        ("/r/night/comments/ab1/goodbye/cd2/", "/r/night/comments/ab1/erased/cd2/"),
        ("/threads/so-long.12/post-5", "/threads/erased.12/post-5"),
        ("/topic/12-so-long/?do=find", "/topic/12-erased/?do=find"),
        ("/late-night-talk/i-am-going-away-t12.html", "/late-night-talk/erased-t12.html"),
        ("/viewtopic.php?p=5&by=Ann%20Lee#p5", "/viewtopic.php?p=5&by=erased#p5"),
        ("/u/ann_lee/5", "/u/erased/5"),
    ],
)
def test_a_link_loses_their_title_and_name_but_not_its_numbers(path, left):
    site, names = "https://ann-lee.example", Masker([hide_name("Ann Lee")])
    cleaned = without_traces(site + path, names, in_their_thread=True, community="Late night talk")
    assert cleaned == site + left


def test_someone_elses_case_says_that_the_reply_was_erased_and_stays_open(shift):
    post = shift.post("otter", "crisis")
    shift.reply("heron", post, "harmful")
    claim_case(shift.store, shift.mo, shift.seen(post))
    with shift.store.write() as session:
        link_members(session, 1, {7: "heron", 8: "otter"})
    erase(shift, "heron")
    case = shift.case(post)
    assert (case.closed_at, "Erased since" in case.reasons) == (None, True)
    assert "erased on request" in list_notices(shift.store, shift.mo)[0].text
    assert "deleted" not in repr([e.action for e in case_trail(shift.store, shift.mo, case.id)])
    assert [row.user_id for row in shift.rows(MemberIdRow)] == [8]
