"""Rewriting a sentence so that the encoder's vocabulary can hold it."""

import html
import re
import unicodedata
from functools import cache

from classifiers.tone.vader import analyzer, limit_symbols

LINK = re.compile(r"(?:https?://|www\.|upload://)[^\s)\]>]+", re.IGNORECASE)

_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "`": "'", "´": "'", "“": '"', "”": '"'})
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]")
_STRETCHED = re.compile(r"(\D)\1{3,}")

# Words that people disguise to get past filters.
_DISGUISED = (
    *("suicide", "suicidal", "kill", "killing", "killed", "myself", "yourself", "die", "dying"),
    *("dead", "death", "overdose", "overdosed", "pills", "rope", "noose", "hang", "cut", "cutting"),
    *("harm", "harming", "rape", "raped", "abuse", "abused", "abusing", "unalive", "kms", "kys"),
)
_LOOKALIKES = {"a": "4@", "e": "3", "i": "1!|", "l": "1|", "o": "0", "s": "5$", "t": "7"}
_MASKED_WORD = re.compile(r"(?<![\w*])[\w$][\w@$]*(?:[*#!|/]+[\w@$]+)*")
_SPACED_WORD = re.compile(r"\b[a-z](?:([ ._-])[a-z])(?:\1[a-z])+\b", re.IGNORECASE)
_SLANG = tuple(
    (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE), plain)
    for pattern, plain in (
        (r"(?<!\d )(?<!few )(?<!many )kms", "kill myself"),
        (r"kys", "kill yourself"),
        (r"(?:sewer|sewer[ -]|sui|sooi|sewi)(?:slide|cide|side)|su[ie]?[cs]ide", "suicide"),
        (r"sewer[ -]?(?:slidal|cidal)", "suicidal"),
        (r"un-?aliv(?:e|ed|ing)(?= (?:my|your|him|her|them) ?sel)", "kill"),
        (r"un-?aliv(?:e|ed|ing)|ctb|self[ -]delet(?:e|ion|ing)", "commit suicide"),
    )
)


def tidy(sentence: str) -> str:
    """Undo typography: entities, fancy letters, links and stretched words; name each emoji."""
    text = LINK.sub("link", html.unescape(sentence))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_PUNCTUATION))
        names = analyzer().emojis
        text = "".join(
            f" ({names[letter]}) " if letter in names else letter for letter in limit_symbols(text)
        )
    return _STRETCHED.sub(r"\1\1\1", text)


def respell(sentence: str) -> str:
    """Spell out slang and disguised words. These are the only rules that come before the model."""
    text = _MASKED_WORD.sub(_unmask, _SPACED_WORD.sub(_close_up, sentence))
    for pattern, plain in _SLANG:
        text = pattern.sub(plain, text)
    return text


def _close_up(spaced: re.Match[str]) -> str:
    word = spaced[0][::2].lower()
    return word if word in _DISGUISED else spaced[0]


def _unmask(match: re.Match[str]) -> str:
    typed = match[0]
    if typed.isalpha() or typed.isdigit():
        return typed
    found = _disguises().fullmatch(typed)
    return found.lastgroup or typed if found else typed


@cache
def _disguises() -> re.Pattern[str]:
    def spellings(word: str) -> str:
        return "".join(f"[{letter}{_LOOKALIKES.get(letter, '')}*#/_]" for letter in word)

    return re.compile("|".join(f"(?P<{word}>{spellings(word)})" for word in _DISGUISED), re.I)
