"""What the pages are given about cases. Fields with members' words stay out of `repr`."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from classifiers.reasons import MARK_WORDS
from core.levels import BY_GRAVITY

Highlights = tuple[tuple[str, int, int], ...]


class QueueSection(StrEnum):
    """Where a case stands. The first four, in this order, are the queue."""

    CRISIS = "crisis"
    RED = "red"
    UNREAD = "unread"
    AMBER = "amber"
    CONTENT = "content"  # a hostile reply, or a post that needs editing
    FOLLOW_UP = "follow_up"  # a follow-up is due, whether the case is open or closed
    UPCOMING = "upcoming"  # a follow-up is set, and not due yet
    WAITING = "waiting"  # amber, while other members still have time to reply
    ANSWERED = "answered"  # amber, with a helpful reply
    SNOOZED = "snoozed"
    CLOSED = "closed"


@dataclass(frozen=True, slots=True)
class CaseVersion:
    """A case as it was displayed. An action on any other version is refused."""

    case_id: int
    version: int


@dataclass(frozen=True, slots=True)
class QueueFilter:
    section: QueueSection | None = None  # None: the whole queue
    communities: tuple[str, ...] = ()
    mine: bool = False
    unclaimed: bool = False
    overdue: bool = False
    concerns: tuple[str, ...] = ()  # any of these codes


@dataclass(frozen=True, slots=True)
class CaseSummary:
    id: int
    version: int
    level: str  # crisis, red, unread or amber
    section: QueueSection
    thread_id: int
    person_id: int
    message_id: int  # the message that gives the case its level
    person: str | None = field(repr=False)
    erased: bool  # the person was, so has no name
    community: str | None
    title: str = field(repr=False)
    preview: str = field(repr=False)
    concerns: tuple[str, ...]  # in plain words, the gravest first
    imminent: bool
    to_check: bool  # it is content to check, or was when it closed
    reasons: tuple[str, ...]  # in plain words
    language: str | None  # its name, unless it is English
    rank_reasons: tuple[str, ...]  # what moved it up within its level, in plain words
    flagged_messages: int
    open_cases: int  # the person's, in all threads
    since: datetime  # when it reached this level
    deadline: datetime
    overdue: bool
    queued_at: datetime | None  # when amber enters the queue; None once it is answered
    holder_id: int | None  # None once the claim has expired
    holder: str | None
    claimed_until: datetime | None
    snoozed_until: datetime | None
    follow_up_at: datetime | None
    escalated: bool
    reopened: bool
    thread_flagged: bool  # three or more people at red or above
    closed_at: datetime | None
    outcome: str | None

    @property
    def seen(self) -> CaseVersion:
        return CaseVersion(self.id, self.version)

    @property
    def other_reasons(self) -> list[str]:
        """Those that its concerns and its imminence do not say already."""
        said = {*self.concerns, MARK_WORDS["imminent"]}
        return [reason for reason in self.reasons if reason not in said]


@dataclass(frozen=True, slots=True)
class CasePage:
    rows: tuple[CaseSummary, ...]
    next: str | None  # pass as `after` for the following page


@dataclass(frozen=True, slots=True)
class QueueCounts:
    """Of rows: where a list gives a member one row, they count once."""

    queue: int
    sections: dict[QueueSection, int]  # without CLOSED; ANSWERED stops at `queue.MOST_COUNTED`
    overdue: int
    mine: int
    amber_answered: int  # of `amber_total`, the amber cases of the last day
    amber_total: int


@dataclass(frozen=True, slots=True)
class EarlierWording:
    """What a flagged message said before it was edited or deleted."""

    title: str = field(repr=False)
    body: str = field(repr=False)
    highlights: Highlights
    replaced_at: datetime


@dataclass(frozen=True, slots=True)
class MemberReport:
    reason: str  # in plain words
    note: str = field(repr=False)
    members: int
    at: datetime


@dataclass(frozen=True, slots=True)
class SecondReaderNote:
    """What the second reader made of a flagged message."""

    model: str
    triage: str
    reply: str | None
    is_calmer: bool  # than the flag, which stays as it is
    is_partial: bool  # it was given only the start and the end
    translation: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class FlaggedMessage:
    message_id: int
    level: str
    cause: str  # one of `reasons.Cause`
    reasons: tuple[str, ...]  # in plain words
    language: str | None  # its name, unless it is English
    handled: bool
    change: str | None  # "edited" or "deleted", since it was flagged
    held: bool  # awaiting approval on the forum
    author: str | None = field(repr=False)
    author_id: int
    title: str = field(repr=False)
    body: str = field(repr=False)
    highlights: Highlights
    written_at: datetime
    url: str | None = field(repr=False)
    triage_model: str | None
    triage_human: str | None
    earlier_wordings: tuple[EarlierWording, ...]
    reports: tuple[MemberReport, ...]
    second_reader: SecondReaderNote | None


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    about: str  # "person", "case" or "care plan"
    author: str
    at: datetime
    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Escalation:
    id: int
    by: str
    told: str = field(repr=False)
    told_at: datetime
    result: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class ProtocolText:
    title: str
    steps: str


@dataclass(frozen=True, slots=True)
class ShownAge:
    now: str  # such as "14", "13 to 14" or "under 18"
    source: str  # such as "they said 13"
    given_at: datetime
    message_id: int | None
    thread_id: int | None
    is_child: bool


@dataclass(frozen=True, slots=True)
class ShownApproach:
    """With the other person in it. One to all who read a community has none."""

    person_id: int | None
    name: str | None = field(repr=False)
    age: str | None
    message_id: int
    thread_id: int
    at: datetime
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ChildSafety:
    age: ShownAge | None
    other_ages: tuple[ShownAge, ...]  # that they have given, and that do not fit it
    below_minimum: int | None  # the minimum age, if they are below it
    pattern: str | None  # such as "Approached 6 children"
    made: tuple[ShownApproach, ...]  # the latest first
    received: tuple[ShownApproach, ...]


@dataclass(frozen=True, slots=True)
class CaseDetail:
    row: CaseSummary
    flagged: tuple[FlaggedMessage, ...]  # in thread order
    other_cases: tuple[CaseSummary, ...]  # the person's other open cases
    care_plan: Note | None
    notes: tuple[Note, ...]  # newest first
    escalations: tuple[Escalation, ...]
    protocols: tuple[ProtocolText, ...]
    outcomes: tuple[str, ...]  # what `resolve_case` accepts
    watched: bool
    child_safety: ChildSafety
    url: str | None = field(repr=False)

    @property
    def waiting(self) -> list[FlaggedMessage]:
        """The message that leads it, then the other unhandled ones, the gravest first."""
        lead = self.row.message_id
        shown = [m for m in reversed(self.flagged) if m.message_id == lead or not m.handled]
        return sorted(shown, key=lambda m: (m.message_id != lead, BY_GRAVITY.index(m.level)))

    def cases_held_by(self, *holders: int | None) -> list[CaseSummary]:
        """Among the person's open cases, this one first. The holder `None` is nobody."""
        cases = self.other_cases if self.row.closed_at else (self.row, *self.other_cases)
        return [case for case in cases if case.holder_id in holders]


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that happened to a case that this moderator holds, or last held."""

    id: int
    case_id: int
    at: datetime
    text: str


@dataclass(frozen=True, slots=True)
class Handover:
    id: int
    giver_id: int
    giver: str
    taker_id: int | None  # None: whoever accepts it
    taker: str | None
    note: str = field(repr=False)
    offered_at: datetime
    accepted_at: datetime | None


@dataclass(frozen=True, slots=True)
class Shift:
    """What a hand-over covers, as it stands now."""

    urgent: tuple[CaseSummary, ...]
    follow_ups: tuple[CaseSummary, ...]  # due now or within 12 hours
    later_follow_ups: tuple[CaseSummary, ...]
    more: bool  # a list was cut short
    waiting: tuple[Handover, ...]  # offered and not accepted yet
    accepted: tuple[Handover, ...]  # the latest few
