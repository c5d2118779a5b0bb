"""Why a message is on a case, and the plain words for that and for the codes in its score."""

from collections.abc import Iterable, Mapping
from enum import Enum, StrEnum, auto
from typing import Self

from classifiers.reasons import (
    CONCERN_WORDS,
    HARM_WORDS,
    INVITATION_WORDS,
    MARK_WORDS,
    REASONS,
    REPLY_REASONS,
)
from classifiers.text.sentences import Span, stored_spans
from core.levels import is_urgent, level_of
from db.cases.listing import WordsAndScore
from db.tables.cases import KeptWordingRow

WATCH_REASON = "watch_phrase"


class About(Enum):
    """What a cause is about, which decides how the rules treat it."""

    LABEL = auto()  # the message's own label, so a person's label replaces it
    HARM = auto()  # a harmful reply, whose own words may be calm
    CHILD = auto()  # a child's safety. It never awaits replies, and no other cause replaces it
    REQUEST = auto()  # someone asked to see it, so it never awaits replies
    CONTENT = auto()  # calm words that are hostile or need editing, which no reply puts right


class Cause(StrEnum):
    """Why a message is on a case: the stored code, and its words in the queue and in the log."""

    about: About
    in_queue: str | None
    in_log: str | None

    TRIAGE = "triage"
    UNREAD = "unread"
    HARMFUL = "harmful", About.HARM, "Harmful reply", "they wrote a harmful reply"
    HARMED = "harmed", About.HARM, "Received a harmful reply", "they received a harmful reply"
    CONTENT = "content", About.CONTENT, None, "content to check"
    MANUAL = "manual", About.REQUEST, "Opened by a moderator", "by hand"
    WATCHED = "watched", About.REQUEST, "Watched person", "they are watched"
    REPORTED = "reported", About.REQUEST, "Reported by a member", "a member reported it"
    APPROACH = "approach", About.CHILD, "Approach to a child", "they approached a child"
    APPROACHED = "approached", About.CHILD, "A child who was approached", "they were approached"
    CHILD_AT_RISK = "child_at_risk", About.CHILD, "A child tells of harm", "a child told of harm"
    CHILD_REPORTED = "child_reported", About.CHILD, "Reported for a child's safety", "reported"
    UNDERAGE = "underage", About.CHILD, "Below the minimum age", "they are below the minimum age"

    def __new__(
        cls,
        code: str,
        about: About = About.LABEL,
        in_queue: str | None = None,
        in_log: str | None = None,
    ) -> Self:
        cause = str.__new__(cls, code)
        cause._value_, cause.about, cause.in_queue, cause.in_log = code, about, in_queue, in_log
        return cause


CHILD_SAFETY = tuple(cause for cause in Cause if cause.about == About.CHILD)
RECEIVED = (Cause.HARMED, Cause.APPROACHED)  # the message is to the case's person, not by them

_UNREAD: dict[str | None, str] = {
    "language": "Not in English",
    "no_words": "Only an image or a link",
    "failed": "Could not be scored",
}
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


def flag_reasons(
    cause: Cause, level: int, message: WordsAndScore, kept: KeptWordingRow | None
) -> tuple[str, ...]:
    """Why a message was flagged: by the words that were `kept`, if it has changed since."""
    found = kept or message
    is_about_harm = cause.about in (About.HARM, About.CONTENT)
    causes = [cause.in_queue, *(reply_reasons(found.harms) if is_about_harm else ())]
    if cause in (Cause.APPROACH, Cause.APPROACHED) and message.child_cues:
        causes += invitation_reasons(message.child_cues.get("invitations"))
    if cause in RECEIVED:  # the rest is about the reply's writer, and not this person
        return tuple(filter(None, causes))
    if not (message.unread_reason == "language" and message.language):  # that is shown by name
        causes.append(_UNREAD.get(message.unread_reason))
    if cause == Cause.TRIAGE and is_urgent(level) and not kept and _is_now_calmer(message):
        causes.append("Flagged by an earlier score")
    own = message_reasons(found.concerns, found.marks, found.reasons)
    if cause == Cause.APPROACH:  # it has just been said how
        own = tuple(reason for reason in own if reason != REASONS["private_contact"])
    return tuple(filter(None, [*own, *causes] if found.concerns else [*causes, *own]))


def message_reasons(concerns: Codes, marks: Codes, reasons: Codes) -> tuple[str, ...]:
    """What the message is about comes first."""
    return (*_say(concerns, CONCERN_WORDS), *_say(marks, MARK_WORDS), *_say(reasons, _WORDS))


def reply_reasons(harms: Codes, reasons: Codes = None) -> tuple[str, ...]:
    return (*_say(harms, HARM_WORDS), *_say(reasons, _WORDS))


def invitation_reasons(kinds: Codes) -> tuple[str, ...]:
    return tuple(_say(kinds, INVITATION_WORDS))


def flagged_spans(cause: Cause, message: WordsAndScore) -> tuple[Span, ...]:
    """The sentences for which it was flagged. An invitation is marked only if it is to a child."""
    for_child = (message.child_cues or {}).get("spans", ()) if cause.about == About.CHILD else ()
    return tuple(dict.fromkeys(stored_spans([*for_child, *(message.highlights or ())])))


def _say(codes: Codes, words: Mapping[str, str]) -> list[str]:
    """A code that only another release knew is left out."""
    return [words[code] for code in codes or () if code in words]


def _is_now_calmer(message: WordsAndScore) -> bool:
    by_model = message.triage_model and not message.triage_human
    return bool(by_model) and not is_urgent(level_of(message.triage_model))
