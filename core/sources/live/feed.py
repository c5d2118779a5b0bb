"""A live source's way into the store, and the record of what it sent that could not be read."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.errors import LightkeeperError
from core.ingest.intake import Intake, live_intake
from core.ingest.storing import BATCH_SIZE, ingest
from core.message import Message
from core.sources.advice import SETTINGS_TERMS
from core.sources.live.config import parse_config
from core.sources.outcomes import BadRow, Skipped
from core.sources.values import lenient_id
from core.store import Store
from db.sources import feeds
from db.tables.sources import FeedRow

_KEPT_REFUSALS = 50


class PollError(LightkeeperError):
    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds  # what the forum asked for


class Superseded(Exception):
    """An admin changed, paused or removed the feed while it was being polled."""


@dataclass(slots=True)
class Delivery:
    """What records turned out to be."""

    messages: list[Message] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # on purpose

    def read(self, record_id: Any, read: Callable[[], Message | Skipped]) -> Message | None:
        try:
            outcome = read()
        except BadRow as error:
            self.refuse(record_id, str(error))
            return None
        if isinstance(outcome, Skipped):
            self.left_out.append(outcome.reason)
            return None
        self.messages.append(replace(outcome, line=len(self.messages)))
        return outcome

    def refuse(self, record_id: Any, cause: str) -> None:
        self.refused.append(_describe(record_id, cause))


class Feed:
    """A poll gives way to an admin's change, and is made again. A webhook's call cannot be."""

    def __init__(self, store: Store, row: FeedRow, *, polling: bool = True) -> None:
        self.store = store
        self.id = row.id
        self.source = row.source
        self.config = parse_config(row.config)
        self.cursor: dict[str, Any] = deepcopy(row.cursor)
        self.polling = polling
        self._version = row.version

    @cached_property
    def intake(self) -> Intake:
        return live_intake(self.store, self.source)

    @contextmanager
    def writing(self) -> Iterator[tuple[Session, FeedRow]]:
        with self.store.write() as session:
            row = session.get(FeedRow, self.id)
            if row is None or (self.polling and row.version != self._version):
                raise Superseded
            yield session, row

    def deliver(
        self,
        delivery: Delivery,
        cursor: Mapping[str, Any] | None = None,
        then: Callable[[Session], None] | None = None,
    ) -> Delivery:
        """Store its messages, and in the same transaction the `cursor` that is past them."""
        intake, messages = self.intake, delivery.messages
        starts = range(0, max(len(messages), 1), BATCH_SIZE)
        for start in starts:
            with self.writing() as (session, row):
                result = ingest(session, intake, messages[start : start + BATCH_SIZE])
                for line, cause in result.refusals:
                    delivery.refuse(messages[line or 0].id, cause)
                # A poll meets the same bad post again, which must stay dismissed.
                unheard = [cause for cause in delivery.refused if cause not in row.refusals]
                row.refusals = with_refusals(row.refusals, unheard)
                if result.new:
                    row.received += result.new
                    row.received_at = clock.now()
                if start == starts[-1]:
                    self._move(row, cursor or {})
                    if then:
                        then(session)
        return delivery

    def note(self, **cursor: Any) -> None:
        if any(self.cursor.get(name) != value for name, value in cursor.items()):
            with self.writing() as (_, row):
                self._move(row, cursor)

    def change_list(self, name: str, change: Callable[[list[Any]], list[Any]]) -> None:
        """For a list in the cursor that both polls and webhooks change."""
        with self.writing() as (_, row):
            self._move(row, {name: change(row.cursor.get(name, []))})

    def stored(self, ids: Collection[str], kind: str = "") -> dict[str, feeds.StoredPost]:
        source_id = self.intake.source_id
        with self.store.read() as session:
            return feeds.messages_named(session, source_id, kind, ids)

    def deletions(self, ids: Collection[str], kind: str = "") -> Delivery:
        """Of those of these messages that are in the store."""
        delivery = Delivery()
        for id_, row in self.stored(ids, kind).items():
            if not row.deleted:
                gone = Message(id_, kind, deleted=True, edited_at=clock.now(), current=True)
                delivery.messages.append(replace(gone, line=len(delivery.messages)))
        return delivery

    def withdraw(self, ids: Collection[str], kind: str = "") -> None:
        if (delivery := self.deletions(ids, kind)).messages:
            self.deliver(delivery)

    def _move(self, row: FeedRow, cursor: Mapping[str, Any]) -> None:
        row.cursor = {**row.cursor, **cursor}
        self.cursor = deepcopy(row.cursor)


def with_refusals(refusals: Mapping[str, bool], new: Collection[str]) -> dict[str, bool]:
    """Each line has whether an admin has dismissed it. Only the latest are kept."""
    earlier = {line: dismissed for line, dismissed in refusals.items() if line not in new}
    return dict([*earlier.items(), *((line, False) for line in new)][-_KEPT_REFUSALS:])


def undismissed(refusals: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(line for line, dismissed in refusals.items() if not dismissed)


def with_dismissed(refusals: Mapping[str, bool], shown: Collection[str]) -> dict[str, bool]:
    return {line: dismissed or line in shown for line, dismissed in refusals.items()}


def _describe(record_id: Any, cause: str) -> str:
    name = lenient_id(record_id) or "with no id"
    return f"Message {name}: {SETTINGS_TERMS.reword(cause.rstrip('.'))}."
