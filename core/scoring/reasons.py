"""Plain words for the codes that are stored with a score."""

from collections.abc import Iterable, Mapping

from classifiers.reasons import CONCERN_WORDS, HARM_WORDS, MARK_WORDS, REASONS, REPLY_REASONS
from core.scoring.watch import WATCH_REASON

# Scores of earlier models have these, until they are rescored.
_RETIRED = {
    "minor": MARK_WORDS["minor"],
    "hostile": "Reads as dismissing, attacking or endangering someone",
    "quoted": "Passes on alarming words",
}
_WORDS = (
    _RETIRED | REASONS | REPLY_REASONS | {WATCH_REASON: "Holds one of this forum's watch phrases"}
)

Codes = Iterable[str] | None


def message_reasons(concerns: Codes, marks: Codes, reasons: Codes) -> tuple[str, ...]:
    """What the message is about comes first."""
    return (*_say(concerns, CONCERN_WORDS), *_say(marks, MARK_WORDS), *_say(reasons, _WORDS))


def reply_reasons(harms: Codes, reasons: Codes = None) -> tuple[str, ...]:
    return (*_say(harms, HARM_WORDS), *_say(reasons, _WORDS))


def _say(codes: Codes, words: Mapping[str, str]) -> list[str]:
    """A code that only another release knew is left out."""
    return [words[code] for code in codes or () if code in words]
