"""What a case is about. Its row says so, the queue filters by it, and its protocol follows it."""

from collections.abc import Collection, Iterable

from classifiers.reasons import CONCERN_WORDS, PERSONAL_DETAILS
from core.cases.reasons import CHILD_SAFETY, Cause
from core.levels import is_graver
from db.cases.facts import MessageFacts
from db.tables.cases import FlagRow, Level

# The stored codes, with their words.
CONCERNS = CONCERN_WORDS | {
    "child_safety": "Child safety",
    "harmful_reply": "Harmful reply",
    "harmed": "Received a harmful reply",
    "reported": "Reported by a member",
    "hostile": "Hostile reply",
    "editing": "Needs editing",
    "distress": "Distress",
    "unread": "Needs reading",
    "unspecified": "Concern not specified",
}
# Where a case has no graver business than these, it waits in Content to check.
_CONTENT = {"hostile", "editing"}
_OF_CAUSE: dict[str, str] = {
    Cause.HARMFUL: "harmful_reply",
    Cause.HARMED: "harmed",
    Cause.UNREAD: "unread",
    Cause.REPORTED: "reported",
    **dict.fromkeys(CHILD_SAFETY, "child_safety"),
}


def is_only_hostile(message: MessageFacts) -> bool:
    """An invitation to private contact may be predatory, whatever harm the model names."""
    is_private = "private_contact" in (message.reasons or ())
    return message.reply == "harmful" and message.harms == ["hostile"] and not is_private


def needs_editing(message: MessageFacts) -> bool:
    is_personal = any(reason in PERSONAL_DETAILS for reason in message.reasons or ())
    return is_personal or "detail" in (message.marks or ())


def concerns_in(message: MessageFacts) -> list[str]:
    """What was found in a message's present words, the likeliest first."""
    content = {"hostile": is_only_hostile(message), "editing": needs_editing(message)}
    return [*(message.concerns or ()), *(code for code, is_found in content.items() if is_found)]


def has_content_to_check(concerns: Iterable[str]) -> bool:
    return not _CONTENT.isdisjoint(concerns)


def concerns_of_case(waiting: Collection[FlagRow]) -> list[str]:
    """Those of its gravest flags come first, led by child safety. There is always at least one."""
    by_gravity = sorted(
        waiting, key=lambda flag: (flag.level, flag.cause not in CHILD_SAFETY, flag.since)
    )
    found = dict.fromkeys(code for flag in by_gravity for code in _concerns_of_flag(flag))
    return [code for code in found if code != "unspecified"] or ["unspecified"]


def _concerns_of_flag(flag: FlagRow) -> list[str]:
    if flag.cause in _OF_CAUSE:
        return [_OF_CAUSE[flag.cause], *flag.concerns]
    if flag.cause == Cause.TRIAGE and not is_graver(flag.level, Level.AMBER):
        return ["distress", *flag.concerns]
    return flag.concerns or ["unspecified"]
