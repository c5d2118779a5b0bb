"""The filters that Browse and the export share."""

from classifiers.labels import TRIAGE_LABELS, UNREAD
from core.errors import InvalidInputError
from db.forum.filters import PENDING, Filters

__all__ = ["LABELS", "PENDING", "Filters", "check_filters"]

LABELS = (*reversed(TRIAGE_LABELS), UNREAD, PENDING)


def check_filters(filters: Filters) -> None:
    for label in filters.labels:
        if label not in LABELS:
            raise InvalidInputError(f"There is no label {label!r}. Use {', '.join(LABELS)}.")
    if any("\0" in community for community in filters.communities):
        raise InvalidInputError("A community's name cannot hold a NUL character.")
    if filters.since and filters.until and filters.since > filters.until:
        raise InvalidInputError(
            f"The first day, {filters.since}, comes after the last, {filters.until}."
        )
