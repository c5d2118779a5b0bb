"""A search, as each database's index is asked for it."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, cast, false
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Session

from db.engine import is_sqlite
from db.search.tables import INDEX, INDEX_TABLE

# A message is indexed as it reads masked. Where masking hides anything, its whole text follows,
# each word behind this mark, which no search can hold.
UNMASKED = "_"


@dataclass(frozen=True, slots=True, repr=False)
class Term:
    """Words in a row. They hold no ASCII but letters and digits, so they need no escaping."""

    words: tuple[str, ...]
    is_prefix: bool = False  # of its last word


@dataclass(frozen=True, slots=True, repr=False)
class Query:
    wanted: tuple[tuple[Term, ...], ...]  # one term from each group
    unwanted: tuple[Term, ...] = ()
    unmasked: bool = False


def matches(session: Session, query: Query) -> ColumnElement[bool]:
    """A condition on `INDEX`."""
    if not query.wanted:
        return false()
    sqlite = is_sqlite(session)
    and_, or_, but_not = (" AND ", " OR ", " NOT ") if sqlite else (" & ", " | ", " & !")

    def phrase(term: Term, mark: str) -> str:
        if sqlite:
            return f'"{" ".join(mark + word for word in term.words)}"{" *" * term.is_prefix}'
        return " <-> ".join(f"'{mark}{word}'" for word in term.words) + ":*" * term.is_prefix

    def any_of(terms: tuple[Term, ...]) -> str:
        marks = ("", UNMASKED) if query.unmasked else ("",)
        return f"({or_.join(phrase(term, mark) for term in terms for mark in marks)})"

    expression = f"({and_.join(map(any_of, query.wanted))})"
    if query.unwanted:
        expression += but_not + any_of(query.unwanted)
    if sqlite:
        return INDEX.c[INDEX_TABLE].bool_op("MATCH")(expression)
    return INDEX.c.words.bool_op("@@")(cast(expression, TSQUERY))
