"""The polled sources as an admin sees them: how each is doing, and changing them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import ConflictError, NotFoundError
from core.settings import Environment
from core.sources.live.config import DiscourseConfig, FeedConfig, parse_config
from core.sources.live.discourse_categories import chosen_but_unseen, left_out
from core.sources.live.feed import undismissed, with_dismissed
from core.sources.options import source_name
from core.store import Store
from db.sources import feeds
from db.tables.sources import FeedRow

_PATIENCE = timedelta(minutes=2)  # on top of two missed polls
# A change to any other setting leaves the cursor as good as it was.
_CURSOR_SETTINGS = (
    *("kind", "address", "query", "cursor_column", "column_map", "markup", "timezone"),
    *("date_order", "private"),
)


class FeedStatus(StrEnum):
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
    status: FeedStatus
    error: str | None
    polled_at: datetime | None
    due_at: datetime
    received: int
    received_at: datetime | None
    webhook_at: datetime | None
    refusals: tuple[str, ...]  # those that no admin has dismissed
    unset_variables: tuple[str, ...]
    categories_unknown: bool  # posts come, and the forum has not said which are restricted
    unseen: tuple[str, ...]  # the posts that do not come in, each with what would bring them


def feed_states(session: Session, environment: Environment) -> list[FeedState]:
    return [_state(row, environment) for row in feeds.feeds(session)]


def source_problems(session: Session) -> list[str]:
    """For the banner and /healthz, which anyone can read: no address and no cause."""
    problems, refusing = [], []
    for row in feeds.feeds(session):
        every = timedelta(seconds=parse_config(row.config).every_seconds)
        if _status(row, every) is FeedStatus.STOPPED:
            problems.append(f"No messages are arriving from the source {row.source}.")
        elif undismissed(row.refusals):
            refusing.append(row.source)
    refusing += (token.source for token in feeds.tokens(session) if undismissed(token.refusals))
    return problems + [
        f"Some messages from the source {source} could not be read."
        for source in dict.fromkeys(refusing)
    ]


def list_feeds(store: Store, actor: Actor) -> list[FeedState]:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.read() as session:
        return feed_states(session, store.environment)


def list_source_names(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.IMPORT)
    with store.read() as session:
        return list(feeds.source_names(session))


def save_feed(
    store: Store, actor: Actor, source: str, values: dict[str, Any], *, replace: bool = False
) -> None:
    """`values` are fields of a DiscourseConfig or a DatabaseConfig.

    With `replace`, the settings that they leave out stay as they are.
    """
    require(store, actor, Permission.MANAGE_SOURCES)
    source = source_name(source)
    now = clock.now()
    with store.write() as session:
        if replace:
            row = _feed(session, source)
            before = parse_config(row.config).model_dump(mode="json")
            config = parse_config(before | values).model_dump(mode="json")
            if any(before.get(name) != config.get(name) for name in _CURSOR_SETTINGS):
                # Posts that came while a wrong address hid the categories are still to be fetched.
                awaited = "access" not in row.cursor and row.cursor.get("doubts")
                row.cursor = {"doubts": awaited} if awaited else {}
                feeds.forget_polled_rows(session, row.id)
            else:  # another key may see other categories, and the review queue
                row.cursor = {**row.cursor, "listed_at": 0, "review_refused_at": 0}
            row.config = config
            _restart(row)
        else:
            config = parse_config(values).model_dump(mode="json")
            if feeds.feed_of(session, source):
                raise ConflictError(f"The source {source} is polled already. Change its settings.")
            session.add(FeedRow(source=source, config=config, started_at=now, due_at=now))
        record(session, actor, "source.save", source=source, kind=config["kind"])


def pause_feed(store: Store, actor: Actor, source: str, *, paused: bool = True) -> None:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.write() as session:
        row = _feed(session, source)
        if row.paused == paused:
            return
        row.paused = paused
        _restart(row)
        record(session, actor, "source.pause" if paused else "source.resume", source=source)


def remove_feed(store: Store, actor: Actor, source: str) -> None:
    """Its messages stay."""
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.write() as session:
        session.delete(_feed(session, source))
        record(session, actor, "source.remove", source=source)


def dismiss_refusals(store: Store, actor: Actor, source: str, shown: tuple[str, ...]) -> None:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.write() as session:
        row = _feed(session, source)
        row.refusals = with_dismissed(row.refusals, shown)
        record(session, actor, "source.dismiss", source=source, refusals=len(shown))


def _feed(session: Session, source: str) -> FeedRow:
    if (row := feeds.feed_of(session, source)) is None:
        raise NotFoundError(f"The source {source} is not polled.")
    return row


def _restart(row: FeedRow) -> None:
    row.version += 1
    row.started_at = row.due_at = clock.now()
    row.failures, row.error = 0, None


def _state(row: FeedRow, environment: Environment) -> FeedState:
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
        refusals=undismissed(row.refusals),
        unset_variables=tuple(name for name in variables if name and not environment.secret(name)),
        categories_unknown="access" not in row.cursor and bool(row.cursor.get("doubts")),
        unseen=tuple(_not_read(row, config)),
    )


def _not_read(row: FeedRow, config: FeedConfig) -> Iterator[str]:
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


def _status(row: FeedRow, interval: timedelta) -> FeedStatus:
    if row.paused:
        return FeedStatus.PAUSED
    last_good = max(row.started_at, row.polled_at or row.started_at)
    if clock.now() - last_good > 2 * interval + _PATIENCE:
        return FeedStatus.STOPPED
    if row.error:
        return FeedStatus.RETRYING
    if row.polled_at is None or row.polled_at < row.started_at:
        return FeedStatus.STARTING
    return FeedStatus.CATCHING_UP if row.catching_up else FeedStatus.WORKING
