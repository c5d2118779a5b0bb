"""How each polled source is doing."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy.orm import Session

from core import clock
from core.sources.live.config import DiscourseConfig, FeedConfig, parse_config
from core.sources.live.discourse_categories import chosen_but_unseen, left_out
from core.sources.live.refusals import waiting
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
    unfiltered: bool  # a webhook sends posts, and restricted categories cannot be told
    unseen: tuple[str, ...]  # the posts that do not come in, each with what would bring them


def feed_states(session: Session) -> list[FeedState]:
    return [_state(row) for row in queries.feeds(session)]


def source_problems(session: Session) -> list[str]:
    """For the banner and /healthz, which anyone can read: no address and no cause."""
    problems, refusing = [], []
    for state in feed_states(session):
        if state.status is Status.STOPPED:
            problems.append(f"No messages are arriving from the source {state.source}.")
        elif state.refusals:
            refusing.append(state.source)
    refusing += (token.source for token in queries.tokens(session) if waiting(token.refusals))
    return problems + [
        f"Some messages from the source {source} could not be read."
        for source in dict.fromkeys(refusing)
    ]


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
        refusals=waiting(row.refusals),
        unset_variables=tuple(name for name in variables if name and not os.environ.get(name)),
        unfiltered=bool(row.webhook_at and row.received and "access" not in row.cursor),
        unseen=tuple(_unseen(row, config)),
    )


def _unseen(row: FeedRow, config: FeedConfig) -> Iterator[str]:
    if not isinstance(config, DiscourseConfig):
        yield "Whatever its query leaves out."
        if not config.private:
            yield "Rows marked as private messages or as restricted. Choose them in Settings."
        return
    cursor = row.cursor
    has_webhook = bool(config.webhook_secret_variable and row.webhook_at)
    if not has_webhook:
        yield "Posts in unlisted topics, or deleted between two polls. They need the webhook."
    if not (config.api_key_variable and cursor.get("sees_review")):
        remedy = "They need a moderator's API key, or the webhook's Reviewable events."
        if not has_webhook:
            yield f"Posts held for approval, or hidden by flags before a poll. {remedy}"
        elif not cursor.get("hears_review"):
            yield f"Posts held for approval, as far as is known. {remedy}"
    if names := left_out(config, cursor):
        yield f"These restricted categories: {', '.join(names)}. Choose them in Settings."
    else:
        yield "Restricted categories, such as members-only ones, unless chosen in Settings."
    if (names := chosen_but_unseen(config, cursor)) and not has_webhook:
        yield f"Chosen, but not found: {', '.join(names)}. Check the slug, and the API key's user."
    if not config.private_messages:
        yield "Private messages, unless chosen in Settings."
    elif not has_webhook:
        yield "Private messages. They are chosen, but need the webhook."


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
