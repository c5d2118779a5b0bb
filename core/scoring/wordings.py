"""Scoring the words that are not their messages' present ones: replaced, deleted or in doubt."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy.orm import Session

from classifiers.models import Models
from classifiers.text.quotations import Post
from core import clock
from core.cases.events import on_wording_scored
from core.cases.languages import AcceptedLanguages
from core.cases.reasons import WatchPhrases
from core.ingest.wording import let_lead, note_urgent_past
from core.levels import is_graver, is_urgent, level_of
from core.logs import describe
from core.scoring.context import EarlierMessages, Task
from core.scoring.judging import judge_records, records_in_place
from core.scoring.saving import score_values
from core.store import Store
from db.ingest import wordings
from db.statements import Values
from db.tables.forum import Aside, MessageRow, OtherWordingRow
from db.tables.scoring import Lane

BATCH = 32
LEASE = timedelta(seconds=6)  # not renewed: a second scorer's reading of the same does no harm
GIVE_UP_AFTER = 5


class OtherWordings:
    """The scorer's work on them, on a thread of its own so that no live message waits."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1)
        self._tasks: dict[int, Task] = {}  # by the wording's id
        self._reading: Future[None] | None = None

    def step(self, models: Models) -> bool:
        """Returns whether it stored anything."""
        done = self._reading is not None and self._reading.done()
        if done:
            self._reading = None
            self._save(models)
        if self._reading is None and (tasks := self._lease()):
            self._tasks = tasks
            self._reading = self._thread.submit(_read, models, list(tasks.values()))
        return done

    def close(self) -> None:
        self._thread.shutdown()

    def _lease(self) -> dict[int, Task]:
        with self._store.read() as session:  # an idle scorer takes no lock
            if not wordings.ready_to_score(session, clock.now(), 1):
                return {}
        with self._store.write() as session:
            rows = wordings.ready_to_score(session, clock.now(), BATCH)
            # One that was tried before may bring the scorer down, and must take no other with it.
            rows = [row for row in rows if not row.attempts] or rows[:1]
            earlier, tasks = EarlierMessages(session), {}
            for row in rows:
                row.attempts += 1
                row.leased_until = clock.now() + LEASE
                tasks[row.id] = _task(session, earlier, row)
        return tasks

    def _save(self, models: Models) -> None:
        with self._store.snapshot() as session:
            watch = WatchPhrases.load(session)
            for task in self._tasks.values():
                _judge(session, models, task)
        with self._store.write() as session:
            for id_, task in self._tasks.items():
                row = session.get(OtherWordingRow, id_)
                if row is not None and row.triage is None:
                    score = score_values(task, watch, models.fingerprint, models.version)
                    _settle(session, row, score)


def _task(session: Session, earlier: EarlierMessages, row: OtherWordingRow) -> Task:
    message = session.get_one(MessageRow, row.message_id)
    place = (message.thread_id, message.position, message.revision)
    task = Task(message.id, Lane.LIVE, row.attempts, *place, row.title, row.body, False, None)
    task.failed = row.attempts > GIVE_UP_AFTER
    if not task.failed:
        post = Post(row.person_id or message.person_id, row.title, row.body)
        task.text = earlier.text_at(message.thread_id, message.position, post)
    return task


def _read(models: Models, tasks: Sequence[Task]) -> None:
    for task in tasks:
        try:
            task.reading = None if task.failed else models.read(task.text)
        except Exception as error:
            task.fail("read another wording of", describe(error))


def _judge(session: Session, models: Models, task: Task) -> None:
    """As if it stood in its message's place."""
    message = session.get(MessageRow, task.message_id)
    if task.reading is None or message is None:
        return
    task.thread_id = message.thread_id
    records = records_in_place(session, models, task, {message.id: task.reading})
    languages = AcceptedLanguages.load(session).accepted
    judge_records(models, [(task, record) for record in records], languages)


def _settle(session: Session, row: OtherWordingRow, score: Values) -> None:
    message = session.get_one(MessageRow, row.message_id, populate_existing=True)
    level = level_of(score["triage"])
    if row.why == Aside.RIVAL and message.has_text and message.triage_model is None:
        row.leased_until, row.attempts = None, 0  # there is nothing to compare it with just now
    elif row.why == Aside.RIVAL and is_graver(level, level_of(message.triage_model)):
        session.expunge(row)
        let_lead(session, row)  # and it is scored as any message is
    else:
        if is_urgent(level):
            note_urgent_past(session, message.id)
        on_wording_scored(session, row, score)
        if row.why == Aside.RIVAL and not message.deleted:
            row.triage = score["triage"]
        else:
            session.delete(row)
    session.flush()
