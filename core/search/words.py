"""What counts as a word, for the index and for searches alike."""

import re
import unicodedata
from functools import lru_cache

LONGEST_WORD = 60

# Emoji, and scripts without spaces: each character is a word, and a run of them a phrase.
_ALONE = "\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\U0001f300-\U0001faff"
_LETTERS = rf"[^\W_{_ALONE}]+"
WORD = re.compile(rf"{_LETTERS}(?:(?:['’]|[\u0300-\u036f]+){_LETTERS})*|[{_ALONE}]")


def words_in(text: str) -> list[str]:
    return list(filter(None, map(fold, WORD.findall(text))))


@lru_cache(maxsize=50_000)
def fold(word: str) -> str:
    """Without case, accents, apostrophes or a possessive ending."""
    if not word.isascii() and re.fullmatch(f"[{_ALONE}]", word):
        return word
    plain = unicodedata.normalize("NFKD", word).casefold().replace("’", "'").removesuffix("'s")
    return "".join(filter(str.isalnum, plain))[:LONGEST_WORD]
