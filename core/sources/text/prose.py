"""Tell sentences from labels, and find the sentences that a reader has left unread."""

import html
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_WORD = r"[^\W\d_]++(?:['’][^\W\d_]++)?"
_PHRASE = re.compile(rf"(?<![\w'’]){_WORD}(?:[\s\u200b]++{_WORD})++")
_ADDRESS = re.compile(r"(?:https?|upload)://[^\s\"'<>)\]]*")
_TAG = re.compile(r"</?[a-zA-Z][\w-]*+(?:\s++[\w-]++=[^<>]*+)?/?>")
_QUOTED = re.compile('="([^"]*)"')
_GRAVE = frozenset({"myself", "die", "kill", "kms", "goodbye", "i'm", "i've", "i'll"})
_FIRST_PERSON = frozenset({"i", "im", "me", "my"})
_SENTENCE_END = re.compile(r"[^\W\d_][.!?](?!\S)")
# Chinese, Japanese and Thai put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{8}")
_LONGEST_LABEL = 4  # words
_LONE_WORD = re.compile(rf"\s*+{_WORD}[^\w/]*+")
_GRAVE_ALONE = "suicid(?:al|e)|kms|goodbye|die|dying|overdosed?|help"
_OUTCRY = re.compile(rf"\s*+(?:{_GRAVE_ALONE}|{_WORD}\s*+(?:[!?…]|\.\.))[^\w/]*+", re.I)


def is_prose(text: str) -> bool:
    """Whether it may be something that a person wrote, and not a name, a code or a label."""
    if not text.isascii() and _UNSPACED.search(text):
        return True
    if not (phrases := _phrases(text)):
        return False
    words = [word for phrase in phrases for word in phrase]
    if _is_personal(words):
        return True
    if len(words) < 3 or _is_heading(words):
        return False
    return len(words) - len(phrases) >= _LONGEST_LABEL or bool(_SENTENCE_END.search(text))


def is_personal(text: str) -> bool:
    """A stricter test, for where other sentences are usual, as in the title above a table."""
    return _is_personal([word for phrase in _phrases(text) for word in phrase])


def is_lone_word(text: str) -> bool:
    return _LONE_WORD.fullmatch(text) is not None


def is_outcry(text: str) -> bool:
    """Whether it is one word that reads as a message, by its meaning or its punctuation."""
    return _OUTCRY.fullmatch(text) is not None


def holds_unread_prose(
    value: Any,
    read: Iterable[str],
    metadata: re.Pattern[str],
    is_message_word: Callable[[str], bool],
) -> bool:
    """Whether `value` holds sentences, at any depth, that stand in none of the texts `read`.

    Keys that match `metadata` are not looked into. A text of one word counts if
    `is_message_word` says so.
    """
    copies = None
    for text in _texts(value, metadata):
        if not (is_message_word(text) or is_prose(text)):
            continue
        if copies is None:
            copies = [_letters(each) for each in read]
        # A tag may hold sentences of its own, as in a picture's description.
        parts = [_TAG.sub(" ", html.unescape(text)), *filter(is_prose, _QUOTED.findall(text))]
        if not all(any(part in copy for copy in copies) for part in map(_letters, parts)):
            return True
    return False


def unread_cause(name: str) -> str:
    if is_prose(name) or len(name) > 80:  # then it may itself be a member's words
        return "a key or column with a long name holds sentences that were not read"
    return (
        f"{name} holds sentences that were not read. If they are the message, map it to the "
        f"body. If they are no member's words, say so with --ignore {shlex.quote(name)}"
    )


def _phrases(text: str) -> list[list[str]]:
    if " " not in text and text.isprintable():  # most ids, times and links
        return []
    spaced = text.replace("\u200b", " ").replace("’", "'")
    return [phrase.split() for phrase in _PHRASE.findall(spaced)]


def _is_personal(words: list[str]) -> bool:
    found = {word.lower() for word in words}
    if not found.isdisjoint(_GRAVE):
        return True
    named = not found.isdisjoint(_FIRST_PERSON)
    return named and len(words) >= 3 and ("i" in found or not _is_heading(words))


def _is_heading(words: list[str]) -> bool:
    return len(words) < 8 and 2 * sum(map(str.istitle, words)) > len(words)


def _letters(text: str) -> str:
    """What two copies of a text share, whatever their markup."""
    return re.sub(r"[\W_]+", "", _ADDRESS.sub("", html.unescape(text)).casefold())


def _texts(value: Any, metadata: re.Pattern[str]) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            for key, inner in value.items():
                if not metadata.search(key):
                    waiting += [inner] if key.isalnum() and key.isascii() else [key, inner]
