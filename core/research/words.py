"""Members' words as they are counted, and which of them may be listed."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from classifiers.errors import ModelError
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.lists import load_lexicon, without_opposites
from classifiers.lexicon.words import words
from classifiers.records import Text
from classifiers.text.sentences import stored_spans
from classifiers.tone.vader import analyzer
from core.accounts.masking import Masker, mask
from core.errors import InvalidInputError
from core.reporting.charts import COLOURS, bar_chart
from core.reporting.findings import Chart, Column, ResultTable
from core.research.statistics import log_odds_z
from core.settings import Environment
from db.research import MessageText
from db.tables.forum import Name

FEWEST_PEOPLE = 5
_CONTACT_MARK = re.compile("[@/#]")
_DIGIT = re.compile(r"\d")
_CHARTED, _LISTED = 12, 150


class ListableWords:
    """Says which words, or pairs of words, may be shown."""

    def __init__(self, names: Iterable[str], erased: Iterable[Name] = ()) -> None:
        known = (entry for entries in load_lexicon().categories.values() for entry in entries)
        self._common = {*ENGLISH_STOP_WORDS, *analyzer().lexicon, *known}
        self._names = {" ".join(words(name)) for name in names} - self._common
        self._erased = Masker(erased)

    def allows(self, terms: Sequence[str], people: NDArray[Any]) -> NDArray[np.bool_]:
        """Those that enough `people` use, but for numbers and members' names."""
        allowed = people >= FEWEST_PEOPLE
        for at in np.flatnonzero(allowed).tolist():
            term = terms[at]
            parts = (part.removesuffix("'s") for part in (term, *term.split()))
            is_name = (
                not self._names.isdisjoint(parts) or self._erased.named_in(term) - self._common
            )
            allowed[at] = not is_name and not _DIGIT.search(term)
        return np.asarray(allowed)


def own_text(message: MessageText) -> str:
    """Without the quotations that the scorer found, which are someone else's."""
    text = Text(message.title, message.body, stored_spans(message.quotations))
    if not text.quotations:
        return str(text)
    return "\n".join(sentence.text for sentence in text.own_sentences())


def own_words(message: MessageText) -> list[str]:
    """Without quotations, links, addresses and handles."""
    text = own_text(message)
    if _CONTACT_MARK.search(text):  # masking a whole text costs more than all the counting
        text = " ".join(mask(bit) if _CONTACT_MARK.search(bit) else bit for bit in text.split())
    return words(text)


def study_lexicon(environment: Environment) -> Lexicon:
    try:
        return without_opposites(load_lexicon(environment.liwc))
    except ModelError as error:
        raise InvalidInputError(str(error)) from None


def category_title(name: str) -> str:
    special = {"i": "I", "she_he": "she, he"}
    return special.get(name) or name.replace("liwc_", "LIWC ").replace("_", " ")


def distinctive_words(
    terms: Sequence[str],
    counts: NDArray[Any],
    allowed: NDArray[np.bool_],
    names: Sequence[str],
    colours: Sequence[str] = COLOURS,
) -> tuple[ResultTable, Chart | None]:
    """The terms that lean most to each of two groups. `counts` has a row of people for each."""
    z = log_odds_z(counts[0], counts[1])
    listed: list[int] = np.flatnonzero(allowed & np.isfinite(z)).tolist()
    ranked = sorted(listed, key=lambda at: (-z[at], terms[at]))
    first, second = [at for at in ranked if z[at] > 0], [at for at in ranked if z[at] < 0]
    columns = [
        Column("word", "Word"),
        Column("leans_to", "Leans to"),
        Column("z", "z", "signed"),
        Column("people_first", f"People, {names[0]}", "count"),
        Column("people_second", f"People, {names[1]}", "count"),
    ]
    rows = [
        (terms[at], names[int(z[at] < 0)], z[at], *counts[:, at])
        for at in first[:_LISTED] + second[-_LISTED:]
    ]
    charted = first[:_CHARTED] + second[-_CHARTED:]
    title = f"← {names[1]}   ·   z   ·   {names[0]} →"
    chart = bar_chart([terms[at] for at in charted], {"": z[charted].tolist()}, title)
    chart.traces[0]["marker"] = {"color": [colours[int(z[at] < 0)] for at in charted]}
    return ResultTable.of(columns, rows), chart if charted else None
