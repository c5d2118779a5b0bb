"""Filters as SQL conditions on threads, messages and cases, and each person's saved filters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, case, delete, func, or_, select
from sqlalchemy.orm import Session, aliased

from db.scoring.helpfulness import BANDS, is_in_band
from db.tables.cases import CaseRow, Level, State
from db.tables.forum import WRITTEN_AT, MessageRow, ThreadRow
from db.tables.reporting import FirstEpisodeRow
from db.tables.threads import INDEX, SavedFilterRow, TagRow
from db.threads.search_index import Query, matches

PENDING = "pending"
STILL_OPEN = "Still open"
SHIFT = 0.25  # the least change in tone, from -1 to 1, that counts as one
COMMUNITY = func.coalesce(MessageRow.community, ThreadRow.community)
_Case = aliased(CaseRow)


def _nobody_wrote(*, author: bool) -> ColumnElement[bool]:
    later = aliased(MessageRow)
    own = later.person_id == ThreadRow.author_id
    found = select(later.id).where(
        later.thread_id == ThreadRow.id, later.position > 0, own if author else ~own
    )
    # Not EXISTS, which PostgreSQL turns into a join with every message.
    none = found.correlate(ThreadRow).limit(1).scalar_subquery().is_(None)
    return ThreadRow.author_id.is_not(None) & none


SHIFTS = {
    "fell": ThreadRow.tone_shift <= -SHIFT,
    "steady": (ThreadRow.tone_shift > -SHIFT) & (ThreadRow.tone_shift < SHIFT),
    "rose": ThreadRow.tone_shift >= SHIFT,
    "silent": _nobody_wrote(author=True),
}
REPLIES = {
    **{band: is_in_band(ThreadRow.helpfulness, band) for band in BANDS},
    "harmful": ThreadRow.harmful_replies > 0,
    "none": _nobody_wrote(author=False),
}


@dataclass(frozen=True, slots=True)
class Filters:
    """An empty field leaves nothing out. Days are UTC's, and both ends are included."""

    labels: tuple[str, ...] = ()  # triage labels, "unread" or PENDING
    communities: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    shift: str = ""  # a key of SHIFTS
    replies: str = ""  # a key of REPLIES
    outcome: str = ""  # of a case in the thread, or STILL_OPEN
    tag: str = ""
    search: str = ""
    unlabelled: bool = False  # `labels` also lets through any message that has none


@dataclass(frozen=True, slots=True, repr=False)
class Selection:
    """Filters that their reader may use, with the search understood."""

    filters: Filters
    query: Query | None = None
    samples: tuple[int, ...] = ()  # whose blind labels the reader may see
    message_ids: tuple[int, ...] = ()  # only these, if any are given

    def of_threads(self, session: Session) -> list[ColumnElement[bool]]:
        """By a thread's most urgent label and first day, and what any of its messages holds."""
        own = conditions(self.filters, ThreadRow.triage, ThreadRow.community, ThreadRow.started_at)
        return [*own, *self._thread_conditions(), *self._threads_with_matches(session)]

    def of_cases(self, session: Session) -> list[ColumnElement[bool]]:
        """By a case's own level, first day and outcome. Join its thread and first episode."""
        level = level_word(CaseRow.level)
        own = conditions(self.filters, level, CaseRow.community, FirstEpisodeRow.opened_at)
        if self.filters.outcome:
            own.append(_ended(CaseRow, self.filters.outcome))
        return [*own, *self._thread_conditions(), *self._threads_with_matches(session)]

    def of_messages(self, session: Session) -> list[ColumnElement[bool]]:
        """By a message's own label, day, tags and words. Its thread must be joined."""
        filters = self.filters
        if filters.unlabelled:
            filters = replace(filters, labels=(*filters.labels, PENDING))
        own = conditions(filters, MessageRow.triage, COMMUNITY, WRITTEN_AT)
        if PENDING in filters.labels and not filters.unlabelled:
            own.append(MessageRow.has_text.expression)  # a deleted message waits for no score
        if self.message_ids:
            own.append(MessageRow.id.in_(self.message_ids))
        return [
            *own,
            *self._thread_conditions(),
            *map(MessageRow.id.in_, self._tag_and_search_matches(session)),
        ]

    def _threads_with_matches(self, session: Session) -> list[ColumnElement[bool]]:
        held = aliased(MessageRow)
        return [
            ThreadRow.id.in_(select(held.thread_id).where(held.id.in_(ids)))
            for ids in self._tag_and_search_matches(session)
        ]

    def _tag_and_search_matches(self, session: Session) -> list[Select[Any]]:
        found: list[Select[Any]] = []
        if self.filters.tag:
            tags = aliased(TagRow)
            found.append(select(tags.message_id).where(tags.name == self.filters.tag))
        if self.query:
            found.append(select(INDEX.c.rowid).where(matches(session, self.query)))
        return found

    def _thread_conditions(self) -> list[ColumnElement[bool]]:
        filters, found = self.filters, []
        if filters.shift:
            found.append(SHIFTS[filters.shift])
        if filters.replies:
            found.append(REPLIES[filters.replies])
        if filters.outcome:
            # Asked of each thread, so that a page stops early. PostgreSQL would make EXISTS a join.
            ended = select(_Case.id).where(
                _Case.thread_id == ThreadRow.id, _ended(_Case, filters.outcome)
            )
            found.append(ended.correlate(ThreadRow).limit(1).scalar_subquery().is_not(None))
        return found


def level_word(level: SQLColumnExpression[int]) -> ColumnElement[Any]:
    return case({int(each): each.label for each in Level}, value=level)


def conditions(
    filters: Filters,
    label: SQLColumnExpression[str | None],
    community: SQLColumnExpression[str | None],
    moment: SQLColumnExpression[datetime],
) -> list[ColumnElement[bool]]:
    """Those for labels, communities and days."""
    found = []
    if filters.labels:
        named = label.in_(filters.labels)
        found.append(or_(named, label.is_(None)) if PENDING in filters.labels else named)
    if filters.communities:
        found.append(community.in_(filters.communities))
    return [*found, *between_days(filters, moment)]


def between_days(
    filters: Filters, moment: SQLColumnExpression[datetime]
) -> list[ColumnElement[bool]]:
    found = []
    if filters.since:
        found.append(moment >= datetime.combine(filters.since, time.min, UTC))
    if filters.until:
        found.append(moment <= datetime.combine(filters.until, time.max, UTC))
    return found


def saved_by(session: Session, account_id: int | None) -> Sequence[SavedFilterRow]:
    return session.scalars(
        select(SavedFilterRow).where(SavedFilterRow.account_id == account_id)
    ).all()


def unsave(session: Session, account_id: int | None, name: str) -> None:
    theirs = SavedFilterRow.account_id == account_id
    session.execute(delete(SavedFilterRow).where(theirs, SavedFilterRow.name == name))


def _ended(cases: type[CaseRow], outcome: str) -> ColumnElement[bool]:
    return cases.state != State.CLOSED if outcome == STILL_OPEN else cases.outcome == outcome
