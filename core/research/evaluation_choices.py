"""The choices of `lightkeeper evaluate`, apart so that `--help` need not load the models."""

from enum import StrEnum


class EvaluationSplit(StrEnum):
    DEV = "dev"
    TEST = "test"


class EvaluationPart(StrEnum):
    SENSITIVITY = "sensitivity"
    TRIAGE = "triage"
    HIGHLIGHTS = "highlights"
    REPLIES = "replies"
    THREADS = "threads"
    TONE = "tone"
    SECOND_READER = "second-reader"
    BEHAVIOUR = "behaviour"
