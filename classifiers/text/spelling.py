"""Rewriting a sentence so that the encoder's vocabulary can hold it."""

import html
import re
import unicodedata
from functools import cache
from importlib.resources import files

from symspellpy import SymSpell

from classifiers.tone.vader import analyzer, limit_symbols

LINK = re.compile(r"(?:https?://|www\.|upload://)[^\s)\]>]+", re.IGNORECASE)

_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "`": "'", "´": "'", "“": '"', "”": '"'})
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff\U0001f3fb-\U0001f3ff]")
_BLANK = re.compile("[\u115f\u1160\u2800\u3164\uffa0]")  # letters, to Unicode
_COMBINING = re.compile("[\u0300-\u036f\u0489]")
_UNSPOKEN = re.compile(r"\*|(?<!\d)'")  # 6'2 is no 62
_STRETCHED = re.compile(r"(\D)\1{3,}")
# Small capitals, and letters in squares and circles, which NFKC leaves as they are.
_FANCY_NAME = re.compile(r"(?:SMALL CAPITAL|LATIN CAPITAL LETTER|SYMBOL LETTER) ([A-Z])$")
_FANCY = {
    code: name[1].lower()
    for block in ((0x250, 0x2B0), (0x1D00, 0x1D23), (0xA730, 0xA7B0), (0x1F150, 0x1F200))
    for code in range(*block)
    if (name := _FANCY_NAME.search(unicodedata.name(chr(code), "")))
}
_GREEK_OR_CYRILLIC = re.compile("[\u0370-\u052f]")
_AS_LATIN = str.maketrans(
    "аеорсухіјѕԁһԛԝкмтАВЕКМНОРСТХУІЈЅοαινκτρυΑΒΕΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsdhqwkmtABEKMHOPCTXYIJSoaivktpuABEHIKMNOPTYX",
)

_JOINED_WORDS = re.compile(r"(?<![\w.])[a-z']+(?:[._][a-z']+){2,}", re.IGNORECASE)
_LETTER_BY_LETTER = re.compile(r"(?<!\S)(?:[a-z'] {1,3}){5,}[a-z](?![\w'])", re.IGNORECASE)
_LONG_WORD = re.compile(r"(?<![\w'])[a-z]{9,}(?![\w'])", re.IGNORECASE)
_WITH_DIGITS = re.compile(r"\b(?=\w*[013457])[a-z013457]+\b", re.IGNORECASE)
_DIGIT_IN_WORD = re.compile(r"[a-z][013457]", re.IGNORECASE)
_AS_LETTERS = str.maketrans("013457", "oieast")
_COMMON = 1_500_000  # uses of a word in the dictionary's books
_LONGER_THAN_A_WORD = 18
_SHORT_WORDS = frozenset(
    "i a am an as at be by do go he if im in is it me my no of on or so to up ur us we".split()  # noqa: SIM905
)
_INFORMAL = ("im", "ive", "dont", "cant", "wont", "gonna", "wanna", "ur", "kms", "kys", "unalive")

# Words that people disguise to get past filters.
_DISGUISED = (
    *("suicide", "suicidal", "kill", "killing", "killed", "myself", "yourself", "die", "dying"),
    *("dead", "death", "overdose", "overdosed", "pills", "rope", "noose", "hang", "cut", "cutting"),
    *("harm", "harming", "rape", "raped", "abuse", "abused", "abusing", "unalive", "kms", "kys"),
)
_TELLING = frozenset((*_DISGUISED, *_INFORMAL, "my", "you", "goodbye", "tonight"))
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


def as_read(sentence: str) -> str:
    """A sentence as the encoders are given it."""
    return respell(tidy(sentence))


def tidy(sentence: str) -> str:
    """Undo typography: entities, fancy letters, links and stretched words; name each emoji."""
    text = LINK.sub("link", html.unescape(sentence))
    if not text.isascii():
        text = _name_emoji(_plain_letters(text))
    return _STRETCHED.sub(r"\1\1\1", text)


def plainly(sentence: str) -> str:
    """For patterns: tidied, in lower case, and without apostrophes or asterisks."""
    return " ".join(_UNSPOKEN.sub("", tidy(sentence).lower()).split())


def respell(sentence: str) -> str:
    """Spell out slang and disguised words. These are the only rules that come before the model."""
    text = _MASKED_WORD.sub(_unmask, _SPACED_WORD.sub(_close_up, _digits_to_letters(sentence)))
    text = _LETTER_BY_LETTER.sub(lambda spaced: re.sub(" ( *)", r"\1", spaced[0]), text)
    text = _JOINED_WORDS.sub(lambda joined: re.sub("[._]", " ", joined[0]), text)
    text = _LONG_WORD.sub(_take_apart, text)
    for pattern, plain in _SLANG:
        text = pattern.sub(plain, text)
    return text


def is_english_word(word: str) -> bool:
    return word in _dictionary().words or word in analyzer().lexicon


def _plain_letters(text: str) -> str:
    text = _BLANK.sub(" ", _INVISIBLE.sub("", text)).translate(_PUNCTUATION)
    text = unicodedata.normalize("NFKC", text).translate(_FANCY)
    # More marks than any language in Latin letters has left after that: struck out, or decorated.
    if 4 * len(_COMBINING.findall(text)) > len(text):
        text = _COMBINING.sub("", unicodedata.normalize("NFD", text))
    # Real Greek or Russian has letters that look like no Latin one.
    latin = text.translate(_AS_LATIN)
    return latin if re.search("[A-Za-z]", text) and not _GREEK_OR_CYRILLIC.search(latin) else text


def _name_emoji(text: str) -> str:
    """Each once, so that one between every two words does not drown them."""
    names = analyzer().emojis
    for emoji in dict.fromkeys(filter(names.__contains__, text := limit_symbols(text))):
        text = text.replace(emoji, f" ({names[emoji]}) ", 1).replace(emoji, " ")
    return text


def _digits_to_letters(text: str) -> str:
    """Only where several words are written so, for "5am" is no "sam"."""
    if len(_DIGIT_IN_WORD.findall(text)) < 2:
        return text

    def word(typed: re.Match[str]) -> str:
        plain = typed[0].lower().translate(_AS_LETTERS)
        return plain if _is_common(plain) and (plain == "i" or not typed[0].isdigit()) else typed[0]

    found = [typed for typed in _WITH_DIGITS.finditer(text) if _DIGIT_IN_WORD.search(typed[0])]
    return _WITH_DIGITS.sub(word, text) if sum(word(w) != w[0] for w in found) >= 2 else text


def _take_apart(long_word: re.Match[str]) -> str:
    """Words that were run together, as in a hashtag. "Overthinking" is left whole."""
    typed = long_word[0]
    if typed.lower() in _dictionary().words:
        return typed
    words = _dictionary().word_segmentation(typed.lower(), 0, 14).segmented_string.split()
    common = sum(len(word) for word in words if _is_common(word))
    if len(typed) >= _LONGER_THAN_A_WORD:
        is_phrase = common >= 0.8 * len(typed)
    else:
        is_phrase = common == len(typed) and (words[0] == "i" or not _TELLING.isdisjoint(words))
    return " ".join(words) if is_phrase else typed


def _is_common(word: str) -> bool:
    if len(word) < 3:
        return word in _SHORT_WORDS
    return bool(_dictionary().words.get(word, 0) >= _COMMON or word in _DISGUISED)


@cache
def _dictionary() -> SymSpell:
    dictionary = SymSpell(max_dictionary_edit_distance=0, prefix_length=1)
    cells = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8").split()
    words, counts = cells[::2], map(int, cells[1::2])
    # `load_dictionary` takes three times as long, to index misspellings that we never look up.
    dictionary.create_dictionary_entry(max(words, key=len), 1)  # it notes the greatest length
    dictionary.words.update(zip(words, counts, strict=True))
    for word in _INFORMAL:
        dictionary.create_dictionary_entry(word, 100 * _COMMON)
    return dictionary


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
