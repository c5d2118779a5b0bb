"""The second reader at work: the gravest message first, within the hour's budget.

A message that gets no opinion keeps its first label, and is asked about again later.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Self

from pydantic import Field
from sqlalchemy.orm import Session

from classifiers.labels import HARMS
from core import clock
from core.levels import is_graver
from core.scoring.learning.versions import thresholds_in_use
from core.scoring.second_reader.client import (
    NO_CONSENT,
    TEST_QUESTION,
    SecondReader,
    SecondReaderConsent,
    configured_reader,
)
from core.scoring.second_reader.questions import SecondReaderError, question_about
from core.scoring.second_reader.raising import save_opinion
from core.settings import Environment
from core.store import Store
from core.stored_settings import StoredSettings
from db.scoring import second_opinions
from db.scoring.second_opinions import Candidate, NearLines
from db.tables.cases import Level

log = logging.getLogger(__name__)

REACH = timedelta(days=7)  # how long a live message waits for its second reading
RESERVED_SHARE = 1 / 5  # of the budget, for threads graver than amber that have yet to come
NEAR = 4  # a chance is near a threshold if their odds differ by less than this factor
_HOUR = timedelta(hours=1)
_FIRST_RETRY, _LONGEST_RETRY = timedelta(minutes=1), timedelta(hours=6)
_MISSES_TOLERATED = 2  # fewer may be the messages' fault


class SecondReaderState(StoredSettings):
    """Shared by `serve` and `score`. Edits and erasures leave it be, and so refund nothing."""

    key = "second_reader_state"

    requests: dict[datetime, int] = Field(default_factory=dict)  # by the end of their minute
    outage: str | None = None  # why not even the test question is answered
    misses: int = 0  # messages in a row that got no opinion, though the test question did
    last_miss: str | None = None

    @property
    def problem(self) -> str | None:
        return self.outage or (self.last_miss if self.misses > _MISSES_TOLERATED else None)

    def spent(self, now: datetime) -> int:
        return sum(count for minute, count in self.requests.items() if minute > now - _HOUR)

    def charged(self, now: datetime) -> Self:
        requests = {minute: n for minute, n in self.requests.items() if minute > now - _HOUR}
        minute = now.replace(second=0, microsecond=0) + timedelta(minutes=1)
        requests[minute] = requests.get(minute, 0) + 1
        return self.model_copy(update={"requests": requests})


class StepResult(Enum):
    """What came of one `SecondReading.step`."""

    READ = auto()
    MISSED = auto()
    IDLE = auto()  # nothing is due, or the budget is spent
    BLOCKED = auto()  # the server does not work, or lacks consent


PAUSES = {
    StepResult.READ: 0,
    StepResult.MISSED: 0,
    StepResult.IDLE: 2,
    StepResult.BLOCKED: 10,
}  # seconds, in `serve`


@dataclass(frozen=True, slots=True)
class SecondReadingCounts:
    read: int
    waiting: int
    problem: str | None


class SecondReading:
    """Call `step` in a loop. With `retry_at_once`, earlier misses are not put off."""

    def __init__(self, store: Store, reader: SecondReader, *, retry_at_once: bool = False) -> None:
        self._store, self._reader = store, reader
        self._tried: set[int] | None = set() if retry_at_once else None

    def step(self) -> StepResult:
        with self._store.read() as session:
            if not self._reader.may_be_asked(session):
                return StepResult.BLOCKED
            state = SecondReaderState.load(session)
        # A server that does not work is sent no member's words, and uses none of the budget.
        if state.outage and not self._server_works():
            return StepResult.BLOCKED
        if (message := self._take()) is None:
            return StepResult.IDLE
        if (question := question_about(self._store, message.id)) is None:
            return self.step()  # it has just been edited or deleted
        try:
            opinion = self._reader.ask(question)
        except SecondReaderError as error:
            return self._failed(message, str(error))
        with self._store.write() as session:
            save_opinion(session, message.id, question.revision, opinion)
            _note(session, misses=0)
        return StepResult.READ

    def _take(self) -> Candidate | None:
        """It is put off before it is sent, so that no other process sends it meanwhile."""
        environment, now = self._store.environment, clock.now()
        with self._store.read() as session:  # choosing takes no lock
            due = (each for each in waiting_messages(session) if self._is_due(each, now))
            if (message := next(due, None)) is None or not self._can_afford(session, message):
                return None
        pause = min(_FIRST_RETRY * 2 ** min(message.attempts, 10), _LONGEST_RETRY)
        retry_at = now + timedelta(seconds=environment.reader_timeout) + pause
        with self._store.write() as session:
            if not (self._can_afford(session, message) and self._reader.may_be_asked(session)):
                return None
            second_opinions.put_off(session, message, message.attempts + 1, retry_at)
            SecondReaderState.load(session).charged(now).save(session)
        if self._tried is not None:
            self._tried.add(message.id)
        return message

    def _is_due(self, message: Candidate, now: datetime) -> bool:
        if self._tried is not None:
            return message.id not in self._tried
        return message.retry_at is None or message.retry_at <= now

    def _can_afford(self, session: Session, message: Candidate) -> bool:
        budget = self._store.environment.reader_per_hour
        if not is_graver(message.gravity, Level.AMBER):
            budget = unreserved(budget)
        return SecondReaderState.load(session).spent(clock.now()) < budget

    def _failed(self, message: Candidate, cause: str) -> StepResult:
        """The test question tells whose fault it was."""
        if not self._server_works():
            if not message.attempts:  # if it happens again, this one may be what brings it down
                with self._store.write() as session:
                    second_opinions.put_off(session, message, 1, clock.now())
            return StepResult.BLOCKED
        log.warning("The second reader gave no opinion of message %d. %s", message.id, cause)
        with self._store.write() as session:
            misses = SecondReaderState.load(session).misses + (not message.attempts)
            _note(session, misses=misses, last_miss=cause)
        return StepResult.MISSED

    def _server_works(self) -> bool:
        outage = None
        try:
            self._reader.ask(TEST_QUESTION)
        except SecondReaderError as error:
            outage = str(error)
        with self._store.write() as session:
            if SecondReaderState.load(session).outage != outage:
                log.warning("The second reader: %s", outage or "Working again.")
                _note(session, outage=outage)
        return outage is None


def unreserved(budget: int) -> int:
    return budget - int(budget * RESERVED_SHARE)


def near_lines(session: Session) -> NearLines:
    """The chances around each threshold in use."""
    lines = thresholds_in_use(session)

    def around(*lines: float) -> tuple[float, float]:
        low, high = min(lines), max(lines)
        return low / (low + NEAR * (1 - low)), high / (high + (1 - high) / NEAR)

    return NearLines(
        crisis=around(lines.crisis_risk, lines.crisis),
        urgent=around(lines.urgent),
        flagged=around(lines.flagged),
        harmful=around(*(getattr(lines, harm) for harm in HARMS)),
    )


def waiting_messages(session: Session) -> list[Candidate]:
    return second_opinions.candidates(session, near_lines(session), clock.now() - REACH)


def read_waiting(
    store: Store, reader: SecondReader, on_progress: Callable[[int, int], None] = lambda *_: None
) -> SecondReadingCounts:
    """For `score`: as many as the budget allows, each tried once."""
    reading, turns = SecondReading(store, reader, retry_at_once=True), list[StepResult]()
    with store.read() as session:
        total = len(waiting_messages(session))
    while (turn := reading.step()) in (StepResult.READ, StepResult.MISSED):
        turns.append(turn)
        on_progress(len(turns), max(total, len(turns)))
    with store.read() as session:
        state, waiting = SecondReaderState.load(session), len(waiting_messages(session))
        problem = state.outage if reader.may_be_asked(session) else NO_CONSENT
    problem = problem or (state.last_miss if StepResult.MISSED in turns else None)
    return SecondReadingCounts(turns.count(StepResult.READ), waiting, problem)


def second_reader_trouble(session: Session, environment: Environment) -> str | None:
    """For the health banner, so with no cause or address."""
    if (reader := configured_reader(environment)) is None:
        return None
    if not reader.may_be_asked(session):  # an admin's own decision is no trouble
        return None if SecondReaderConsent.load(session).withdrawn == reader.address else NO_CONSENT
    if SecondReaderState.load(session).problem:
        return "The second reader gives no usable answers. First labels and alerts carry on."
    return None


def _note(session: Session, **changes: object) -> None:
    SecondReaderState.load(session).model_copy(update=changes).save(session)
