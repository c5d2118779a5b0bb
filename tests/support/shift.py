"""A forum and its moderators, on a clock that the test moves."""

from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select

from core import clock
from core.cases.detail import get_case
from core.cases.queue import list_cases
from core.cases.views import QueueFilter
from core.message import Message
from db.cases.labels import TEACHES
from db.tables.accounts import AuditRow
from db.tables.alerts import AlertRow
from db.tables.cases import CaseRow, DecisionRow
from db.tables.forum import MessageRow
from tests.support.accounts import add_team
from tests.support.forum import add, judge, judgement

OUTCOME = "Replied on the forum"


class Shift:
    def __init__(self, store, patch):
        self.store = store
        self.now = clock.now().replace(minute=0, second=0, microsecond=0)
        patch.setattr("core.clock.now", lambda: self.now)
        self.team = add_team(store)
        self.mo, self.sam, self.admin = (
            self.team.moderator,
            self.team.second_moderator,
            self.team.admin,
        )
        self.sent = {}  # by message id

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def later(self, **duration):
        return self.now + timedelta(**duration)

    def post(self, author, triage="green", to=None, *, score=None, intake=None, **fields):
        """A new thread, or a reply `to` a message. With no triage it is left unscored."""
        self.wait(seconds=1)
        name = f"m{len(self.sent)}"
        parent = self.sent.get(to)
        given = {
            "id": name,
            "thread_id": parent.thread_id if parent else name,
            "parent_id": parent and parent.id,
            "author": author,
            "community": "harbour",
            "created_at": self.now,
            "body": f"Private words in {name}.",
        }
        message = Message(**given | fields)
        message_id = add(self.store, message, **intake or {})[message.id]
        self.sent[message_id] = message
        if triage:
            self.score(message_id, triage, **score or {})
        return message_id

    def reply(self, author, to, kind="specific", **fields):
        return self.post(author, "green", to, score={"reply": kind}, **fields)

    def score(self, message_id, label, rescore=False, **fields):
        judge(self.store, {message_id: judgement(label, **fields)}, rescore)

    def edit(self, message_id, body, label=None):
        self._send_again(message_id, body=body)
        if label:
            self.score(message_id, label)

    def delete(self, message_id):
        self._send_again(message_id, body="", deleted=True)

    def _send_again(self, message_id, **changes):
        self.wait(seconds=1)
        add(self.store, replace(self.sent[message_id], edited_at=self.now, **changes))

    def detail(self, message_id):
        """The case of the message's writer in its thread, if there is one."""
        with self.store.read() as session:
            message = session.get(MessageRow, message_id)
            place = {"thread_id": message.thread_id, "person_id": message.person_id}
            case_id = session.scalar(select(CaseRow.id).filter_by(**place))
        return case_id and get_case(self.store, self.mo, case_id)

    def case(self, message_id):
        detail = self.detail(message_id)
        return detail and detail.row

    def seen(self, message_id):
        return self.case(message_id).seen

    def queue(self, **filters):
        """The people in the queue, in order."""
        page = list_cases(self.store, self.mo, QueueFilter(**filters), limit=100)
        return [row.person for row in page.rows]

    def rows(self, table):
        with self.store.read() as session:
            return session.scalars(select(table).order_by(*table.__table__.primary_key)).all()

    def alerts(self):
        return [alert.kind for alert in self.rows(AlertRow)]

    def lessons(self):
        """The labels that the models may learn from."""
        with self.store.read() as session:
            return session.scalars(select(DecisionRow.label).join(MessageRow).where(TEACHES)).all()

    def trail(self, case_id):
        return [row.action for row in self.rows(AuditRow) if row.case_id == case_id]

    def configure(self, settings):
        with self.store.write() as session:
            settings.save(session)


@pytest.fixture
def shift(sqlite_store, monkeypatch):
    return Shift(sqlite_store, monkeypatch)


@pytest.fixture
def any_shift(store, monkeypatch):
    """The test runs once on each database."""
    return Shift(store, monkeypatch)
