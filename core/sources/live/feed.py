"""A polled source's way into the store."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.errors import LightkeeperError
from core.ingest.batch import BATCH_SIZE, ingest
from core.ingest.intake import Intake, live_intake
from core.message import Message
from core.sources.live.config import parse_config
from core.sources.outcomes import BadRow, Skipped
from core.sources.tables.openers import lenient_id
from core.store import Store
from db.sources.tables import FeedRow

_KEPT_REFUSALS = 50


class PollError(LightkeeperError):
    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds  # what the forum asked for


class Superseded(Exception):
    """An admin changed, paused or removed the feed while it was being polled."""


class Feed:
    def __init__(self, store: Store, row: FeedRow) -> None:
        self.store = store
        self.source = row.source
        self.config = parse_config(row.config)
        self.cursor: dict[str, Any] = deepcopy(row.cursor)
        self._id = row.id
        self._version = row.version

    @cached_property
    def intake(self) -> Intake:
        return live_intake(self.store, self.source)

    @contextmanager
    def writing(self) -> Iterator[tuple[Session, FeedRow]]:
        with self.store.write() as session:
            row = session.get(FeedRow, self._id)
            if row is None or row.version != self._version:
                raise Superseded
            yield session, row

    def deliver(
        self,
        records: Iterable[tuple[Any, Any]],
        read: Callable[[Any], Message | Skipped],
        cursor: Mapping[str, Any] | None = None,
    ) -> list[Message]:
        """Store (id, record) pairs, and in the same transaction the `cursor` that is past them."""
        messages: list[Message] = []
        refused: list[str] = []
        for record_id, record in records:
            try:
                if isinstance(outcome := read(record), Message):
                    messages.append(replace(outcome, line=len(messages)))
            except BadRow as error:
                refused.append(_refusal(record_id, str(error)))
        intake = self.intake
        starts = range(0, max(len(messages), 1), BATCH_SIZE)
        for start in starts:
            with self.writing() as (session, row):
                result = ingest(session, intake, messages[start : start + BATCH_SIZE])
                refused += (
                    _refusal(messages[line or 0].id, cause) for line, cause in result.refusals
                )
                if unheard := [cause for cause in refused if cause not in row.refusals]:
                    causes = {**row.refusals, **dict.fromkeys(unheard, False)}
                    row.refusals = dict(list(causes.items())[-_KEPT_REFUSALS:])
                if result.new:
                    row.received += result.new
                    row.received_at = clock.now()
                if cursor is not None and start == starts[-1]:
                    row.cursor = self.cursor = deepcopy({**self.cursor, **cursor})
        return messages


def _refusal(record_id: Any, cause: str) -> str:
    return f"Message {lenient_id(record_id) or 'with no id'}: {cause}."
