"""A forum with a long history, made without scoring a million messages.

All of support_threads and the first threads of student_threads are scored once. They are then
repeated under new ids, at 1,370 messages a day up to the present, and each copy is given the scores
and vectors of its original. The product's own code stores them and opens their cases. The oldest
cases are closed, one in ten with a label, so that a fixed number stay open. Each was read first,
and some have a note, a care plan or an escalation. Members report one message in 500, and a few
people are watched. Most people are new in each copy; the most active keep their names, and so have
long histories.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.progress import track
from sqlalchemy import select
from sqlalchemy.orm import Session

from classifiers.models import Models
from core import clock
from core.accounts.access import Actor
from core.accounts.audit import record
from core.accounts.read_log import Shown
from core.cases.events import on_scored
from core.cases.holds import follow_cases
from core.cases.labels import give_label
from core.cases.reports import Report, ReportReason, take_report
from core.cases.transaction import CaseTransaction
from core.ingest.intake import Intake, begin_import, live_intake
from core.ingest.storing import BATCH_SIZE, ingest
from core.message import Message, key_of
from core.scoring.scorer import score_pending
from core.sources.files import read_file
from core.store import Store
from core.threads.search_index import index_all
from db.ingest.labels import refresh_thread_labels, set_model_labels
from db.ingest.lookup import locate_messages
from db.reporting.counts import keep_first_labels
from db.scoring import queue
from db.statements import Values, insert_rows
from db.tables.cases import CaseRow, EscalationRow, Level, NoteRow, State, WatchRow
from db.tables.forum import MessageRow
from db.tables.scoring import ReadingRow, ScoreRow
from tests.support.accounts import add_team

STUDENT_MESSAGES = 2_500
REGULARS = 100
BETWEEN_MESSAGES = timedelta(days=730) / 1_000_000
OPEN_CASES = 10_000
REPORTED_ONE_IN, WATCHED_ONE_IN = 500, 2_000  # messages, and closed cases
NOTE = "Replied, and asked whether anyone is with them tonight. Look in again tomorrow."


@dataclass(frozen=True)
class Seed:
    messages: list[Message]
    scores: dict[str, Values]  # by the source's id
    readings: dict[str, Values]


def messages_in(file: Path, count: int | None = None) -> Iterator[Message]:
    return islice((item for item in read_file(file) if isinstance(item, Message)), count)


def scored_seed(url: str, data: Path, models: Models) -> Seed:
    messages = [
        *messages_in(data / "support_threads.jsonl.gz"),
        *messages_in(data / "student_threads.jsonl.gz", STUDENT_MESSAGES),
    ]
    with Store.open(url) as store:
        intake = begin_import(store, "forum")
        for start in range(0, len(messages), BATCH_SIZE):
            with store.write() as session:
                ingest(session, intake, messages[start : start + BATCH_SIZE])
        score_pending(store, models)
        with store.read() as session:
            return Seed(messages, _rows(session, ScoreRow), _rows(session, ReadingRow))


def build(url: str, size: int, seed: Seed, models: Models) -> None:
    copies = _repeated(seed.messages, size)
    with Store.open(url) as store:
        team, intake = add_team(store), live_intake(store, "forum")
        moderators = (team.moderator, team.second_moderator)
        batches = range(0, size, BATCH_SIZE)
        for number, _ in enumerate(track(batches, f"{size:,}", console=Console(stderr=True))):
            batch = list(islice(copies, BATCH_SIZE))
            with clock.stopped_at(batch[-1][1].created_at), store.write() as session:
                _store_scored(session, intake, batch, seed)
                _close_oldest(session, moderators[number % 2], min(OPEN_CASES, size // 10))
        index_all(store)
        score_pending(store, models)  # finds nothing, and notes that these models' work is done


def _rows(session: Session, table: type[ScoreRow] | type[ReadingRow]) -> dict[str, Values]:
    query = select(MessageRow.external_id, table.__table__).join_from(MessageRow, table)
    rows = [row._asdict() for row in session.execute(query)]
    return {row.pop("external_id"): row for row in rows}


def _repeated(originals: list[Message], size: int) -> Iterator[tuple[str, Message]]:
    """Each copy, after its original's id."""
    writers = Counter(message.author for message in originals)
    regulars = {name for name, _ in writers.most_common(REGULARS)}
    end: datetime = clock.now()
    for number in range(size):
        copy, place = divmod(number, len(originals))
        message = originals[place]
        names = ["id", "thread_id", "parent_id"] + ["author"] * (message.author not in regulars)
        renamed = {
            name: getattr(message, name) and f"{getattr(message, name)}x{copy}" for name in names
        }
        created_at = end - (size - number) * BETWEEN_MESSAGES
        yield message.id, replace(message, created_at=created_at, **renamed)


def _store_scored(
    session: Session, intake: Intake, batch: list[tuple[str, Message]], seed: Seed
) -> None:
    ingest(session, intake, [message for _, message in batch])
    originals = {
        key_of(message): original for original, message in batch if original in seed.scores
    }
    places = locate_messages(session, intake.source_id, list(originals))
    ids = {places[key][0]: original for key, original in originals.items()}
    scores = [seed.scores[ids[id_]] | {"message_id": id_, "scored_at": clock.now()} for id_ in ids]
    readings = [seed.readings[ids[id_]] | {"message_id": id_} for id_ in ids]
    labels = {score["message_id"]: score["triage"] for score in scores}
    insert_rows(session, ScoreRow, scores)
    insert_rows(session, ReadingRow, readings)
    keep_first_labels(session, scores)
    queue.finish(session, session.scalars(select(queue.WorkRow.message_id)).all())
    set_model_labels(session, labels)
    refresh_thread_labels(session, {thread_id for _, thread_id in places.values()})
    on_scored(session, labels)
    for message_id in labels:
        if message_id % REPORTED_ONE_IN == 0:
            take_report(session, message_id, Report("1", ReportReason.OTHER, NOTE))


def _close_oldest(session: Session, moderator: Actor, left_open: int) -> None:
    newest_first = select(CaseRow.id).where(CaseRow.state == State.OPEN).order_by(CaseRow.id.desc())
    if not (surplus := session.scalars(newest_first.offset(left_open)).all()):
        return
    answered = select(CaseRow.id).where(CaseRow.state == State.ANSWERED, CaseRow.id < surplus[0])
    tx = CaseTransaction(session, moderator)
    closing = tx.cases([*surplus, *session.scalars(answered)])
    for case in closing:
        outcome = tx.settings.outcomes[case.id % len(tx.settings.outcomes)]
        _work_on(tx, case)
        tx.change(case, "case.resolve", outcome=outcome)
        if case.id % 10 == 0:
            label = ("green", "amber", "red", "crisis")[case.id // 10 % 4]
            give_label(tx, case.message_id, label, case, closing=True)
        tx.attend(case)
        tx.close(case, outcome)
    follow_cases(session, {case: tx.flags(case).values() for case in closing}, tx.now)
    session.flush()


def _work_on(tx: CaseTransaction, case: CaseRow) -> None:
    """The product's own actions would each take a transaction, and the build would take days."""
    session, person = tx.session, {"person_id": case.person_id, "account_id": tx.actor.id}
    record(session, tx.actor, Shown.CASE, case_id=case.id, members=[case.person_id])
    if case.id % 5 == 0:
        session.add(NoteRow(**person, case_id=case.id, at=tx.now, text=NOTE))
        tx.change(case, "case.note")
    if case.level == Level.CRISIS and case.id % 3 == 0:
        told = {"told": "The duty lead", "told_at": tx.now, "result": NOTE}
        session.add(EscalationRow(case_id=case.id, account_id=tx.actor.id, **told))
        session.add(NoteRow(**person, at=tx.now, text=NOTE, is_plan=True))
        tx.change(case, "case.escalate")
        case.escalated = True
    if case.id % WATCHED_ONE_IN == 0:
        session.merge(WatchRow(**person, since=tx.now))
