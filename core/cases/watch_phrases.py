"""Watch phrases: words that an operator wants flagged whatever the model says."""

import re
import unicodedata
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints
from sqlalchemy.orm import Session

from classifiers.records import Text
from classifiers.text.sentences import Span
from core.levels import is_graver, level_of
from core.stored_settings import StoredSettings
from db.settings import read_setting

_APOSTROPHES = "'’‘ʼ`"
_QUOTATION_MARKS = f'{_APOSTROPHES}"“”„«»‹›「」'
_BULLET = re.compile(r"^(?:[-–•*]|\d+[.)])\s+")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufe0f\ufeff]")
_LIST_MARK = re.compile(r"""[,;|\t，、；]|\s/\s|\sOR\s|["”»]\s+["“«]""")
_BETWEEN_WORDS = r"""[\s,;*_"“”\-‐‑–—]+"""


def _bare(phrase: str) -> str:
    """Without what people put around a phrase when they list it."""
    phrase = _BULLET.sub("", _INVISIBLE.sub("", phrase))
    return phrase.strip(f"{_QUOTATION_MARKS} .!?:,;()[]")


def _has_words(phrase: str) -> bool:
    return any(each.isalnum() or unicodedata.category(each) == "So" for each in phrase)


def _checked(typed: str) -> str:
    phrase = _bare(typed)
    if not _has_words(phrase):
        raise ValueError("A phrase needs a word or an emoji")
    if _LIST_MARK.search(phrase):
        raise ValueError(
            "Put each phrase on a line of its own. If this is one phrase, leave out its commas: "
            "it is found with or without them"
        )
    if phrase.startswith("*"):
        raise ValueError("A * can only stand at the end of a word, for any ending")
    return phrase


Phrase = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_checked),
]


class WatchPhrases(StoredSettings):
    """Whole words, in any case. They apply to messages that are scored from now on."""

    key = "watch_phrases"

    crisis: tuple[Phrase, ...] = Field(default=(), title="Phrases that make a message crisis")
    red: tuple[Phrase, ...] = Field(default=(), title="Phrases that make a message at least red")
    amber: tuple[Phrase, ...] = Field(
        default=(), title="Phrases that make a message at least amber"
    )

    @classmethod
    def load(cls, session: Session) -> "WatchPhrases":
        """Unchecked: a line that an earlier release took must not stop the scorer."""
        stored = read_setting(session, cls.key) or {}
        return cls.model_construct(None, **{level: tuple(stored[level]) for level in stored})

    def raise_label(self, label: str, text: Text) -> tuple[str, Span] | None:
        """The graver label that a phrase in the writer's own words calls for, and where it is."""
        for level, phrases in (("crisis", self.crisis), ("red", self.red), ("amber", self.amber)):
            if is_graver(level_of(level), level_of(label)) and (pattern := _pattern(phrases)):
                for part, words in (("title", text.title), ("body", text.body)):
                    if found := pattern.search(_without_quotations(text, part, words)):
                        return level, (part, *found.span())
        return None


def _without_quotations(text: Text, part: str, words: str) -> str:
    """At the same length, so that a phrase's place holds."""
    for field, start, end in text.quotations:
        if field == part:
            words = words[:start] + "\0" * (end - start) + words[end:]
    return words


@lru_cache(maxsize=8)
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str] | None:
    def spelling(word: str) -> str:
        stem = re.sub(r"(?<=n)t$", "'t", word.rstrip("*"), flags=re.IGNORECASE)
        pieces = map(re.escape, re.split(f"[{_APOSTROPHES}]", stem))
        return f"[{_APOSTROPHES}]?".join(pieces) + (r"\w*" if word.endswith("*") else "")

    def whole_words(phrase: str) -> str:
        # Emoji, and scripts that put no spaces between words, have no word boundary to look for.
        before = r"(?<![^\W_])" if _is_spaced(phrase[0]) else ""
        after = r"(?![^\W_])" if _is_spaced(phrase[-1]) else ""
        words = filter(None, re.split(r"""[\s,;"“”\-]+""", phrase))
        return before + _BETWEEN_WORDS.join(map(spelling, words)) + after

    spellings = dict.fromkeys(
        whole_words(unicodedata.normalize(form, phrase))
        for phrase in filter(_has_words, map(_bare, phrases))
        for form in ("NFC", "NFD")
    )
    return re.compile("|".join(spellings), re.IGNORECASE) if spellings else None


def _is_spaced(character: str) -> bool:
    return character.isdigit() or character.lower() != character.upper()
