"""Plain words for the codes that are stored with a score."""

from collections.abc import Iterable

from classifiers.reasons import REASONS, REPLY_REASONS
from core.scoring.watch import WATCH_REASON

_WORDS = REASONS | REPLY_REASONS | {WATCH_REASON: "Holds one of this forum's watch phrases"}


def explain(codes: Iterable[str] | None) -> tuple[str, ...]:
    """A code that only an earlier release knew is left out."""
    return tuple(_WORDS[code] for code in codes or () if code in _WORDS)
