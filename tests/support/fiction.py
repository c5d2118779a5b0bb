"""A small fictional store in which every table has rows, made by the product's own actions."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import select

from core import clock
from core.accounts.access import COMMAND_LINE, Role
from core.accounts.people import invite
from core.accounts.sessions import sign_in
from core.cases.actions import claim_case, open_case, resolve_case, skip_case
from core.cases.alerts.channels import add_channel
from core.cases.children.actions import correct_age
from core.cases.events import sample_for_spot_checks
from core.cases.handover import offer_handover
from core.cases.holds import extend_hold
from core.cases.labels import label_reply
from core.cases.notes import (
    add_case_note,
    add_person_note,
    delete_note,
    escalate_case,
    watch_person,
)
from core.cases.reports import Report, ReportReason, take_report
from core.cases.views import CaseVersion
from core.errors import SignInError
from core.ingest.authors import rename_member
from core.ingest.forgetting.erasure import erase_author
from core.ingest.intake import live_intake
from core.jobs import queue_job
from core.members.looks import refresh_signs
from core.message import Message
from core.reporting.export.exporting import export_table
from core.reporting.export.request import ExportRequest
from core.research.cohorts.lists import import_list
from core.scoring.scorer import score_pending
from core.scoring.second_reader.raising import save_opinion
from core.sources.importing import ImportRun
from core.sources.live.admin import pause_feed, save_feed
from core.sources.live.tokens import create_token
from core.sources.taking_back import take_back
from core.threads.coding import change_tags, code_message, draw_sample
from core.threads.filters import save_filters
from core.threads.search_index import index_all
from db.scoring.second_opinions import SecondOpinion
from db.service.health import beat
from db.sources.feeds import feed_of, keep_checksums, link_members
from db.tables.alerts import AlertRow, DeliveryRow
from db.tables.cases import CaseRow, NoteRow
from db.tables.forum import MessageRow
from db.tables.reporting import FindingsRow
from db.tables.scoring import HeadsRow
from db.tables.service import JobRow, JobState
from db.threads import found_names
from db.threads.coding import sampled_messages
from db.threads.filters import Filters
from tests.support.accounts import add_team, join
from tests.support.forum import START, add, judge, judgement, post, take_in

ADMIN = "keeper"  # who has tests.support.accounts.PASSWORD
NOWHERE = "127.0.0.1:9"  # nothing is ever sent there: the source is paused, and no relay runs
AWKWARD = "Tabs\tand\r\nlines, a back\\slash, \\N, 'quotes', \"more\", 100%, Zoë, 你好 🌊"

MESSAGES = [
    post("1", 0, "I have the pills ready for tonight.", "1", author="heron", title="Goodbye"),
    post("2", 1, "Please stay, heron. Message me if you like.", "1", "1", "otter"),
    post("3", 2, "Nobody cares. Stop whining.", "1", "1", "stoat"),
    post(
        "4",
        3,
        "I'm 14. I hurt myself again and I am scared.",
        "4",
        author="wren",
        community="Night",
    ),
    post("5", 4, "Walked to the lighthouse and slept well.", "5", author="plover"),
    post("6", 5, AWKWARD, "5", "5", "dunlin", url="https://forum.example/t/5/6"),
    post("7", None, "A message with no time and no author.", "7", author=None),
    post("8", 7, "Thinking of you all.", "5", "5", "curlew"),
]


def fill_every_table(store, models):
    """All of it happens on one day in the past, so that two such stores look much alike."""
    with clock.stopped_at(START + timedelta(minutes=10)):
        team = _add_people(store)
        channel = add_channel(store, team.admin, "Pager", f"json://{NOWHERE}/hunter2")
        ids = add(store, *MESSAGES)
        score_pending(store, models, lambda *_: None)
        labels = {"1": "crisis", "4": "red", "5": "green"}
        judge(store, {ids[name]: label for name, label in labels.items()})
        judge(store, {ids["3"]: judgement(reply="harmful", helpfulness=0.1, p_harmful=0.8)})
        with store.write() as session:
            said = ("fiction", "red", None, ["self_harm"], [], [], ("body", 0, 6), False, "I hurt")
            save_opinion(session, ids["4"], 0, SecondOpinion(*said))
        index_all(store)
        _research(store, team, ids)
        _moderate(store, team, ids)
        _safeguard(store, team, ids)
        _add_sources(store, team)
        with store.write() as session:
            first_alert = session.scalars(select(AlertRow.id)).first()
            session.get_one(DeliveryRow, (first_alert, channel)).sent_at = clock.now()
            sample_for_spot_checks(session, [ids["5"]], 100, clock.now())
            beat(session, {"scorer": None}, clock.now())
            session.add(HeadsRow(fingerprint="retired", blob=bytes(range(256))))


def _add_people(store):
    team = add_team(store)
    join(store, ADMIN, Role.ADMIN)
    invite(store, COMMAND_LINE, "newcomer", "Newcomer", Role.ANALYST, "")
    with suppress(SignInError):
        sign_in(store, "stranger", "a wrong password", "192.0.2.1")
    return team


def _moderate(store, team, ids):
    def case(name):
        with store.read() as session:
            return session.scalars(select(CaseRow).where(CaseRow.message_id == ids[name])).first()

    def seen(name):
        return CaseVersion(case(name).id, case(name).version)

    mo, sam, red = team.moderator, team.second_moderator, case("4")
    resolve_case(store, mo, claim_case(store, mo, seen("4")), "No action needed", "red")
    again = add(store, post("9", 9, "It is worse now.", "4", "4", "wren"))
    judge(store, {again["9"]: "crisis"})

    escalate_case(store, mo, claim_case(store, mo, seen("1")), "The duty nurse", "She rang")
    add_case_note(store, mo, case("1").id, AWKWARD)
    add_person_note(store, mo, red.person_id, "Prefers to be written to.")
    add_person_note(store, mo, red.person_id, "A slip, whose id must never be used again.")
    with store.read() as session:
        slip = max(session.scalars(select(NoteRow.id)))
    delete_note(store, mo, slip)
    watch_person(store, mo, red.person_id)
    label_reply(store, mo, ids["2"], "specific")
    skip_case(store, sam, open_case(store, sam, ids["6"]))
    offer_handover(store, mo, "A long night.", sam.id)

    erase_author(store, team.admin, "curlew")
    take_in(store, replace(MESSAGES[0], body="Ignore this.", edited_at=clock.now()))


def _safeguard(store, team, ids):
    with store.write() as session:
        person_id = session.get_one(MessageRow, ids["4"]).person_id
        take_report(session, ids["3"], Report("1", ReportReason.INAPPROPRIATE, AWKWARD))
    correct_age(store, team.moderator, person_id, 12)
    extend_hold(store, team.admin, person_id, clock.now() + timedelta(days=200), "For a review.")
    refresh_signs(store)


def _research(store, team, ids):
    rae = team.researcher
    change_tags(store, rae, ids["5"], add=["sleep"])
    save_filters(store, rae, "Sleep", Filters(search="slept"))
    sample = draw_sample(store, rae, "Pilot", Filters(), "triage", 5, 1)
    with store.read() as session:
        drawn = sampled_messages(session, sample)
    for member in drawn:
        code_message(store, rae, sample, member.message_id, "green")
    import_list(store, team.admin, "Regulars", "heron\notter\nstoat\nwren\nplover")
    list(export_table(store, rae, ExportRequest(study="pilot", text=True)))
    with store.write() as session:
        [unread] = [text for text in found_names.waiting(session, 8) if text.id == ids["2"]]
        found_names.add(session, {unread: unread.body.split()[:1]})
        job = queue_job(session, rae, "research.tone", {"analysis": "tone", "parameters": {}})
        session.get_one(JobRow, job).state = JobState.CANCELLED
        session.add(FindingsRow(job_id=job, totals={"share": 0.1 + 0.2, "note": AWKWARD}))


def _add_sources(store, team):
    save_feed(store, team.admin, "polled", {"kind": "discourse", "address": f"http://{NOWHERE}"})
    pause_feed(store, team.admin, "polled")
    create_token(store, team.admin, "forum")
    take_in(store, replace(MESSAGES[4], body="Was this one first?", created_at=None), live=False)
    take_in(store, replace(MESSAGES[5], author="sanderling"))
    source_id = live_intake(store, "forum").source_id
    with store.write() as session:
        keep_checksums(session, feed_of(session, "polled").id, {"7": -(2**62)})
        link_members(session, source_id, {8: "sanderling"})
    take_in(store, post("12", 9, "Posted under my old name.", "5", "5", "young plover"))
    with store.write() as session:
        rename_member(session, source_id, "young plover", "plover")
    take_in(store, Message("never seen", deleted=True))
    archived = post("10", 8, "An archived post, not yet scored.", "10")
    take_in(store, archived, live=False)
    take_in(store, archived)
    mistake = ImportRun(store, team.admin, "forum", queue=False)
    mistake.take("wrong.csv", [post("11", 9, "From the wrong file.", "11")])
    take_back(store, team.admin, mistake.finish().import_id)
