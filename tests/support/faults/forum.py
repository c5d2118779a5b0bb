"""A forum whose words and secrets are easy to spot, and what becomes of it."""

import json
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import func, select, update

from core import clock
from core.message import Message
from db.tables.alerts import AlertRow
from db.tables.cases import CaseRow
from db.tables.forum import MessageRow
from db.tables.scoring import WorkRow
from tests.support.exports import exported

WORD = "quillwort"
NAME = "marram_finch"
PASSWORD = "hunter2-of-the-store"
CHANNEL_TOKEN = "s3cret-token"  # in each Receiver's URL

CRISIS = f"I have taken all the pills and I am going to kill myself tonight, by the {WORD}."
_OTHERS = (f"I feel so low and alone, even by the {WORD}.", f"We are here for you by the {WORD}.")
_NOW = clock.now().replace(microsecond=0)


def assert_discreet(text, *more_secrets):
    for secret in (WORD, NAME, PASSWORD, CHANNEL_TOKEN, *more_secrets):
        assert secret not in text


def messages():
    """Enough for three batches of the scorer, with crises in each."""
    return [
        Message(
            id=str(number),
            thread_id=str(number // 3),
            author=f"{NAME}{number}",
            created_at=_NOW - timedelta(seconds=1000 - number),
            body=CRISIS if number % 20 == 5 else _OTHERS[number % 2],
        )
        for number in range(135)
    ]


def write_forum(path):
    """The messages, among enough deleted ones for three batches of an import."""
    with path.open("w") as file:
        for each in messages():
            row = {name: str(getattr(each, name)) for name in ("id", "thread_id", "author", "body")}
            row["created_at"] = each.created_at.isoformat()
            deleted = [row | {"id": f"{each.id}-{n}", "deleted": True} for n in range(15)]
            file.writelines(json.dumps(line) + "\n" for line in [row, *deleted])
    return path


class Outcome(NamedTuple):
    export: list
    cases: list
    alerts: list


def outcome(store):
    with store.read() as session:
        cases = select(MessageRow.external_id, CaseRow.level, CaseRow.state).join(
            MessageRow, MessageRow.id == CaseRow.message_id
        )
        alerts = select(AlertRow.kind, AlertRow.level)
        return Outcome(exported(store), *(sorted(session.execute(q)) for q in (cases, alerts)))


def count(store, table):
    with store.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def end_leases(store):
    """Instead of waiting for those of a scorer that has gone."""
    with store.write() as session:
        session.execute(update(WorkRow).values(leased_until=clock.now()))
