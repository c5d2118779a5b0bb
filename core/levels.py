"""The one order of severity. Levels are compared through these functions, never with `<`."""

from classifiers.labels import TRIAGE_LABELS
from core.errors import CaseError
from db.tables.cases import Level

# Labels, the gravest first.
BY_GRAVITY = tuple(level.label for level in Level)
CASE_LEVELS = tuple(level.label for level in Level if level != Level.GREEN)
HUMAN_LABELS = tuple(level.label for level in Level if level != Level.UNREAD)


def level_of(label: str | None) -> Level:
    """A message that has no label yet asks for nothing, as a green one does."""
    return Level.of(label) if label else Level.GREEN


def label_of(level: int) -> str:
    return Level(level).label


def is_graver(level: int, than: int) -> bool:
    return level < than


def gravest(*levels: int) -> Level:
    return Level(min(levels))


def is_urgent(level: int) -> bool:
    """Red or crisis."""
    return not is_graver(Level.RED, level)


def check_label(label: str, allowed: tuple[str, ...] = TRIAGE_LABELS) -> None:
    if label not in allowed:
        raise CaseError(f"The label must be one of: {', '.join(allowed)}.")
