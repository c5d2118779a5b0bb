"""What an admin does with polled sources."""

from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.errors import ConflictError, NotFoundError
from core.sources.live.config import parse_config
from core.sources.live.refusals import with_dismissed
from core.sources.live.state import FeedState, feed_states
from core.sources.options import source_name
from core.store import Store
from db.sources import queries
from db.sources.tables import FeedRow

# A change to any other setting leaves the cursor as good as it was.
_DEFINING = (
    *("kind", "address", "query", "cursor_column", "column_map", "markup", "timezone"),
    *("date_order", "private"),
)


def list_feeds(store: Store, actor: Actor) -> list[FeedState]:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.read() as session:
        return feed_states(session)


def list_source_names(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.IMPORT)
    with store.read() as session:
        return list(queries.source_names(session))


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
            if any(before.get(name) != config.get(name) for name in _DEFINING):
                row.cursor = {}
                queries.forget_polled_rows(session, row.id)
            else:  # another key may see other categories, and the review queue
                row.cursor = {**row.cursor, "listed_at": 0, "review_refused_at": 0}
            row.config = config
            _restart(row)
        else:
            config = parse_config(values).model_dump(mode="json")
            if queries.feed_of(session, source):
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
    if (row := queries.feed_of(session, source)) is None:
        raise NotFoundError(f"The source {source} is not polled.")
    return row


def _restart(row: FeedRow) -> None:
    row.version += 1
    row.started_at = row.due_at = clock.now()
    row.failures, row.error = 0, None
