"""Hides, in a member's words, what would identify or reach a person."""

import re
from collections.abc import Iterable

MASK = "•"

# Every repetition is bounded or ends the match, so the time stays in proportion to the text.
_CONTACTS = re.compile(
    r"""
      \b(?:https?://|www\.)[^\s<>)\]]+
    | [\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+
    | \b[\w-]{1,63}\.(?:com|org|net|gg|me|io|be|ly|tv|co)/[^\s<>)\]]+
    | (?<![\w/])/?u(?:ser)?/[\w-]+
    | (?<!\w)@\w+(?:[.-]\w+)*
    | \b\w{2,32}\#\d{4}\b
    | (?<!\w)\+?\(?\d(?:[ ().-]{0,2}\d){6,}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"\w+")


def mask(text: str, names: Iterable[str | None] = ()) -> str:
    """Cover links, addresses, handles, phone numbers and `names`.

    The result is as long as the text, so positions of highlights still hold.
    """
    masked = _CONTACTS.sub(_cover, text)
    words = set(_WORD.findall(text.lower()))
    # A long thread has thousands of names, of which one message mentions few.
    mentioned = {name for name in names if name and words.issuperset(_WORD.findall(name.lower()))}
    if not mentioned:
        return masked
    longest_first = "|".join(map(re.escape, sorted(mentioned, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", _cover, masked, flags=re.IGNORECASE)


def _cover(match: re.Match[str]) -> str:
    return MASK * len(match[0])
