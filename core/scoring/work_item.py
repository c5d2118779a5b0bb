"""A stored message on its way through a scorer."""

import logging
from dataclasses import dataclass, field

from classifiers.records import Judgement, Reading, Text
from core.scoring.judging import Failure
from db.tables.scoring import Lane

log = logging.getLogger(__name__)

LONG_MESSAGE = 8000  # characters: about a fifth of a second in the encoder
GIVE_UP_AFTER = 5  # attempts: the message is then taken to be what kills its scorers


@dataclass(slots=True, repr=False, eq=False)
class WorkItem:
    message_id: int
    lane: int
    attempts: int
    thread_id: int
    position: int
    revision: int
    title: str
    body: str
    is_read: bool  # whether the store holds a current reading
    read_in: bytes | None  # that reading's `context_key`
    text: Text = field(init=False)  # the scorer adds what the thread makes of it
    reading: Reading | None = None  # a new one
    judgement: Judgement | None = None
    failed: bool = field(init=False)

    def __post_init__(self) -> None:
        self.text = Text(self.title, self.body)
        self.failed = self.attempts > GIVE_UP_AFTER

    @property
    def is_live(self) -> bool:
        return self.lane == Lane.LIVE

    @property
    def length(self) -> int:
        return len(self.title) + len(self.body)

    @property
    def is_long(self) -> bool:
        return self.length > LONG_MESSAGE

    def set_reading(self, outcome: Reading | Failure) -> None:
        if isinstance(outcome, Failure):
            self._fail("read", outcome)
        else:
            self.reading = outcome

    def set_judgement(self, outcome: Judgement | Failure) -> None:
        if isinstance(outcome, Failure):
            self._fail("judge", outcome)
        else:
            self.judgement = outcome

    def _fail(self, step: str, failure: Failure) -> None:
        log.error("Could not %s message %d:\n%s", step, self.message_id, failure.trace)
        # A reading that breaks the heads would break them as context too.
        self.failed, self.reading = True, None
