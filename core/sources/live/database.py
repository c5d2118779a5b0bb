"""Messages from a forum's own database: all at once, or the new ones at each poll."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import Any

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.errors import InvalidInputError
from core.message import Message
from core.sources.importing import Report, Run
from core.sources.live.config import DatabaseConfig, read_secret
from core.sources.live.feed import Feed, PollError
from core.sources.options import DEFAULT_SOURCE, ReadOptions
from core.sources.outcomes import FILTERED, BadFile, Outcome, Skipped, attempt
from core.sources.tables.table import Table
from core.sources.times import TimeReader
from core.store import Store
from db.errors import StoreError
from db.sources import forum_database
from db.sources.forum_database import Cells, ForumQuery

PAGE_ROWS = 500
_PASS_SECONDS = 3  # of catching up, before the other sources have their turn
_SAMPLE_ROWS = 50
_SMALLEST_EPOCH = 10**9  # a lower number is an id


def import_query(
    store: Store,
    actor: Actor,
    address: str,
    query: str,
    options: ReadOptions,
    *,
    source: str = DEFAULT_SOURCE,
    queue: bool = False,
) -> Report:
    require(store, actor, Permission.IMPORT)
    with _querying(store, address, query) as forum:
        rows = forum.everything()
        sample = list(islice(rows, _SAMPLE_ROWS))
        table = _table(forum, options, sample, whole=True)

        def outcomes() -> Iterator[Outcome]:
            yield table.layout("query", "row")
            for number, cells in enumerate(chain(sample, rows), 1):
                read = attempt(table.read, cells, number)
                unwanted = isinstance(read, Message) and not options.wants(
                    read.community, read.created_at
                )
                yield FILTERED if unwanted else read

        run = Run(store, actor, source, queue=queue)
        run.take("The query", outcomes())
    return run.finish()


def poll_database(feed: Feed, config: DatabaseConfig) -> bool:
    """Returns whether there is more to read.

    A transaction can take its id or time, and commit after later ones were read. So each sweep
    starts from where the cursor stood `late_minutes` before the last one; repeats change nothing.
    """
    deadline = time.monotonic() + _PASS_SECONDS
    password = read_secret(config.password_variable) if config.password_variable else None
    with _querying(feed.store, config.address, config.query, password) as forum:
        key = config.cursor_column
        if key not in forum.names:
            raise PollError(f"The query has no column {key!r}. It has: {', '.join(forum.names)}.")
        place = forum.names.index(key)
        # Marks are [time, the highest value seen by then], oldest first.
        marks: list[list[Any]] = feed.cursor.get("marks", [])
        began = feed.cursor.get("began") or clock.now().timestamp()
        if not marks:  # with no history to go by, the last rows stand in for the last minutes
            marks = [[0, _storable(forum.value_from_end(key, 2 * PAGE_ROWS))]]
        position, high = feed.cursor.get("position"), feed.cursor.get("high")
        while True:
            resumed = position is not None
            start = position if resumed else marks[0][1] if feed.cursor.get("swept") else None
            rows = forum.page(key, start, PAGE_ROWS, including=not resumed)
            table = _table(forum, config.read_options(), rows[:_SAMPLE_ROWS], whole=False)
            position = _storable(rows[-1][place]) if rows else position
            done = len(rows) < PAGE_ROWS
            values = (cells[place] for cells in reversed(rows))
            high = _storable(next((each for each in values if not _is_ahead(each, config)), high))
            cursor = {"marks": marks, "began": began, "position": position, "high": high}
            if done:
                if high is not None and high != marks[-1][1]:
                    marks = [*marks, [clock.now().timestamp(), high]]
                marks = _since(marks, began - config.late_minutes * 60)
                cursor = {
                    "marks": marks,
                    "began": None,
                    "position": None,
                    "high": None,
                    "swept": True,
                }
            named = ((cells[table.places["id"]], cells) for cells in rows)
            feed.deliver(named, partial(_as_it_stands, table), cursor)
            if done or time.monotonic() > deadline:
                break
        if done and forum.lacks_value(key):
            raise PollError(f"Rows with no {key} cannot be polled. Give them one with COALESCE.")
    return not done


def _as_it_stands(table: Table, cells: Cells) -> Message | Skipped:
    read = table.read(cells, 0)
    return replace(read, current=True) if isinstance(read, Message) else read


def _since(marks: list[list[Any]], horizon: float) -> list[list[Any]]:
    """The last mark before `horizon`, and all after it."""
    return marks[max(sum(at <= horizon for at, _ in marks) - 1, 0) :]


def _is_ahead(value: Any, config: DatabaseConfig) -> bool:
    """A cursor set to a time in the future would pass over every row until then."""
    if isinstance(value, int) and value < _SMALLEST_EPOCH:
        return False
    try:
        moment = TimeReader(config.read_options()).read(value, "cursor")
    except InvalidInputError:
        return isinstance(value, datetime)  # beyond the years that are read
    return moment is not None and moment > clock.now()


def _storable(value: Any) -> Any:
    return value if value is None or isinstance(value, int | float) else str(value)


def _table(forum: ForumQuery, options: ReadOptions, sample: list[Cells], *, whole: bool) -> Table:
    try:
        all_rows = forum.everything if whole else None
        table = Table(forum.names, options, all_rows=all_rows, sample=sample)
        table.check_for_unnamed_body()
    except BadFile as error:
        raise InvalidInputError(f"The query's columns are unclear: {error}.") from None
    if not table.places.keys() & {"body", "title"}:
        raise InvalidInputError("The query has no column of text. Name one body, or map it.")
    if not whole and not table.places.keys() >= {"id", "created_at"}:
        raise InvalidInputError("A polled query needs the columns id and created_at, for edits.")
    return table


@contextmanager
def _querying(
    store: Store, address: str, query: str, password: str | None = None
) -> Iterator[ForumQuery]:
    try:
        url = forum_database.parse_address(address).set(password=password)
        if forum_database.same_database(url, store.engine.url):
            raise InvalidInputError("That is Lightkeeper's own store, not the forum's database.")
        with forum_database.querying(url, query) as forum:
            yield forum
    except StoreError as error:
        raise PollError(str(error)) from None
