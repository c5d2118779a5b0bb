"""The filters that Browse, samples and exports share, and those that someone has saved."""

from collections.abc import Mapping, Sequence
from datetime import date

from core.accounts.access import Actor, Permission, check_role, require
from core.errors import InvalidInputError
from core.levels import BY_GRAVITY
from core.store import Store
from core.threads.search_terms import parse_query
from core.typed_input import tidy_name
from db.tables.threads import SavedFilterRow
from db.threads.filters import PENDING, SHIFT, Filters, Selection, saved_by, unsave

__all__ = ["Filters"]  # a type that pages need

LABELS = (*BY_GRAVITY, PENDING)
SHIFTS = {
    "fell": "Tone fell",
    "steady": "Tone held steady",
    "rose": "Tone rose",
    "silent": "Never wrote again",
}
SHIFT_HELP = (
    "From the opening post to its author's last message in the thread. Tone runs from −1 to 1, "
    f"and a change of {SHIFT} counts."
)
REPLIES = {
    "high": "A likely helpful reply",
    "middle": "Best reply may help",
    "low": "None likely to help",
    "harmful": "A possibly harmful reply",
    "none": "No reply",
}

# Each field's name in an address.
PARAMETERS = {
    "search": "q",
    "labels": "label",
    "communities": "community",
    **{name: name for name in ("since", "until", "shift", "replies", "outcome", "tag")},
}


def selection_for(actor: Actor, filters: Filters) -> Selection:
    """A search tells what messages say, even where it shows none, so it takes the right to read."""
    _check_filters(filters)
    if filters.tag:
        check_role(actor, Permission.CODE)
    if not filters.search.strip():
        return Selection(filters)
    check_role(actor, Permission.READ_TEXT)
    return Selection(filters, parse_query(filters.search, actor.can(Permission.SEE_IDENTITIES)))


def to_parameters(filters: Filters) -> dict[str, list[str]]:
    return {
        parameter: list(value) if isinstance(value, tuple) else [str(value)]
        for field, parameter in PARAMETERS.items()
        if (value := getattr(filters, field))
    }


def from_parameters(parameters: Mapping[str, Sequence[str]]) -> Filters:
    def several(name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, parameters.get(name, ()))))

    def one(name: str) -> str:
        return next(iter(several(name)), "")

    def day(name: str) -> date | None:
        try:
            return date.fromisoformat(one(name)) if one(name) else None
        except ValueError:
            raise InvalidInputError(f'"{name}" must be a day such as 2026-03-31.') from None

    filters = Filters(
        labels=several("label"),
        communities=several("community"),
        since=day("since"),
        until=day("until"),
        shift=one("shift"),
        replies=one("replies"),
        outcome=one("outcome"),
        tag=one("tag"),
        search=one("q").strip(),
    )
    _check_filters(filters)
    return filters


def describe_filters(filters: Filters) -> str:
    """In words, for a record. It leaves out what was searched for, which may name a member."""
    parts = (
        filters.labels and f"labelled {' or '.join(filters.labels)}",
        filters.communities and f"in {' or '.join(filters.communities)}",
        filters.since and f"from {filters.since}",
        filters.until and f"to {filters.until}",
        filters.shift and SHIFTS[filters.shift].lower(),
        filters.replies and REPLIES[filters.replies].lower(),
        filters.outcome and f"case outcome: {filters.outcome}",
        filters.tag and "with a chosen tag",
        filters.search and "matching a search",
    )
    return "; ".join(part for part in parts if isinstance(part, str) and part) or "no filter"


def saved_filters(store: Store, actor: Actor) -> dict[str, Filters]:
    require(store, actor, Permission.BROWSE)
    with store.read() as session:
        rows = sorted(saved_by(session, actor.id), key=lambda row: row.name.casefold())
        return {row.name: from_parameters(row.parameters) for row in rows}


def save_filters(store: Store, actor: Actor, name: str, filters: Filters) -> None:
    """They replace any that were saved under the name."""
    require(store, actor, Permission.BROWSE)
    selection_for(actor, filters)
    name, parameters = tidy_name(name, "saved filter"), to_parameters(filters)
    if not parameters:
        raise InvalidInputError("Choose a filter first.")
    with store.write() as session:
        session.merge(SavedFilterRow(account_id=actor.id, name=name, parameters=parameters))


def forget_filters(store: Store, actor: Actor, name: str) -> None:
    require(store, actor, Permission.BROWSE)
    with store.write() as session:
        unsave(session, actor.id, name)


def _check_filters(filters: Filters) -> None:
    for name, given, known in (
        ("label", filters.labels, LABELS),
        ("tone shift", [filters.shift], SHIFTS),
        ("kind of replies", [filters.replies], REPLIES),
    ):
        for value in given:
            if value and value not in known:
                raise InvalidInputError(f"There is no {name} {value!r}. Use {', '.join(known)}.")
    if any("\0" in name for name in (*filters.communities, filters.outcome, filters.tag)):
        raise InvalidInputError("A community, outcome or tag cannot hold a NUL character.")
    if filters.since and filters.until and filters.since > filters.until:
        raise InvalidInputError(
            f"The first day, {filters.since}, comes after the last, {filters.until}."
        )
