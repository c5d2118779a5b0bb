"""How each polled source is doing."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy.orm import Session

from core import clock
from core.sources.live.config import FeedConfig, parse_config
from db.sources import queries
from db.sources.tables import FeedRow

_PATIENCE = timedelta(minutes=2)  # on top of two missed polls


class Status(StrEnum):
    STARTING = "Starting"
    WORKING = "Working"
    CATCHING_UP = "Catching up"
    RETRYING = "Retrying"
    STOPPED = "Stopped"
    PAUSED = "Paused"


@dataclass(frozen=True, slots=True)
class FeedState:
    source: str
    config: FeedConfig
    status: Status
    error: str | None
    polled_at: datetime | None
    due_at: datetime
    received: int
    received_at: datetime | None
    webhook_at: datetime | None
    refusals: tuple[str, ...]  # those that no admin has dismissed
    unset_variables: tuple[str, ...]


def feed_states(session: Session) -> list[FeedState]:
    return [_state(row) for row in queries.feeds(session)]


def source_problems(session: Session) -> list[str]:
    """For the banner and /healthz, which anyone can read: no address and no cause."""
    problems = []
    for state in feed_states(session):
        if state.status is Status.STOPPED:
            problems.append(f"No messages are arriving from the source {state.source}.")
        elif state.refusals and state.status is not Status.PAUSED:
            problems.append(f"Some messages from the source {state.source} could not be read.")
    return problems


def _state(row: FeedRow) -> FeedState:
    config = parse_config(row.config)
    variables = (value for name, value in row.config.items() if name.endswith("_variable"))
    return FeedState(
        source=row.source,
        config=config,
        status=_status(row, timedelta(seconds=config.every_seconds)),
        error=row.error,
        polled_at=row.polled_at,
        due_at=row.due_at,
        received=row.received,
        received_at=row.received_at,
        webhook_at=row.webhook_at,
        refusals=tuple(cause for cause, seen in row.refusals.items() if not seen),
        unset_variables=tuple(name for name in variables if name and not os.environ.get(name)),
    )


def _status(row: FeedRow, interval: timedelta) -> Status:
    if row.paused:
        return Status.PAUSED
    last_good = max(row.started_at, row.polled_at or row.started_at)
    if clock.now() - last_good > 2 * interval + _PATIENCE:
        return Status.STOPPED
    if row.error:
        return Status.RETRYING
    if row.polled_at is None or row.polled_at < row.started_at:
        return Status.STARTING
    return Status.CATCHING_UP if row.catching_up else Status.WORKING
