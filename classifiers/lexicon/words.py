"""The words of a text, as the word lists spell them."""

import re

from classifiers.text.spelling import LINK

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def words(text: str) -> list[str]:
    """In lower case, with contractions whole, and without links."""
    return _WORD.findall(LINK.sub(" ", text).lower().replace("’", "'"))
