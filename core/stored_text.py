"""Making text and names safe to store, and the same whichever system saved them."""

import re
import unicodedata
from decimal import Decimal
from itertools import pairwise

_ODD = re.compile("[\x00-\x08\x0b-\x1f\x7f\x85\xa0\u202f\u2028\u2029\ud800-\udfff\ufeff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_MARKS = re.compile(r"[^\x00-\u02ff\w]{64}")  # or symbols, which do not mind a cut
_ASCII_CONTROLS = bytes(code for code in (*range(32), 127) if chr(code) not in "\t\n")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0+")
_SHORTENED_NUMBER = re.compile(r"\d(\.\d{1,4})?e\+(0\d|1[0-4])")  # R writes 100000 as 1e+05


def clean(text: str) -> str:
    if text.isascii():
        # Several times faster than the pattern, and nearly all text takes this way.
        if len(text.encode().translate(None, _ASCII_CONTROLS)) == len(text):
            return text.strip()
    elif not _ODD.search(text):
        return _composed(text).strip()
    text = _HALF_CHARACTER.sub("\ufffd", _CONTROL.sub("", _LINE_END.sub("\n", text)))
    text = text.replace("\xa0", " ").replace("\u202f", " ")
    return _composed(text).strip()


def normal_name(name: str) -> str:
    return name if name.isascii() and name.isalnum() else " ".join(clean(name).split())


def normal_number(name: str) -> str:
    """An id or a name that was saved as a number, such as 12.0, in plain digits."""
    if _SHORTENED_NUMBER.fullmatch(name):
        return str(int(Decimal(name)))
    whole = _WHOLE_NUMBER.fullmatch(name)
    return whole[1] if whole else name


def _composed(text: str) -> str:
    """In pieces, since sorting a run of combining marks takes time in the square of its length."""
    cuts = [0, *(run.end() for run in _MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize("NFC", text[start:end]) for start, end in pairwise(cuts))
