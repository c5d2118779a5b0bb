"""One member's story: finding them, their page, and the part of it that stands beside a case."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.cases.children.display import child_safety_of
from core.cases.holds import readable_wordings
from core.cases.notes import care_plan_of, escalation_view, note_view
from core.cases.reasons import message_reasons
from core.cases.views import ChildSafety, Escalation, Highlights, Note
from core.errors import NotFoundError
from core.levels import label_of
from core.members.looks import ListedSign, signs_of
from core.store import Store
from core.stored_text import normal_name
from core.typed_input import LARGEST_ID
from db.cases import rows
from db.ingest.lookup import former_names
from db.members import story
from db.members.story import Entry, EntryKind, OwnMessage, Profile
from db.tables.cases import Episode

__all__ = ["OwnMessage"]  # a type that pages need

PAGE_LENGTH = 50
MOST_FOUND = 30
_BESIDE_A_CASE = 4
_LONGEST_SEARCH = 200


class TimelinePart(StrEnum):
    ALL = "all"
    CASES = "cases"
    ESCALATIONS = "escalations"
    NOTES = "notes"


_KINDS = {
    TimelinePart.ALL: tuple(EntryKind),
    TimelinePart.CASES: (EntryKind.CASE, EntryKind.PAST_EPISODE),
    TimelinePart.ESCALATIONS: (EntryKind.ESCALATION,),
    TimelinePart.NOTES: (EntryKind.NOTE,),
}


@dataclass(frozen=True, slots=True, repr=False)
class TimelineMessage:
    row: OwnMessage
    label: str | None  # as it was flagged, if it has been deleted since
    reasons: tuple[str, ...]  # in plain words
    kept: tuple[tuple[str, str, Highlights], ...]  # flagged words that it no longer shows


@dataclass(frozen=True, slots=True)
class CaseEpisode:
    level: str
    closed_at: datetime | None
    outcome: str | None


@dataclass(frozen=True, slots=True)
class TimelineEntry:
    """Exactly one of the last four is set."""

    at: datetime
    case_id: int | None = None
    message: TimelineMessage | None = None
    episode: CaseEpisode | None = None
    escalation: Escalation | None = None
    note: Note | None = None


@dataclass(frozen=True, slots=True)
class MemberSummary:
    profile: Profile = field(repr=False)
    cases: int
    escalations: int
    notes: int
    signs: tuple[ListedSign, ...]  # why they need a look


@dataclass(frozen=True, slots=True)
class Member(MemberSummary):
    former_names: tuple[str, ...] = field(repr=False)
    care_plan: Note | None
    child_safety: ChildSafety
    timeline: tuple[TimelineEntry, ...]  # newest first
    has_older: bool


@dataclass(frozen=True, slots=True)
class MemberHistory(MemberSummary):
    earlier: tuple[TimelineEntry, ...]  # closed cases, and what was written on other cases


def find_members(store: Store, actor: Actor, typed: str) -> tuple[Profile, ...]:
    """By any part of a present or a former name."""
    require(store, actor, Permission.WORK_CASES)
    if not (name := normal_name(typed[:_LONGEST_SEARCH]).removeprefix("@").removeprefix("u/")):
        return ()
    with store.snapshot() as session:
        ids = story.people_called(session, name, MOST_FOUND)
        profiles = story.profiles(session, ids)
    return tuple(profiles[id_] for id_ in ids)


def get_member(
    store: Store, actor: Actor, person_id: int, part: TimelinePart = TimelinePart.ALL, page: int = 0
) -> Member:
    require(store, actor, Permission.WORK_CASES)
    skipped = min(page * PAGE_LENGTH, LARGEST_ID)
    with store.snapshot() as session:
        summary = _summary(session, person_id)
        entries = story.entries(session, person_id, _KINDS[part], skipped, PAGE_LENGTH + 1)
        return Member(
            *summary,
            former_names=tuple(former_names(session, person_id)),
            care_plan=care_plan_of(session, person_id),
            child_safety=child_safety_of(session, person_id, clock.now()),
            timeline=_timeline(session, entries[:PAGE_LENGTH]),
            has_older=len(entries) > PAGE_LENGTH,
        )


def member_history(store: Store, actor: Actor, person_id: int, case_id: int) -> MemberHistory:
    """What the case's own screen does not show already."""
    require(store, actor, Permission.WORK_CASES)

    def is_earlier(entry: TimelineEntry) -> bool:
        if entry.episode:
            return entry.episode.closed_at is not None
        return entry.case_id not in (None, case_id)

    with store.snapshot() as session:
        summary = _summary(session, person_id)
        by_the_team = [kind for kind in EntryKind if kind != EntryKind.MESSAGE]
        entries = story.entries(session, person_id, by_the_team, 0, 4 * _BESIDE_A_CASE)
        earlier = list(filter(is_earlier, _timeline(session, entries)))
    return MemberHistory(*summary, earlier=tuple(earlier[:_BESIDE_A_CASE]))


def _summary(
    session: Session, person_id: int
) -> tuple[Profile, int, int, int, tuple[ListedSign, ...]]:
    """The fields of a `MemberSummary`."""
    if not (0 < person_id <= LARGEST_ID and (found := story.profiles(session, [person_id]))):
        raise NotFoundError(f"There is no member {person_id}.")
    counts = story.count_cases_escalations_and_notes(session, person_id)
    return found[person_id], *counts, signs_of(session, person_id)


def _timeline(session: Session, entries: Sequence[Entry]) -> tuple[TimelineEntry, ...]:
    """One query for each kind of entry that is among them."""
    times = {(entry.kind, entry.id, entry.episode): entry.at for entry in entries}
    ids: defaultdict[int, list[int]] = defaultdict(list)
    for entry in entries:
        ids[entry.kind].append(entry.id)
    filled: dict[tuple[int, int, int], TimelineEntry] = {}

    def fill(key: tuple[int, int, int], case_id: int | None, **content: Any) -> None:
        if key in times:
            filled[key] = TimelineEntry(times[key], case_id, **content)

    for kind, wanted in ids.items():
        match kind:
            case EntryKind.MESSAGE:
                for message in _messages(session, wanted):
                    fill((kind, message.row.id, 0), None, message=message)
            case EntryKind.CASE:
                for case in rows.cases_by_id(session, wanted):
                    fill((kind, case.id, 0), case.id, episode=_episode(case))
            case EntryKind.PAST_EPISODE:
                for past in story.past_episodes(session, wanted):
                    fill((kind, past.case_id, past.episode), past.case_id, episode=_episode(past))
            case EntryKind.ESCALATION:
                for row, name in story.escalations(session, wanted):
                    fill((kind, row.id, 0), row.case_id, escalation=escalation_view(row, name))
            case EntryKind.NOTE:
                for note, name in story.notes(session, wanted):
                    fill((kind, note.id, 0), note.case_id, note=note_view(note, name))
    return tuple(filled[key] for key in times)


def _episode(row: Episode) -> CaseEpisode:
    return CaseEpisode(label_of(row.level), row.closed_at, row.outcome)


def _messages(session: Session, message_ids: Collection[int]) -> list[TimelineMessage]:
    messages = story.own_messages(session, message_ids)
    kept = defaultdict(list)
    if changed := [message.id for message in messages if message.revision or message.deleted]:
        case_ids = [case.id for case, _ in rows.cases_touched_by(session, changed)]
        for old in readable_wordings(session, case_ids):
            kept[old.message_id].append((old.title, old.body, tuple(old.highlights)))
    return [
        TimelineMessage(
            row,
            _label(row),
            message_reasons(row.concerns, row.marks, row.reasons),
            tuple(kept[row.id]),
        )
        for row in messages
    ]


def _label(message: OwnMessage) -> str | None:
    if message.deleted and message.level_as_written is not None:
        return label_of(message.level_as_written)
    return message.triage
