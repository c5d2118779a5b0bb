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
from core.cases.settings import Guidance
from core.cases.watch_phrases import WatchPhrases
from core.ingest.wordings import let_lead, note_urgent_past
from core.levels import is_graver, is_urgent, level_of
from core.scoring.batches import judge_items, record_with, score_values
from core.scoring.context import EarlierMessages
from core.scoring.judging import read_text
from core.scoring.work_item import WorkItem
from core.store import Store
from db.ingest import wordings
from db.statements import Values
from db.tables.forum import Aside, MessageRow, OtherWordingRow
from db.tables.scoring import Lane

BATCH = 32
LEASE = timedelta(seconds=6)  # not renewed: a second scorer's reading of the same does no harm


class OtherWordings:
    """The scorer's work on them, on a thread of its own so that no live message waits."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1)
        self._items: dict[int, WorkItem] = {}  # by the wording's id
        self._reading: Future[None] | None = None

    def step(self, models: Models) -> bool:
        """Returns whether it stored anything."""
        done = self._reading is not None and self._reading.done()
        if done:
            self._reading = None
            self._save(models)
        if self._reading is None and (items := self._lease()):
            self._items = items
            self._reading = self._thread.submit(_read, models, list(items.values()))
        return done

    def close(self) -> None:
        self._thread.shutdown()

    def _lease(self) -> dict[int, WorkItem]:
        with self._store.read() as session:  # an idle scorer takes no lock
            if not wordings.ready_to_score(session, clock.now(), 1):
                return {}
        with self._store.write() as session:
            rows = wordings.ready_to_score(session, clock.now(), BATCH)
            # One that was tried before may bring the scorer down, and must take no other with it.
            rows = [row for row in rows if not row.attempts] or rows[:1]
            earlier, items = EarlierMessages(session), {}
            for row in rows:
                row.attempts += 1
                row.leased_until = clock.now() + LEASE
                items[row.id] = _item(session, earlier, row)
        return items

    def _save(self, models: Models) -> None:
        with self._store.snapshot() as session:
            watch, helplines = WatchPhrases.load(session), Guidance.load(session).contacts
            for item in self._items.values():
                _judge(session, models, item)
        with self._store.write() as session:
            for id_, item in self._items.items():
                row = session.get(OtherWordingRow, id_)
                if row is not None and row.triage is None:
                    score = score_values(item, watch, models.fingerprint, models.version, helplines)
                    _settle(session, row, score)


def _item(session: Session, earlier: EarlierMessages, row: OtherWordingRow) -> WorkItem:
    message = session.get_one(MessageRow, row.message_id)
    place = (message.thread_id, message.position, message.revision)
    item = WorkItem(message.id, Lane.LIVE, row.attempts, *place, row.title, row.body, False, None)
    if not item.failed:
        post = Post(row.person_id or message.person_id, row.title, row.body)
        item.text = earlier.text_at(message.thread_id, message.position, post)
    return item


def _read(models: Models, items: Sequence[WorkItem]) -> None:
    for item in items:
        if not item.failed:
            item.set_reading(read_text(models.read, item.text))


def _judge(session: Session, models: Models, item: WorkItem) -> None:
    """As if it stood in its message's place."""
    message = session.get(MessageRow, item.message_id)
    if item.reading is None or message is None:
        return
    item.thread_id = message.thread_id
    records = record_with(session, models, item, {message.id: item.reading})
    languages = AcceptedLanguages.load(session).accepted
    judge_items(models, records, languages)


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
