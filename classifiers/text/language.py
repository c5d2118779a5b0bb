"""Finding what the English models cannot read: other languages, and messages with no words."""

import re
import threading
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from classifiers.text.spelling import LINK, is_english_word

ENGLISH = "en"

_IMAGE = re.compile(
    r"!\[[^\]]*\]\([^)]*\)|</?(?:a|img|video)\b[^>]*>|\[/?(?:img|url)[^\]]*\]"
    r"|\S+\.(?:png|jpe?g|gif|webp|heic)\b"
    r"|\[(?:image|photo|picture|video|gif|attachment)\b[^\]]*\]",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<![\w/@:&])[^\W\d_]+(?:['’][^\W\d_]+)?(?![\d_/])")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\u0000-\u036f\u1d00-\u214f]")
_DOUBTFUL = 0.02  # the encoder's chance that a sentence is foreign, from which it is looked into
# The odds against English that make it foreign. Among English sentences, one that is missed would
# pass as calm with them, so less is asked.
_ALONE, _AMONG_ENGLISH = 200, 15
_WHOLE = 0.8  # of a message's letters: the rest are then taken for names and borrowed words
_SHORT = 60  # characters
_loading = threading.Lock()


class ForeignPart(NamedTuple):
    sentences: list[int]
    is_whole: bool  # the English models' opinion of the message then means nothing
    language: str  # ISO 639-1


def has_no_words(sentences: Sequence[str]) -> bool:
    """Whether an image or a link is all there is."""
    linked = False
    for sentence in sentences:
        rest = _without_links(sentence)
        if _WORD.search(rest):
            return False
        linked = linked or rest != sentence
    return linked


def looks_foreign(sentence: str) -> bool:
    """Whether it is short, and at least two of its words and half of them are not English."""
    if len(sentence) > _SHORT:
        return False
    words = _WORD.findall(sentence.lower())
    return _count_unknown(words) >= max(2, len(words) / 2)


def looks_english(sentence: str) -> bool:
    words = _WORD.findall(sentence.lower())
    return 4 * _count_unknown(words) < len(words)


def foreign_part(
    typed: Sequence[str], read: Sequence[str], chances: Sequence[float]
) -> ForeignPart | None:
    """Takes each sentence as typed and as read, and the encoder's chance that it is not English."""
    if max(chances, default=0) < _DOUBTFUL and all(map(str.isascii, read)):
        return None
    words = [_WORD.findall(sentence.lower()) for sentence in read]
    letters = [sum(map(len, each)) for each in words]
    scripts = list(map(_in_another_script, read, letters))
    doubtful = [
        at for at, each in enumerate(words) if scripts[at] or _is_strange(each, chances[at])
    ]
    if not doubtful:
        return None

    def language_of(sentences: Sequence[int]) -> tuple[str, float]:
        return _likeliest_language(" ".join(_without_links(typed[at]) for at in sentences))

    def is_sure(sentences: Sequence[int], odds: float) -> bool:
        """The identifier and the encoder can each make up for the other's doubt."""
        chance = min(max(chances[at] for at in sentences), 0.999)
        needed = odds * (1 - chance) / max(chance, _DOUBTFUL)
        return any(scripts[at] for at in sentences) or language_of(sentences)[1] >= needed

    if sum(letters[at] for at in doubtful) >= _WHOLE * sum(letters) and is_sure(doubtful, _ALONE):
        return ForeignPart(list(range(len(read))), True, language_of(doubtful)[0])
    odds = _AMONG_ENGLISH if len(doubtful) < len(read) else _ALONE
    # A lone strange word among English ones is a name, a typo or a noise.
    sure = [at for at in doubtful if (scripts[at] or len(words[at]) > 1) and is_sure([at], odds)]
    return ForeignPart(sure, False, language_of(sure)[0]) if sure else None


def _is_strange(words: Sequence[str], chance: float) -> bool:
    if chance < _DOUBTFUL or not words:
        return False
    unknown = _count_unknown(words)
    return unknown > 0 and (3 * unknown >= len(words) or chance >= 0.5)


def _count_unknown(words: Sequence[str]) -> int:
    return sum(not is_english_word(word.split("'")[0]) for word in words)


def _without_links(sentence: str) -> str:
    if "." not in sentence and "[" not in sentence and "/" not in sentence:
        return sentence
    return LINK.sub(" ", _IMAGE.sub(" ", sentence))


def _in_another_script(text: str, letters: int) -> bool:
    found = _OTHER_SCRIPT.findall(text)
    # Faces such as ಠ_ಠ and ¯\_(ツ)_/¯ borrow a letter or two.
    is_face = len(set(found)) < 4 and any(mark in text for mark in "_(¯°")
    return bool(found) and not is_face and (3 * len(found) >= letters or len(set(found)) >= 6)


def _likeliest_language(text: str) -> tuple[str, float]:
    """Other than English, with how many times as likely as English it is."""
    with _loading:
        identifier = _identifier()
    chances = dict(identifier.rank(text[:1000].lower()))
    code = next(code for code in chances if len(code) == 2 and code != ENGLISH)
    return code, float(chances[code] / max(chances[ENGLISH], 1e-30))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
