"""Hides, in a member's words, what would identify or reach a person."""

import re
import secrets
from collections.abc import Iterable
from hashlib import blake2b

from core.accounts.given_names import Span, find_names
from db.tables.forum import FoundName, HiddenName, Name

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
_MAY_HOLD_CONTACTS = re.compile(r"[\d@/]|[wW]{3}\.")  # many times quicker than looking for them

_STREETS = "street|st|road|rd|avenue|ave|lane|blvd|crescent|terrace"
_ALL_STREETS = (
    f"{_STREETS}|ln|drive|dr|boulevard|close|court|ct|place|pl|way|square|gardens|grove|highway|hwy"
    "|parkway|circle|row|hill"
)
# A number, a name and a kind of street; then British and Canadian postcodes, and post boxes.
# In lower case, the name must be one word, and the kind one that seldom follows a count.
_PLACES = re.compile(
    rf"""
      \b\d{{1,5}}[a-zA-Z]?,?(?:[ ](?:[A-Z][\w'’.-]{{0,30}}|\d{{1,3}}(?:st|nd|rd|th))){{1,3}}[ ]
      (?i:{_ALL_STREETS})\b
    | \b\d{{1,5}}[a-z]?[ ][a-z]{{3,30}}[ ](?:{_STREETS})\b
    | \b[A-Z]{{1,2}}\d[A-Z\d]?[ ]?\d[ABD-HJLNP-UW-Z]{{2}}\b
    | \b[A-Z]\d[A-Z][ ]?\d[A-Z]\d\b
    | \b(?i:p\.?o\.?[ ]box)[ ]\d{{1,6}}\b
    """,
    re.VERBOSE,
)
_INTRODUCED = re.compile(
    r"(\b(?i:my (?:real |first |full )?name(?: is|['’]s)) )((?:[A-Z]\w+ ?){1,3})"
)
_WORD = re.compile(r"\w+")
_LETTERS = re.compile(r"[^\W\d_]+")
_FEW_NAMES = 100
_AS_SPACES = str.maketrans("-_.+", "    ")  # as a name is spelt in links and handles

# Every line that the three patterns above can change matches this, which Arrow's engine (RE2) tries
# a hundred times as fast. It has the part of each that ordinary words seldom hold. A dot stands for
# "i", which only Python takes to be the same letter as the Turkish ones.
MAY_HOLD_DETAILS = "|".join(
    (
        r"://|(?i:www)\.|@|\.[^ /]{2,3}/|\b(?i:u(?:ser)?)/|#\d{4}|\d(?:[ ().-]{0,2}\d){6}",
        rf"\d[a-zA-Z]?,?(?: [A-Z\d][^ ]*){{1,3}} (?i:{_ALL_STREETS.replace('i', '.')})",
        rf"\d[a-z]? [a-z]+ (?:{_STREETS})\b",
        r"\d[A-Z]{2}|[A-Z]\d[A-Z]|(?i:box) \d|(?i:name(?: .s|['’]s)) [A-Z]",
    )
).replace(r"\d", r"\p{Nd}")


class Masker:
    """Covers links, addresses, handles, phone numbers, what reads as a name, and `names`.

    The result is as long as the text, so positions of highlights still hold.
    """

    def __init__(self, names: Iterable[Name | None] = ()) -> None:
        # A long thread has thousands of names, of which one message mentions few.
        self._by_first_word: dict[str, list[str]] = {}
        self._hidden_by_length: dict[int, list[HiddenName]] = {}
        self._found: set[str] = set()
        for name in filter(None, names):
            if isinstance(name, FoundName):
                self._found.add(name.word)
                continue
            if isinstance(name, HiddenName):
                self._hidden_by_length.setdefault(name.length, []).append(name)
                continue
            first = _WORD.search(name.lower())
            self._by_first_word.setdefault(first[0] if first else "", []).append(name)

    def __call__(self, text: str) -> str:
        return self.cover_names(text, cover_details(text))

    def cover_names(self, text: str, masked: str) -> str:
        """`masked` is the text with its details covered."""
        if mentioned := self.named_in(text):
            longest_first = "|".join(map(re.escape, sorted(mentioned, key=len, reverse=True)))
            masked = re.sub(rf"(?<!\w)(?:{longest_first})(?!\w)", _cover, masked, flags=re.I)
        if not (spans := [*find_names(text), *self.found_in(text)]):
            return masked
        letters = list(masked)
        for start, end in spans:
            letters[start:end] = MASK * (end - start)
        return "".join(letters)

    def found_in(self, text: str) -> list[Span]:
        """Only as the model met them, so that a Will does not hide every "will"."""
        words = _LETTERS.finditer(text) if self._found else ()
        return [word.span() for word in words if word[0] in self._found]

    def named_in(self, text: str) -> set[str]:
        """The names whose every word is in the text, and hidden ones as the text spells them."""
        found = self._known_in(text)
        for length, hidden in self._hidden_by_length.items():
            for each in set(re.findall(rf"(?<!\w)(?=(\S.{{{length - 1}}})(?!\w))", text)):
                if any(_digest(each, name.salt) == name.digest for name in hidden):
                    found.add(each)
        return found

    def _known_in(self, text: str) -> set[str]:
        lowered, firsts = text.lower(), self._by_first_word
        # Looking for each of a few is quicker than splitting the text into words.
        if len(firsts) <= _FEW_NAMES and not any(map(lowered.__contains__, firsts)):
            return set()
        words = {"", *_WORD.findall(lowered)}
        return {
            name
            for word in words & firsts.keys()
            for name in firsts[word]
            if words.issuperset(_WORD.findall(name.lower()))
        }


def hide_name(name: str) -> HiddenName:
    salt = secrets.token_bytes(blake2b.SALT_SIZE)
    return HiddenName(_digest(name, salt), salt, len(name))


def mask(text: str, names: Iterable[Name | None] = ()) -> str:
    return Masker(names)(text)


def cover_details(text: str) -> str:
    """All but names. No detail runs past the end of its line."""
    if _MAY_HOLD_CONTACTS.search(text):
        text = _PLACES.sub(_cover, _CONTACTS.sub(_cover, text))
    if "name" in text.lower():
        text = _INTRODUCED.sub(lambda match: match[1] + _WORD.sub(_cover, match[2]), text)
    return text


def _digest(name: str, salt: bytes) -> bytes:
    spelt = name.casefold().translate(_AS_SPACES).encode("utf-8", "surrogatepass")
    return blake2b(spelt, digest_size=16, salt=salt).digest()


def _cover(match: re.Match[str]) -> str:
    return MASK * len(match[0])
