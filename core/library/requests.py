"""Scoring what a forum sends to be checked, by the store's own rules, and keeping none of it."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from classifiers.models import Models
from classifiers.records import Reading, Text
from core.cases.languages import AcceptedLanguages
from core.cases.settings import Guidance
from core.cases.watch_phrases import WatchPhrases
from core.errors import BusyError, InvalidInputError, TooLargeError
from core.library.scores import Problems, Scores, score_rows
from core.message import Message
from core.scoring.judging import Failure, read_text
from core.scoring.models import ActiveModels, shipped_models, with_active_heads
from core.scoring.unstored import ScoringRules
from core.sources.advice import API_TERMS
from core.sources.formats.base import ReadContext, TableRow
from core.sources.json_records import RecordReader, as_rows
from core.sources.json_values import parse_json
from core.sources.options import ReadOptions
from core.sources.outcomes import BadFile, BadRow, ReadOutcome
from core.sources.readers import new_formats
from core.sources.times import TimeReader
from core.store import Store

# docs/library.md states the same figures.
MOST_BYTES = 2 * 2**20
MOST_MESSAGES = 200
MOST_CHARACTERS = 200_000
MOST_AT_ONCE = 8  # requests

_SHAPES = 'Send one message, as in {"body": "…"}, or a batch, as in {"messages": [{"body": "…"}]}.'


class RequestScorer:
    """One for a server. All requests take turns, a message each, on a single encoder thread.

    So they use at most one core, and a short request never waits for the whole of a batch.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._active: ActiveModels | None = None
        self._places = threading.Semaphore(MOST_AT_ONCE)
        # Idle BLAS threads spin, on the cores that the scorer needs.
        self._encoder = ThreadPoolExecutor(1, "api", threadpool_limits, (1, "blas"))

    def answer(self, body: bytes) -> Scores | dict[str, list[Scores]]:
        with self._a_place():
            match _parse(body):
                case list(records):
                    return {"scores": self._score(_read(records))}
                case {"messages": list(records), **rest} if not rest:
                    return {"scores": self._score(_read(records))}
                case {"earlier": list(earlier), **last}:
                    return self._score(_as_one_thread(_read([*earlier, last])))[-1]
                case dict(record) if not (record.get("earlier") or "messages" in record):
                    return self._score(_read([record]))[0]
            raise InvalidInputError(f'{_SHAPES} "earlier" and "messages" are lists.')

    @contextmanager
    def _a_place(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise BusyError(f"{MOST_AT_ONCE} requests are being scored already. Send this again.")
        try:
            yield
        finally:
            self._places.release()

    def _score(self, outcomes: list[ReadOutcome]) -> list[Scores]:
        store = self._store
        self._active = with_active_heads(store, shipped_models(store.environment), self._active)
        models = self._active.models
        with store.read() as session:
            accepted, watch = AcceptedLanguages.load(session).accepted, WatchPhrases.load(session)
            rules = ScoringRules(models, accepted, watch, Guidance.load(session).contacts)
        return list(score_rows(outcomes, rules, partial(self._read_in_turn, models)))

    def _read_in_turn(self, models: Models, text: Text) -> Future[Reading | Failure]:
        reading = self._encoder.submit(read_text, models.read, text)
        wait([reading])
        return reading


def _parse(body: bytes) -> Any:
    try:
        return parse_json(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidInputError("The body is not UTF-8.") from None
    except BadRow as error:
        raise InvalidInputError(f"The body {error}. {_SHAPES}") from None


def _read(records: list[Any]) -> list[ReadOutcome]:
    """What comes of each. If any words would go unread, the whole request is refused."""
    if len(records) > MOST_MESSAGES:
        raise TooLargeError(f"A request holds at most {MOST_MESSAGES} messages.")
    if any(isinstance(record, dict) and record.get("earlier") for record in records):
        raise InvalidInputError(
            '"earlier" is only for a single message. In a batch, send each as a message of its '
            'own, with its "thread_id".'
        )
    options = ReadOptions(private=True)
    numbered = enumerate(({"body": r} if isinstance(r, str) else r for r in records), 1)

    def read(context: ReadContext) -> Iterator[ReadOutcome]:
        return RecordReader(context, TimeReader(options)).read_all(numbered, "record")

    outcomes, problems = [], Problems("message")
    try:
        for found in as_rows(read, ReadContext(options, new_formats())) or ():
            if isinstance(found, TableRow):
                outcomes.append(found.outcome)
                problems.note(found.outcome)
            else:
                problems.note(found)
    except BadFile as error:
        raise InvalidInputError(API_TERMS.reword(f"In this request, {error}.")) from None
    if causes := problems.lines():
        raise InvalidInputError(API_TERMS.reword(causes[0]))
    if len(outcomes) != len(records):
        raise InvalidInputError("Send replies beside the message that they answer, not inside it.")
    lengths = (len(each.title) + len(each.body) for each in outcomes if isinstance(each, Message))
    if sum(lengths) > MOST_CHARACTERS:
        raise TooLargeError(f"A request holds at most {MOST_CHARACTERS:,} characters of text.")
    return outcomes


def _as_one_thread(outcomes: list[ReadOutcome]) -> list[ReadOutcome]:
    """They keep the order in which they were sent, since the last may have no time yet."""
    named = (each.thread_id for each in outcomes if isinstance(each, Message) and each.thread_id)
    thread_id = next(named, "thread")
    return [
        replace(
            each,
            id=each.id or f"unnumbered {row}",
            thread_id=thread_id,
            created_at=None,
            opens=False if row else each.opens,
        )
        if isinstance(each, Message)
        else each
        for row, each in enumerate(outcomes)
    ]
