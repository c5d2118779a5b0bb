"""Finding messages that the English models cannot read."""

import re
import threading
import unicodedata
from collections.abc import Container, Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from classifiers.text.spelling import LINK
from classifiers.tone.vader import analyzer

_IMAGE = re.compile(
    r"!\[[^\]]*\]\([^)]*\)|<img\b[^>]*>|\[/?(?:img|url)[^\]]*\]|\S+\.(?:png|jpe?g|gif|webp|heic)\b"
    r"|\[(?:image|photo|picture|video|gif|attachment)\b[^\]]*\]",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<![\w/@#:&])[^\W\d_]+(?:['’][^\W\d_]+)?(?![\d_/])")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\u0000-\u036f\u1d00-\u214f]")
# Everyday English that other languages in Latin letters hardly use.
_ENGLISH = frozenset(
    """the and you your that this with have has had for not but what was were are it its it's i'm
    im my they their there she his him would could should just from about been like really don't
    dont can can't cant how why when who out get got know think feel want thanks thank too yes
    yeah yep yup nope ok okay k kk ty thx tysm tyvm np pls plz idk ikr imo imho tbh ngl btw lol
    lmao lmfao omg wtf smh fr rn irl brb gtg ttyl ily ilysm gl gg hbu wbu nvm ofc bc cuz ur u
    yall gonna wanna gotta bruh bro oof ugh hmm aww awww haha hahaha yay xx xxx xo xoxo gn gm mood
    same hugs kms kys""".split()  # noqa: SIM905
)
_AS_GOOD_AS_ENGLISH = ("en", "pcm", "zxx")  # the last two: Nigerian Pidgin, and no language
_ALONE, _AMONG_ENGLISH = 1.4, 100
_loading = threading.Lock()


def has_no_words(sentences: Sequence[str]) -> bool:
    """Whether an image or a link is all there is."""
    linked = False
    for sentence in sentences:
        rest = _without_links(sentence)
        if _WORD.search(rest):
            return False
        linked = linked or rest != sentence
    return linked


def foreign_share(sentences: Sequence[str], vocabulary: Container[str]) -> float:
    """The share of the letters that stand in sentences of another language."""
    english = foreign = 0
    doubtful: list[list[str]] = []
    for sentence in sentences:
        text = unicodedata.normalize("NFKC", _without_links(sentence)).lower()
        words = _WORD.findall(text)
        letters = _letters(words)
        if not text.isascii() and _in_another_script(text, letters):
            foreign += letters
        elif 5 * sum(word in _ENGLISH for word in words) >= len(words):
            english += letters
        else:
            doubtful.append(words)
    together = [word for words in doubtful for word in words]
    total = english + foreign + _letters(together)
    # With no sign of English anywhere, a weak sign of another language is enough.
    if not english and (foreign or _seems_foreign(together[:200], vocabulary, _ALONE)):
        return 1.0
    for words in doubtful:
        if len(words) > 2 and _seems_foreign(words, vocabulary, _AMONG_ENGLISH):
            foreign += _letters(words)
    return foreign / total if total else 0.0


def _letters(words: Sequence[str]) -> int:
    return sum(map(len, words))


def _without_links(sentence: str) -> str:
    if "." not in sentence and "[" not in sentence and "/" not in sentence:
        return sentence
    return LINK.sub(" ", _IMAGE.sub(" ", sentence))


def _in_another_script(text: str, letters: int) -> bool:
    found = _OTHER_SCRIPT.findall(text)
    # Faces such as ಠ_ಠ and ¯\_(ツ)_/¯ borrow a letter or two.
    is_face = len(set(found)) < 4 and any(mark in text for mark in "_(¯°")
    return bool(found) and not is_face and 3 * len(found) >= letters


def _seems_foreign(words: Sequence[str], vocabulary: Container[str], odds: float) -> bool:
    """Whether many words are unknown, and some language is `odds` times as likely as English."""
    lexicon = analyzer().lexicon
    strange = sum(
        not (word in _ENGLISH or word in lexicon or re.split("['’]", word)[0] in vocabulary)
        for word in words
    )
    if not strange or 4 * strange < len(words):
        return False
    with _loading:
        identifier = _identifier()
    ranking = identifier.rank(" ".join(words))
    english = max(chance for language, chance in ranking if language in _AS_GOOD_AS_ENGLISH)
    # A lone strange word is more often a name, a typo or a noise.
    lone = len(words) == 1 and words[0].isascii()
    return bool(ranking[0][1] > english * (_AMONG_ENGLISH if lone else odds))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
