"""The demo's store: made afresh at each start, and gone at the end.

It holds a fictional forum and some fictional work on it, so that the queue opens on one shift's
cases and the research pages have something to show.
"""

import json
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

from sqlalchemy import Row, func, select, update
from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import SYSTEM, Actor, Role
from core.accounts.links import add_account
from core.accounts.sessions import actor_of
from core.cases.actions import claim_case, resolve_case
from core.cases.children.ages import ChildSafetySettings
from core.cases.notes import escalate_case, set_care_plan, watch_person
from core.cases.reports import Report, ReportReason, take_report
from core.cases.settings import QueueSettings
from core.cases.views import CaseVersion
from core.demo_marker import DemoMarker
from core.ingest.intake import begin_import, live_intake
from core.ingest.storing import ingest
from core.message import Message
from core.research.runs import ANALYSES, find_analysis, start_run
from core.service.demo_labels import label_earlier_messages
from core.settings import Environment
from core.store import Store
from core.threads.coding import TASKS, change_tags, code_message, draw_sample
from core.threads.search import search_messages
from core.threads.search_index import index_all
from db.engine import sqlite_url
from db.tables.cases import CaseRow, FlagRow, State
from db.tables.forum import MessageRow
from db.threads.coding import sampled_messages
from db.threads.filters import Filters

SOURCE = "demo"
# The demo shares the models with a real installation, and nothing else.
_SHARED_SETTINGS = ("home", "base_model", "scoring_threads")

SHIFT = timedelta(hours=12)

_CALL_OUT = "demo-home-1"  # its writer comes home in this shift
_CARE_PLAN = (
    "Evenings alone are hardest. Reply the same day, and ask directly about suicide.\n"
    "Has agreed that we may ring the crisis team."
)

_TAKEN_DOWN_AGO = timedelta(hours=70)
_WATCHED = "demo-decline-5"
_REPORTED = "demo-reported"
_REPORT = Report(
    "demo", ReportReason.AT_RISK, "She told me last week that she would not come back from there."
)

_TAGS = {"sleep": "sleep* OR awake", "family": "mum OR dad OR sister OR brother"}
_SLIPS = 0.2  # how often a made-up coder picks a label at random


@contextmanager
def demo_store() -> Iterator[Store]:
    environment = Environment(only=_SHARED_SETTINGS)
    with (
        tempfile.TemporaryDirectory(prefix="lightkeeper-demo-") as folder,
        Store.open(sqlite_url(Path(folder, "demo.db")), environment) as store,
    ):
        fill(store)
        yield store


def fill(store: Store) -> None:
    intake = begin_import(store, SOURCE, queue=True)
    with store.write() as session:
        DemoMarker(fictional=True).save(session)
        ChildSafetySettings(communities=["under-18s"]).save(session)
        ingest(session, intake, fictional_messages())
        session.execute(update(MessageRow).values(arrived_at=MessageRow.created_at))  # as if live


def fictional_messages() -> list[Message]:
    now = clock.now().replace(microsecond=0)
    lines = files("core.service").joinpath("demo_forum.jsonl").read_text("utf-8").splitlines()
    return [
        Message(created_at=now - timedelta(minutes=row.pop("minutes_ago")), **row)
        for row in map(json.loads, lines)
    ]


def work_earlier_shifts(store: Store) -> None:
    """Label what came before this shift, and resolve its cases, each as of its own time."""
    with store.write() as session:
        actor = actor_of(add_account(session, "lanternfish", "Lanternfish", Role.MODERATOR))
    label_earlier_messages(store, actor, clock.now() - SHIFT)
    with store.read() as session:
        outcome = QueueSettings.load(session).outcomes[0]
        call_out = _stored(session, _CALL_OUT)
        latest = func.max(FlagRow.since)
        cases = session.execute(
            select(CaseRow.id, CaseRow.version, CaseRow.message_id, latest)
            .join(FlagRow)
            .where(CaseRow.state != State.CLOSED)
            .group_by(CaseRow.id)
            .having(latest < clock.now() - SHIFT)
        ).all()
    for case_id, version, message_id, flagged_at in cases:
        claimed_at = flagged_at + timedelta(minutes=2 + case_id % 9)
        with clock.stopped_at(claimed_at):
            seen = claim_case(store, actor, CaseVersion(case_id, version))
            if message_id == call_out.id:
                seen = escalate_case(store, actor, seen, "Ambulance service", "Taken to hospital.")
                set_care_plan(store, actor, call_out.person_id, _CARE_PLAN, None)
        with clock.stopped_at(claimed_at + timedelta(minutes=4)):
            resolve_case(store, actor, seen, outcome)
    _take_down_watch_and_report(store, actor)


def _take_down_watch_and_report(store: Store, moderator: Actor) -> None:
    """What no file of messages can show: words on hold, a watched person and a member's report."""
    intake = live_intake(store, SOURCE)
    with clock.stopped_at(clock.now() - _TAKEN_DOWN_AGO), store.write() as session:
        ingest(session, intake, [Message(_CALL_OUT, deleted=True, edited_at=clock.now())])
    with store.write() as session:
        take_report(session, _stored(session, _REPORTED).id, _REPORT)
        watched = _stored(session, _WATCHED).person_id
    watch_person(store, moderator, watched)


def _stored(session: Session, source_id: str) -> Row[int, int]:
    query = select(MessageRow.id, MessageRow.person_id)
    return session.execute(query.where(MessageRow.external_id == source_id)).one()


def code_earlier(store: Store) -> None:
    index_all(store)
    with store.write() as session:
        coders = [
            actor_of(add_account(session, name.lower(), name, Role.RESEARCHER))
            for name in ("Sandpiper", "Turnstone")
        ]
    for tag, search in _TAGS.items():
        for found in search_messages(store, coders[0], Filters(search=search), limit=8).rows:
            change_tags(store, coders[0], found.id, add=[tag])
    sample_id = draw_sample(
        store, coders[0], "Pilot, with made-up labels", Filters(), "triage", 30, 1
    )
    with store.read() as session:
        drawn = sampled_messages(session, sample_id)
    chance, labels = random.Random(0), TASKS["triage"]
    for coder in coders:
        for member in drawn:
            label = str(member.model_label)
            if label not in labels or chance.random() < _SLIPS:
                label = chance.choice(labels)
            code_message(store, coder, sample_id, member.message_id, label)


def queue_analyses(store: Store) -> None:
    for name in ANALYSES:
        start_run(store, SYSTEM, name, find_analysis(name).demo)
