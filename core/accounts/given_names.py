"""Finding people's names in a text, by a list of first names and by the words before them."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from string import ascii_lowercase

LIST = Path(__file__).with_suffix(".txt")
ALSO_A_WORD = "?"


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TITLES = _set_of("mr mrs ms miss mx dr doctor prof professor nurse aunt auntie aunty uncle")
_PEOPLE = _set_of("""
    mum mom mother dad father stepdad stepmum stepmom sister brother sis bro twin son daughter baby
    cousin niece nephew nan nana gran grandma grandad grandpa grandson granddaughter wife husband
    partner boyfriend girlfriend bf gf fiance fiancee ex friend mate bestie roommate flatmate
    housemate neighbour neighbor boss manager colleague coworker teacher coach sponsor worker
    therapist counsellor counselor psychiatrist psychologist
""")
_BEFORE_A_NAME = _TITLES | _PEOPLE | _set_of("named hi hey hello thanks")

# These turn up where a name would, or are names in some language, and identify nobody.
NEVER_NAMES = _BEFORE_A_NAME | _set_of("""
    i im ive id me my we you he she it they the a an but so all everyone everybody guys folks
    friends there again op reddit god jesus allah satan santa christian christmas
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
    is was has and btw lil lol tbh idk imo irl aka bby bae boi gna ima ole sayin hella yada nada
    mam mama papa momma nanna uni edu sem christ muslim america texas florida french german
    lyrica prozac gerd vit juul lotta covid
""")

_LETTERS = r"[^\W\d_]+"
_WORD = re.compile(_LETTERS)
# A capital that no sentence's start explains. It comes first, which makes the search quick.
_CAPITALISED = re.compile(
    r"[A-ZÀ-ÞĀ-Ž](?:(?<=[\w,] .)|(?<=\b[MmDd][rsx]\. .)|(?<=\b[Mm]rs\. .))"
    rf"{_LETTERS}(?:-{_LETTERS})?"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_ONLY_LETTERS = bytes(byte if chr(byte) in ascii_lowercase else ord(" ") for byte in range(256))
_LONGEST_CUE = 20

Span = tuple[int, int]


def folded(text: str) -> str:
    """In lower case, and without accents."""
    lowered = text.lower()
    return lowered if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", lowered))


def may_be_a_name(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and word.lower() not in NEVER_NAMES


def find_names(text: str) -> list[Span]:
    spans = _listed_names(text)
    ends = {end for _, end in spans}
    for word in _CAPITALISED.finditer(text):
        start, lowered = word.start(), word[0].lower()
        if word[0].isupper() or lowered in NEVER_NAMES:
            continue
        before = text[max(0, start - _LONGEST_CUE) : start].split()[-1].strip('.("“')
        is_introduced = before.lower() in _BEFORE_A_NAME
        is_surname = start - 1 in ends
        # Where Every Word Has A Capital, one more tells nothing.
        stands_out = before.islower() and lowered + ALSO_A_WORD in _listed()
        if is_introduced or is_surname or stands_out:
            spans.append(word.span())
            ends.add(word.end())
    return spans


def _listed_names(text: str) -> list[Span]:
    # Most texts have none, which this tells several times as fast as a pattern would.
    words = folded(text).encode(errors="replace").translate(_ONLY_LETTERS).decode().split()
    if not (present := _listed().intersection(words)):
        return []
    return [word.span() for word in _WORD.finditer(text) if folded(word[0]) in present]


@cache
def _listed() -> frozenset[str]:
    lines = LIST.read_text("utf-8").splitlines()
    return frozenset(line for line in lines if not line.startswith("#"))
