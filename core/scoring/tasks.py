"""A message on its way through a scorer."""

import logging
from dataclasses import dataclass, field

from classifiers.records import Judgement, Reading, Text
from db.scoring.tables import Lane

log = logging.getLogger(__name__)

LONG_MESSAGE = 8000  # characters: about a fifth of a second in the encoder


@dataclass(slots=True, repr=False, eq=False)
class Task:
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
    failed: bool = False

    def __post_init__(self) -> None:
        self.text = Text(self.title, self.body)

    @property
    def is_live(self) -> bool:
        return self.lane == Lane.LIVE

    @property
    def length(self) -> int:
        return len(self.title) + len(self.body)

    @property
    def is_long(self) -> bool:
        return self.length > LONG_MESSAGE

    def fail(self, step: str, place: str) -> None:
        log.error("Could not %s message %d:\n%s", step, self.message_id, place)
        # A reading that breaks the heads would break them as context too.
        self.failed, self.reading = True, None
