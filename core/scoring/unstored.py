"""Scoring messages that are in no store: a data frame's, a file's or a request's.

They are put in threads by the rules of an import, and go through the scorer's steps in `judging`.
"""

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from classifiers.models import Models
from classifiers.records import Judgement, Reading, Record, Text, Turn, build_records
from classifiers.text.quotations import Post, text_in_thread
from core.cases.settings import Guidance
from core.cases.watch_phrases import WatchPhrases
from core.ingest.thread_moves import follow_parents
from core.ingest.thread_order import arrange, new_placement
from core.message import Message, has_text, key_of
from core.scoring.judging import Failure, earlier_posts, judge_records, read_text, score_of
from core.settings import Environment
from db.ingest.lookup import Key
from db.scoring.spool import Spool
from db.statements import Values

log = logging.getLogger(__name__)

_JUDGED_AT_ONCE = 64
_UNDATED = datetime.max.replace(tzinfo=UTC)  # as in the store, they follow all that have a time

_Result = TypeVar("_Result", Reading, Judgement)
StartReading = Callable[[Text], Future[Reading | Failure]]


@dataclass(frozen=True, slots=True)
class ScoringRules:
    """What a score depends on besides its thread. The defaults are those of a new store."""

    models: Models
    languages: Collection[str] = ()
    watch: WatchPhrases = field(default_factory=WatchPhrases)
    helplines: Collection[str] = field(default_factory=lambda: Guidance().contacts)


class PlacedMessage(NamedTuple):
    rows: list[int]  # its number in the input, and those of its exact copies
    post: Post
    turn: Turn


class ScoredMessage(NamedTuple):
    rows: list[int]
    turn: Turn
    text: Text
    judgement: Judgement | None  # None where a model failed
    values: Values  # as `score_of` gives them


Thread = Sequence[PlacedMessage]


def gather_threads(messages: Iterable[tuple[int, Message]], *, on_disk: bool) -> Iterator[Thread]:
    """Of messages in any order, each with its number in the input."""
    with (
        Spool[tuple[int, Message]](on_disk=on_disk) as by_key,
        Spool[int | str](on_disk=on_disk) as thread_of,
        Spool[tuple[int, str, Message]](on_disk=on_disk) as by_thread,
    ):
        for row, message in messages:
            by_key.add(repr(key_of(message)), (row, message))

        def first_with(key: Key) -> Message | None:
            found = by_key.first(repr(key))
            return found and found[1]

        def known_thread_of(key: Key) -> int | str | None:
            return thread_of.first(repr(key))

        for row, message in by_key:
            key, name = key_of(message), message.thread_id
            if name is None and message.parent_id is not None:
                parent = (message.parent_kind, message.parent_id)
                found, trail = follow_parents(parent, first_with, known_thread_of)
                name = str(found)
                for each in trail:
                    thread_of.add(repr(each), name)
            # An "id" that several rows share may be a participant's, and makes no thread of them.
            is_apart = name is None and first_with(key) != message
            name = name or key[1]
            by_thread.add(row if is_apart else name, (row, name, message))
        for group in by_thread.groups():
            yield place_in_thread([(row, message) for row, _, message in group], group[0][1])


def place_in_thread(messages: Sequence[tuple[int, Message]], name: str = "") -> Thread:
    """The messages of one thread, in the order that the store would give them."""
    copies: dict[tuple[Key, str | None, str, str], list[int]] = {}
    posts: list[tuple[list[int], Post]] = []
    placements, keys = [], set()
    people: dict[str | int, int] = {}
    for row, message in messages:
        key = key_of(message)
        rows = copies.setdefault((key, message.author, message.title, message.body), [])
        rows.append(row)
        if len(rows) > 1:
            continue
        if key in keys:  # other words under a known id. Replies answer the first
            key = (key[0], f"{key[1]} {row}")
        keys.add(key)
        person = people.setdefault(message.author or row, len(people))
        placements.append(new_placement(len(posts) + 1, key, message, person, _UNDATED))
        words = (message.title, message.body) if has_text(message) else ("", "")
        posts.append((rows, Post(person, *words)))
    ordered = arrange(placements, name)
    positions: dict[int | None, int] = {each.id: each.position for each in ordered}
    return [
        PlacedMessage(
            *posts[each.id - 1],
            Turn(each.person_id, positions.get(each.parent_id), each.opens, each.has_text),
        )
        for each in ordered
    ]


def score_threads(
    threads: Iterable[Thread],
    rules: ScoringRules,
    start_reading: StartReading,
    on_read: Callable[[int], object] = lambda _: None,
) -> Iterator[ScoredMessage]:
    """Every message that has words, thread by thread. `on_read` hears of each one's rows."""
    unjudged: list[tuple[PlacedMessage, Text, Record[Reading] | None]] = []
    for thread, started in _read_ahead(threads, start_reading):
        readings: dict[int, Reading] = {}
        for at, (_, outcome) in started.items():
            if reading := _unless_failed(outcome.result()):
                readings[at] = reading
            on_read(len(thread[at].rows))
        turns = [replace(each.turn, readable=at in readings) for at, each in enumerate(thread)]
        built = build_records(turns, readings, lambda _: readings)  # noqa: B023 (called at once)
        records = {record.position: record for record in built}
        for at, (text, _) in started.items():
            unjudged.append((thread[at], text, records.get(at)))
            if len(unjudged) == _JUDGED_AT_ONCE:
                yield from _judge(unjudged, rules)
                unjudged = []
    yield from _judge(unjudged, rules)


@contextmanager
def reading_on_every_core(models: Models, environment: Environment) -> Iterator[StartReading]:
    pool = ThreadPoolExecutor(environment.scoring_threads or joblib.cpu_count())
    try:
        with threadpool_limits(1, "blas"):  # its idle threads spin, on the encoder's cores
            yield lambda text: pool.submit(read_text, models.read, text)
    finally:
        pool.shutdown(cancel_futures=True)


_Started = dict[int, tuple[Text, Future[Reading | Failure]]]  # by position


def _read_ahead(
    threads: Iterable[Thread], start_reading: StartReading
) -> Iterator[tuple[Thread, _Started]]:
    """The encoder always has later threads to work on while one is waited for and judged."""
    waiting: deque[tuple[Thread, _Started]] = deque()
    count = 0
    for thread in threads:
        texts = ((at, _text_at(thread, at)) for at, each in enumerate(thread) if each.turn.readable)
        waiting.append((thread, {at: (text, start_reading(text)) for at, text in texts}))
        count += len(thread)
        while count - len(waiting[0][0]) > 4 * _JUDGED_AT_ONCE:
            count -= len(waiting[0][0])
            yield waiting.popleft()
    yield from waiting


def _text_at(thread: Thread, position: int) -> Text:
    _, post, turn = thread[position]
    return text_in_thread(post, earlier_posts(lambda at: thread[at].post, position, turn.parent))


def _judge(
    messages: Sequence[tuple[PlacedMessage, Text, Record[Reading] | None]], rules: ScoringRules
) -> Iterator[ScoredMessage]:
    records = [record for _, _, record in messages if record]
    outcomes = iter(judge_records(rules.models, records, rules.languages))
    for message, text, record in messages:
        judgement = _unless_failed(next(outcomes)) if record else None
        values = score_of(text, judgement, rules.watch, rules.helplines)
        yield ScoredMessage(message.rows, message.turn, text, judgement, values)


def _unless_failed(outcome: _Result | Failure) -> _Result | None:
    if isinstance(outcome, Failure):
        log.error("A model failed on a message, which is left unread:\n%s", outcome.trace)
        return None
    return outcome
