"""The demo's store: made afresh at each start, and gone at the end."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib.resources import files
from pathlib import Path

from sqlalchemy import update

from core import clock
from core.demo.marker import DemoMarker
from core.ingest.batch import ingest
from core.ingest.intake import begin_import
from core.message import Message
from core.settings.environment import sqlite_url
from core.store import Store
from db.forum.tables import MessageRow

SOURCE = "demo"
# The demo shares the models with a real installation, and nothing else.
_SHARED_SETTINGS = ("LIGHTKEEPER_HOME", "LIGHTKEEPER_BASE_MODEL", "LIGHTKEEPER_SCORING_THREADS")


@contextmanager
def demo_store() -> Iterator[Store]:
    for name in list(os.environ):
        if name.upper().startswith("LIGHTKEEPER_") and name.upper() not in _SHARED_SETTINGS:
            del os.environ[name]
    with (
        tempfile.TemporaryDirectory(prefix="lightkeeper-demo-") as folder,
        Store.open(sqlite_url(Path(folder, "demo.db"))) as store,
    ):
        fill(store)
        yield store


def fill(store: Store) -> None:
    intake = begin_import(store, SOURCE, queue=True)
    with store.write() as session:
        DemoMarker(fictional=True).save(session)
        ingest(session, intake, fictional_messages())
        session.execute(update(MessageRow).values(arrived_at=MessageRow.created_at))  # as if live


def fictional_messages() -> list[Message]:
    now = clock.now().replace(microsecond=0)
    lines = files("core.demo").joinpath("forum.jsonl").read_text("utf-8").splitlines()
    return [
        Message(created_at=now - timedelta(minutes=row.pop("minutes_ago")), **row)
        for row in map(json.loads, lines)
    ]
