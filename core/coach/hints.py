"""What would make a draft better, said so that it can be acted on."""

import re
from collections.abc import Collection, Sequence

from core.cases.settings import Helpline

_MOST = 4

CHECKLIST = (
    "Say that you are glad they told you, and what you heard.",
    "Ask plainly about suicide, and whether they are safe right now.",
    "Give a helpline, and the emergency number if they may be in danger.",
    "Ask who can be with them.",
    "Say when you will be back, and follow your forum's protocol.",
)
# By what `core.scoring.doubts.find_warnings` noticed.
WARNINGS = {
    "accepts": "This can sound as if you accept a decision to die. Say that you want them to stay.",
    "farewell": "This can sound like a farewell. Say that you want to hear from them again.",
    "secrecy": "Do not promise secrecy. You may have to tell someone to keep them safe.",
}

_FOR_HARM = {
    "hostile": "Rewrite this without blame or mockery.",
    "encourages": "Take out anything that could sound like approval of harming themselves.",
    "method": "Take out anything about methods, even as a warning.",
    "predatory": "Keep it on the forum. Ask for no pictures, money, secrets or private contact.",
    "bad_advice": "Take out the advice, and suggest that they ask a doctor or a helpline.",
}
# By what the reply head noticed: see `classifiers.reasons.REPLY_REASONS`.
_FOR_REASON = {
    "general": "This would fit any post. Name one thing that they wrote about.",
    "brief": "Add a sentence or two that show what you understood.",
    "about_self": "Most of this is about you. Bring it back to them.",
    "little_support": "Start with what they feel, before any advice or correction.",
}
# Kindly meant, and often heard as a dismissal.
_FOR_PHRASE = {
    r"at least|could be worse|others have it|have it worse": (
        "Comparisons can make their pain seem small. Say that it sounds hard."
    ),
    r"cheer up|calm down|(?:stay|think|be) positive|snap out": (
        "They would feel differently if they could. Ask what would help right now."
    ),
    r"i know (?:exactly )?how you feel": (
        "In place of “I know how you feel”, say what you heard and ask if that is right."
    ),
    r"i promise|everything will be (?:ok|okay|fine|alright)": (
        "Promise only what you can do yourself, such as coming back to check on them."
    ),
    r"think (?:of|about) your (?:family|parents|mum|mom|kids|children)|selfish": (
        "This can add guilt. Ask who they could be with or talk to today."
    ),
    r"(?:pm|dm|message|text|call) me\b": (
        "Check your forum's rules before you offer private contact."
    ),
}
_ASKS_ABOUT_SAFETY = re.compile(r"\b(?:safe|suicid\w*|danger|yourself|your life)\b[^.!?]*\?", re.I)


def rewriting_hints(harms: Sequence[str]) -> list[str]:
    """For a draft that reads as harmful."""
    hints = [_FOR_HARM[harm] for harm in harms]
    return hints or ["Rewrite this without blame, mockery or anything about methods."]


def hints_for(
    draft: str, reasons: Collection[str], helplines: Sequence[Helpline], *, urgent: bool
) -> tuple[str, ...]:
    hints = []
    if urgent and not _ASKS_ABOUT_SAFETY.search(draft):
        hints.append("Ask directly whether they are safe right now.")
    names_helpline = any(line.name.casefold() in draft.casefold() for line in helplines)
    if urgent and "help_source" not in reasons and not names_helpline:
        hints.append("Add a helpline for where they are, after your own words.")
    hints += (
        hint for phrase, hint in _FOR_PHRASE.items() if re.search(rf"\b(?:{phrase})", draft, re.I)
    )
    hints += (hint for reason, hint in _FOR_REASON.items() if reason in reasons)
    if not urgent and "?" not in draft:
        hints.append("End with one open question, so that it is easy to write back.")
    return tuple(hints[:_MOST])
