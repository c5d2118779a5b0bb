"""Watch phrases: words that an operator wants flagged whatever the model says."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import Field, StringConstraints

from core.cases.levels import is_graver, level_of
from core.settings.stored import StoredSettings

WATCH_REASON = "watch_phrase"

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_APOSTROPHES = "'’‘ʼ`"
_QUOTED_LINE = re.compile(r"^[ \t]*>.*", re.MULTILINE)


class WatchPhrases(StoredSettings):
    """Whole words, in any case. They apply to messages that are scored from now on."""

    key = "watch_phrases"

    crisis: tuple[Phrase, ...] = Field(default=(), title="Phrases that make a message crisis")
    red: tuple[Phrase, ...] = Field(default=(), title="Phrases that make a message at least red")
    amber: tuple[Phrase, ...] = Field(
        default=(), title="Phrases that make a message at least amber"
    )

    def raise_label(
        self, label: str, title: str, body: str
    ) -> tuple[str, tuple[str, int, int]] | None:
        """The higher label that a phrase calls for, and where that phrase stands."""
        for level, phrases in (("crisis", self.crisis), ("red", self.red), ("amber", self.amber)):
            if not phrases or not is_graver(level_of(level), level_of(label)):
                continue
            own_body = _QUOTED_LINE.sub(lambda line: "." * len(line[0]), body)
            for part, text in (("title", title), ("body", own_body)):
                if found := _pattern(phrases).search(text):
                    return level, (part, *found.span())
        return None


@lru_cache(maxsize=8)
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    def spelling(word: str) -> str:
        return f"[{_APOSTROPHES}]?".join(map(re.escape, re.split(f"[{_APOSTROPHES}]", word)))

    def whole_words(phrase: str) -> str:
        # Emoji, and scripts that put no spaces between words, have no word boundary to look for.
        before = r"(?<![^\W_])" if _is_spaced(phrase[0]) else ""
        after = r"(?![^\W_])" if _is_spaced(phrase[-1]) else ""
        return before + r"\s+".join(map(spelling, phrase.split())) + after

    return re.compile("|".join(map(whole_words, phrases)), re.IGNORECASE)


def _is_spaced(character: str) -> bool:
    return character.isdigit() or character.lower() != character.upper()
