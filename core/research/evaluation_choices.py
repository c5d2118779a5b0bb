"""What an operator can ask of an evaluation."""

from enum import StrEnum


class EvaluationSplit(StrEnum):
    DEV = "dev"
    TEST = "test"


class EvaluationPart(StrEnum):
    TRIAGE = "triage"
    HIGHLIGHTS = "highlights"
    REPLIES = "replies"
    THREADS = "threads"
    TONE = "tone"
    BEHAVIOUR = "behaviour"
