"""What an operator can ask of an evaluation."""

from enum import StrEnum


class Split(StrEnum):
    DEV = "dev"
    TEST = "test"


class Section(StrEnum):
    TRIAGE = "triage"
    HIGHLIGHTS = "highlights"
    REPLIES = "replies"
    THREADS = "threads"
    TONE = "tone"
    BEHAVIOUR = "behaviour"
