"""Levels as the pages and the models name them, and as the store orders them."""

from classifiers.labels import TRIAGE_LABELS
from core.cases.errors import CaseError
from db.cases.tables import Level


def level_of(label: str | None) -> Level:
    """A message that has no label yet asks for nothing, as a green one does."""
    return Level[label.upper()] if label else Level.GREEN


def label_of(level: int) -> str:
    return Level(level).name.lower()


def is_urgent(level: int) -> bool:
    return level <= Level.RED


def check_label(label: str, allowed: tuple[str, ...] = TRIAGE_LABELS) -> None:
    if label not in allowed:
        raise CaseError(f"The label must be one of: {', '.join(allowed)}.")
