"""A message on its way through a scorer."""

from dataclasses import dataclass

from classifiers.records import Judgement, Reading
from db.scoring.tables import Lane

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
    reading: Reading | None = None  # a new one
    judgement: Judgement | None = None
    failed: bool = False

    @property
    def is_live(self) -> bool:
        return self.lane == Lane.LIVE

    @property
    def is_long(self) -> bool:
        return len(self.title) + len(self.body) > LONG_MESSAGE
