"""Make text safe to store and the same whichever system saved it."""

import re
import unicodedata
from itertools import pairwise

_ODD = re.compile("[\x00-\x08\x0b-\x1f\x7f\x85\xa0\u202f\u2028\u2029\ud800-\udfff\ufeff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_MARKS = re.compile(r"[^\x00-\u02ff\w]{64}")  # or symbols, which do not mind a cut
_EMOJI_CODE = re.compile(r"(?<!\d)(:[a-z0-9_+-]{1,60}:)(?:t[1-6]:)?")  # t: a skin tone
_ASCII_CONTROLS = bytes(code for code in (*range(32), 127) if chr(code) not in "\t\n")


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


def with_emoji(text: str) -> str:
    """A forum stores the emoji that a member picked as a code, such as :pill:."""
    if ":" not in text or not _EMOJI_CODE.search(text):
        return text
    from emoji import emojize  # slow to import

    def picture(code: re.Match[str]) -> str:
        shown = emojize(code[1], language="alias")
        return code[0] if shown == code[1] else shown

    return _EMOJI_CODE.sub(picture, text)


def _composed(text: str) -> str:
    """In pieces, since sorting a run of combining marks takes time in the square of its length."""
    cuts = [0, *(run.end() for run in _MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize("NFC", text[start:end]) for start, end in pairwise(cuts))
