"""Messages from a forum's own database: all at once, or what has changed at each poll."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import Any

from core import clock
from core.accounts.access import Actor, Permission, require
from core.errors import InvalidInputError
from core.message import Message
from core.sources.importing import ImportReport, ImportRun
from core.sources.live.config import DatabaseConfig, read_secret
from core.sources.live.feed import Delivery, Feed, PollError
from core.sources.options import DEFAULT_SOURCE, ReadOptions
from core.sources.outcomes import FILTERED, BadFile, ReadOutcome, ReadProblem, Skipped, attempt
from core.sources.readers import new_formats
from core.sources.tables.columns import SAMPLE_ROWS, TableColumns
from core.sources.tables.rows import RowReader
from core.sources.times import TimeReader
from core.sources.values import lenient_id
from core.store import Store
from db.errors import StoreError
from db.sources import feeds, forum_database
from db.sources.forum_database import Cells, ForumQuery

PAGE_ROWS = 500
_PASS_SECONDS = 3  # of catching up, before the page is told how far it has got
_RECHECK_SECONDS = 10
_PLAUSIBLY_REMOVED = 20  # rows at once, when no other is left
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
) -> ImportReport:
    require(store, actor, Permission.IMPORT)
    with _querying(store, address, query) as forum:
        rows = forum.everything()
        sample = list(islice(rows, SAMPLE_ROWS))
        reader = _row_reader(forum, options, sample, whole=True)

        def outcomes() -> Iterator[ReadOutcome]:
            yield reader.detected("query", "row")
            for number, cells in enumerate(chain(sample, rows), 1):
                read = attempt(reader.read, cells, number)
                unwanted = isinstance(read, Message) and not options.wants(
                    read.community, read.created_at
                )
                yield FILTERED if unwanted else read
                if isinstance(read, Message) and not unwanted:
                    yield from (ReadProblem(number, cause) for cause in reader.unread(cells, read))

        run = ImportRun(store, actor, source, queue=queue, options=options)
        run.take("The query", outcomes())
    return run.finish()


def poll_database(feed: Feed, config: DatabaseConfig) -> bool:
    """Returns whether there is more to read."""
    variable = config.password_variable
    password = read_secret(feed.store.environment, variable) if variable else None
    with _querying(feed.store, config.address, config.query, password) as forum:
        key = config.cursor_column
        if key not in forum.names:
            raise PollError(f"The query has no column {key!r}. It has: {', '.join(forum.names)}.")
        poll = _DatabasePoll(feed, config, forum)
        if not poll.follow_cursor():
            return True
        if forum.lacks_value(key):
            raise PollError(f"Rows with no {key} cannot be polled. Give them one with COALESCE.")
        if abs(clock.now().timestamp() - feed.cursor.get("checked_at", 0)) >= _RECHECK_SECONDS:
            poll.check_again()
    return False


class _DatabasePoll:
    def __init__(self, feed: Feed, config: DatabaseConfig, forum: ForumQuery) -> None:
        self._feed = feed
        self._config = config
        self._forum = forum
        self._key = config.cursor_column
        self._cursor_index = forum.names.index(self._key)
        self._id_index = self._row_reader([]).table.indexes["id"]

    def follow_cursor(self) -> bool:
        """Returns whether it came to the end.

        A transaction can take its id or time, and commit after later ones were read. So each sweep
        starts from where the cursor stood `late_minutes` before the last one.
        """
        deadline = time.monotonic() + _PASS_SECONDS
        last, config, index = self._feed.cursor, self._config, self._cursor_index
        # Marks are [time, the highest value seen by then], oldest first.
        marks: list[list[Any]] = last.get("marks", [])
        began = last.get("began") or clock.now().timestamp()
        if not marks:  # with no history to go by, the last rows stand in for the last minutes
            marks = [[0, _storable(self._forum.value_from_end(self._key, 2 * PAGE_ROWS))]]
        position, high = last.get("position"), last.get("high")
        while True:
            resumed = position is not None
            start = position if resumed else marks[0][1] if last.get("swept") else None
            rows = self._forum.page(self._key, start, PAGE_ROWS, including=not resumed)
            position = _storable(rows[-1][index]) if rows else position
            done = len(rows) < PAGE_ROWS
            values = (cells[index] for cells in reversed(rows))
            high = _storable(next((each for each in values if not _is_ahead(each, config)), high))
            cursor = {"marks": marks, "began": began, "position": position, "high": high}
            if done:
                if high is not None and high != marks[-1][1]:
                    marks = [*marks, [clock.now().timestamp(), high]]
                marks = _since(marks, began - config.late_minutes * 60)
                cursor = {**dict.fromkeys(cursor), "marks": marks, "swept": True}
            self._take(rows, cursor)
            if done or time.monotonic() > deadline:
                return done

    def check_again(self) -> None:
        """Forums restore, move, remove and even edit posts without moving any time on.

        So the latest rows and those of open cases are asked for by their ids, and the others in
        turn. Another round goes through the query, for old rows that it did not return before.
        """
        feed, id_column = self._feed, self._forum.names[self._id_index]
        source_id = feed.intake.source_id
        with feed.store.read() as session:
            latest = feeds.polled_rows(session, feed.id, None, PAGE_ROWS)
            before = feed.cursor.get("checked_below") or (latest[-1].id if latest else 0)
            older = feeds.polled_rows(session, feed.id, before, PAGE_ROWS)
            flagged = [
                row.external_id
                for urgent in (True, False)
                for row in feeds.flagged_in_open_cases(
                    session, source_id, urgent=urgent, after=0, limit=PAGE_ROWS
                )
            ]
            # A source may also hold messages from files, which the query never returned.
            asked = {*feeds.checksums(session, feed.id, flagged)}
        asked |= {row.row_id for row in (*latest, *older)}
        rows = self._forum.rows_with(id_column, asked)
        self._take(rows)
        after = feed.cursor.get("checked_after")
        page = self._forum.page(id_column, after, PAGE_ROWS, including=False)
        cursor = {
            "checked_at": clock.now().timestamp(),
            "checked_below": older[-1].id if len(older) == PAGE_ROWS else None,
            "checked_after": _storable(page[-1][self._id_index])
            if len(page) >= PAGE_ROWS
            else None,
        }
        self._take(page, cursor)
        if missing := asked - {str(cells[self._id_index]) for cells in rows}:
            self._remove(missing)

    def _take(self, rows: list[Cells], cursor: dict[str, Any] | None = None) -> None:
        """Read those that are new or have changed."""
        sums = [(str(cells[self._id_index]), _checksum(cells), cells) for cells in rows]
        with self._feed.store.read() as session:
            known = feeds.checksums(session, self._feed.id, {row_id for row_id, _, _ in sums})
        changed = [each for each in sums if known.get(each[0]) != each[1]]
        if not changed:
            self._feed.note(**cursor or {})
            return
        reader, delivery, closed = self._row_reader(rows[:SAMPLE_ROWS]), Delivery(), []

        def read(cells: Cells) -> Message | Skipped:
            if isinstance(outcome := reader.read(cells, 0), Message):
                return replace(outcome, current=True)
            closed.append(lenient_id(cells[self._id_index]))  # it may have been public before
            return outcome

        for _, _, cells in changed:
            if message := delivery.read(cells[self._id_index], partial(read, cells)):
                for cause in reader.unread(cells, message):
                    delivery.refuse(message.id, cause)
        self._feed.withdraw(closed)
        new = {id_: sum_ for id_, sum_, cells in changed if cells[self._id_index] is not None}
        keep = partial(feeds.keep_checksums, feed_id=self._feed.id, new=new)
        self._feed.deliver(delivery, cursor, keep)

    def _remove(self, row_ids: set[str]) -> None:
        """Delete the messages whose rows have gone, unless they have only grown too old."""
        first = self._forum.page(self._key, None, 1, including=True)[:1]
        removed = self._feed.stored([*map(lenient_id, row_ids)])
        if self._forum.may_slide():
            start = self._time_of(first[0]) if first else None
            removed = {
                id_: row
                for id_, row in removed.items()
                if start and row.created_at and row.created_at > start
            }
        elif not first and len(removed) > _PLAUSIBLY_REMOVED:
            raise PollError("The query no longer returns any row. Check the forum's database.")
        forget = partial(feeds.forget_polled_rows, feed_id=self._feed.id, row_ids=row_ids)
        self._feed.deliver(self._feed.deletions(removed), None, forget)

    def _time_of(self, cells: Cells) -> datetime | None:
        """Its cursor value if that is a time, or else when it was written."""
        message = attempt(self._row_reader([cells]).read, cells, 0)
        written_at = message.created_at if isinstance(message, Message) else None
        return _as_time(cells[self._cursor_index], self._config) or written_at

    def _row_reader(self, sample: list[Cells]) -> RowReader:
        return _row_reader(self._forum, self._config.read_options(), sample, whole=False)


def _checksum(cells: Cells) -> int:
    digest = hashlib.blake2b(repr(tuple(cells)).encode(errors="replace"), digest_size=8)
    return int.from_bytes(digest.digest(), signed=True)


def _since(marks: list[list[Any]], horizon: float) -> list[list[Any]]:
    """The last mark before `horizon`, and all after it."""
    return marks[max(sum(at <= horizon for at, _ in marks) - 1, 0) :]


def _is_ahead(value: Any, config: DatabaseConfig) -> bool:
    """A cursor set to a time in the future would pass over every row until then."""
    if (moment := _as_time(value, config)) is None:
        return isinstance(value, datetime)  # beyond the years that are read
    return moment > clock.now()


def _as_time(value: Any, config: DatabaseConfig) -> datetime | None:
    if isinstance(value, int) and value < _SMALLEST_EPOCH:
        return None
    try:
        return TimeReader(config.read_options()).read(value, "cursor")
    except InvalidInputError:
        return None


def _storable(value: Any) -> Any:
    return value if value is None or isinstance(value, int | float) else str(value)


def _row_reader(
    forum: ForumQuery, options: ReadOptions, sample: list[Cells], *, whole: bool
) -> RowReader:
    try:
        all_rows = forum.everything if whole else None
        table = TableColumns(
            forum.names, options, all_rows=all_rows, sample=sample, from_query=True
        )
        reader = RowReader(table, new_formats())
        reader.check_for_unnamed_body()
    except BadFile as error:
        raise InvalidInputError(f"The query's columns are unclear: {error}.") from None
    if cause := reader.format.withheld_because:
        raise InvalidInputError(f"The query's columns are unclear: {cause}.")
    if not table.indexes.keys() & {"body", "title"}:
        raise InvalidInputError("The query has no column of text. Name one body, or map it.")
    if not whole and not table.indexes.keys() >= {"id", "created_at"}:
        raise InvalidInputError("A polled query needs the columns id and created_at, for edits.")
    return reader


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
