"""The language of helpful replies, against that of the others."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifiers.discourse.subgraphs import frequent
from classifiers.lexicon.categories import Lexicon
from core.reporting.charts import interval_chart
from core.reporting.findings import Column, Holds, ResultTable, Section, interval_columns
from core.research.statistics import adjusted_difference, holm
from core.research.words import FEWEST_PEOPLE, ListableWords, category_title, distinctive_words

_SIDES = ("helpful", "other replies")
_CHARTED = 16


@dataclass(frozen=True, slots=True, repr=False)
class ReadReply:
    helpful: bool
    writer: int
    words: Sequence[str]
    relations: frozenset[str]
    patterns: frozenset[str]


def word_sections(replies: Sequence[ReadReply], listing: ListableWords) -> Iterator[Section]:
    kinds = (("words", "Words", 1), ("word-pairs", "Pairs of words", 2))
    for name, title, size in kinds:
        used: dict[int, tuple[set[str], set[str]]] = {}
        for reply in replies:
            found = reply.words if size == 1 else map(" ".join, pairwise(reply.words))
            used.setdefault(reply.writer, (set(), set()))[not reply.helpful].update(found)
        people = Counter(term for first, second in used.values() for term in first | second)
        sides = [Counter(term for own in used.values() for term in own[side]) for side in (0, 1)]
        terms = list(people)
        counts = np.array([[side[term] for term in terms] for side in sides])
        allowed = listing.allows(terms, np.array(list(people.values())))
        table, chart = distinctive_words(terms, counts, allowed, _SIDES)
        yield Section(
            name=name,
            title=title,
            text=f"Log-odds, counting each writer once. Only what {FEWEST_PEOPLE} or more people "
            "wrote is listed. Among so many, a few pass z = ±3 by chance.",
            table=table,
            chart=chart,
            part="Words",
            half=True,
            holds=Holds.WORDS,
        )


def category_section(replies: Sequence[ReadReply], lexicon: Lexicon) -> Section:
    present = np.array([lexicon.counts(reply.words) > 0 for reply in replies])
    names = [category_title(name) for name in lexicon.names]
    text = "How many more helpful replies have a word of the category."
    return _compare(
        "categories", "Word categories", "Word categories", text, names, present, replies
    )


def discourse_sections(replies: Sequence[ReadReply]) -> Iterator[Section]:
    relations = [reply.relations for reply in replies]
    patterns = [reply.patterns for reply in replies]
    text = "From a shallow parser that often errs, and was trained on other kinds of text."
    names = sorted(set().union(*relations))
    title = "Relations between clauses"
    yield _compare("relations", title, "Discourse", text, names, _has(relations, names), replies)
    text = "Those in a tenth of replies or more. “a(b)” is relation b within relation a."
    names = frequent(patterns)
    title = "Patterns of relations"
    yield _compare("patterns", title, "Discourse", text, names, _has(patterns, names), replies)


def _has(found: Sequence[Collection[str]], names: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([[name in own for name in names] for own in found], bool)


def _compare(
    name: str,
    title: str,
    part: str,
    text: str,
    features: Sequence[str],
    present: NDArray[Any],
    replies: Sequence[ReadReply],
) -> Section:
    """At equal length, since longer replies hold more of everything and are more often helpful."""
    helpful = np.array([reply.helpful for reply in replies])
    writers = np.array([reply.writer for reply in replies])
    tested = [at for at, has in enumerate(present.T) if len(set(writers[has])) >= FEWEST_PEOPLE]
    if not tested:
        text = f"This needs one that {FEWEST_PEOPLE} people use, and the replies have none."
        return Section(name=name, title=title, text=text, part=part)
    present, features = present[:, tested], [features[at] for at in tested]
    length = np.log1p([len(reply.words) for reply in replies])
    effects = adjusted_difference(present, helpful, [length, length**2, length**3], writers)
    corrected = holm(effects.p)
    order = np.argsort(effects.p, kind="stable")
    shares = present[helpful].mean(0), present[~helpful].mean(0)
    columns = [
        Column("feature", title),
        Column("helpful", "Of helpful", "share"),
        Column("other", "Of others", "share"),
        *interval_columns("difference", "Difference at equal length", "share"),
        Column("p_holm", "p (Holm)", "p"),
    ]
    rows = [
        (features[at], shares[0][at], shares[1][at], *effects.interval(at), corrected[at])
        for at in order
    ]
    charted = sorted(order[:_CHARTED], key=lambda at: -np.nan_to_num(effects.size[at]))
    labels = [features[at] + " *" * bool(corrected[at] < 0.05) for at in charted]
    series = {"Difference": [effects.interval(at) for at in charted]}
    most = f" The {_CHARTED} clearest of {len(tested)}." if len(tested) > _CHARTED else ""
    return Section(
        name=name,
        title=title,
        text=f"{text}{most} * marks p < 0.05 after Holm's correction.",
        table=ResultTable.of(columns, rows),
        chart=interval_chart(labels, series, "Helpful less others, at equal length", "+.0%"),
        part=part,
        half=part == "Discourse",
    )
