"""All that happened about one member, in order: what was written, flagged, sent, seen and done.

Times and actions come from the audit trail, which nobody can change. Words are added from wherever
they are still kept.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import groupby

from sqlalchemy.orm import Session

from core.accounts.access import SYSTEM
from core.accounts.audit import AuditEntry, member_trail
from core.accounts.read_log import Shown
from core.cases.alerts.outbox import AlertKind
from core.cases.holds import MemberHolds, member_holds, readable_wordings
from core.cases.log import NO_ACTION, RAISING, describe
from db.cases import rows
from db.ingest.lookup import former_names
from db.members import chronology, story
from db.members.chronology import CaseAlert, RecordedMessage
from db.members.story import Profile
from db.tables.cases import CaseRow, Episode, KeptWordingRow
from db.tables.forum import ERASED, EXPIRED

ClockTime = Callable[[datetime], str]

_NOTING = ("case.note", "person.note", "person.plan")
# What is typed is stamped just before its audit entry, with at most a wait for the store between.
_SAME_ACT = timedelta(seconds=30)
_WORTH_SAYING = timedelta(minutes=1)  # between a message's writing and its arrival
_ALERTS: dict[str, str] = {
    AlertKind.OVERDUE: "Overdue alert",
    AlertKind.IMPORT: "Import's summary alert",
    AlertKind.MORE: "Import's summary alert",
}
_GONE: dict[str | None, str] = {
    ERASED: "Erased on request.",
    EXPIRED: "Removed at the end of the retention period.",
}


class Step(StrEnum):
    """What kind of thing an event is."""

    WRITTEN = "Written"
    CHANGED = "Changed"
    FLAGGED = "Flagged"
    ALERTED = "Alerted"
    SEEN = "Seen"
    DONE = "Done"


@dataclass(frozen=True, slots=True, repr=False)
class Excerpt:
    caption: str = ""
    title: str = ""
    body: str = ""
    is_kept: bool = False  # the forum no longer shows them


@dataclass(frozen=True, slots=True, repr=False)
class Event:
    at: datetime
    step: Step
    who: str
    what: str
    case_id: int | None = None
    words: Sequence[Excerpt] = ()
    remarks: Sequence[str] = ()
    entry: AuditEntry | None = None
    is_sent: bool = False  # an alert that a channel took


@dataclass(frozen=True, slots=True)
class Response:
    """How the team met one opening of a case, or one rise in its level."""

    raised: Event
    written_at: datetime | None  # of the message that raised it
    alerted: Event | None
    seen: Event | None
    acted: Event | None
    closed_at: datetime | None
    outcome: str | None


@dataclass(frozen=True, slots=True)
class Chronology:
    profile: Profile = field(repr=False)
    former_names: Sequence[str] = field(repr=False)
    holds: MemberHolds
    responses: Sequence[Response]
    events: Sequence[Event]
    own_cases: Collection[int]
    writers: Collection[int]  # everyone whose words it holds


def chronology_of(session: Session, profile: Profile, clock_time: ClockTime) -> Chronology:
    """The caller checks the permission, and audits what it does with the words."""
    cases = {case.id: case for case in rows.cases_of(session, profile.id)}
    messages = chronology.messages_around(session, profile.id)
    holds = member_holds(session, profile.id)
    kept: defaultdict[int, list[KeptWordingRow]] = defaultdict(list)
    for wording in readable_wordings(session, {*cases, *(hold.case_id for hold in holds.holds)}):
        kept[wording.message_id].append(wording)
    posts = {message.id: message.external_id for message in messages}
    trail = [_from_trail(each, posts, clock_time) for each in member_trail(session, profile.id)]
    events = [
        *(_written(each, profile.id, kept[each.id], clock_time) for each in messages),
        *_with_what_was_typed(session, profile.id, trail, holds, clock_time),
        *_alerts(chronology.alerts_about(session, profile.id), trail),
    ]
    events.sort(key=lambda event: event.at)  # stable, so that a cause stays ahead of its effect
    return Chronology(
        profile,
        former_names(session, profile.id),
        holds,
        list(_responses(session, cases, events, messages)),
        events,
        own_cases=cases.keys(),
        writers={profile.id, *(message.person_id for message in messages)},
    )


def _written(
    message: RecordedMessage, person_id: int, kept: Sequence[KeptWordingRow], clock_time: ClockTime
) -> Event:
    # The same words may be kept on two cases.
    earlier = {(each.title, each.body): each.replaced_at for each in kept}
    words = [
        Excerpt(f"As flagged. Kept since {clock_time(replaced_at)}:", *wording, is_kept=True)
        for wording, replaced_at in sorted(earlier.items(), key=lambda pair: pair[1])
    ]
    when = f", {clock_time(message.edited_at)}" if message.edited_at else ""
    if message.body is not None:
        is_edited = message.revision or message.edited_at
        caption = f"As it stands after an edit{when}:" if is_edited else ""
        words.append(Excerpt(caption, message.title or "", message.body))
    elif message.deleted:
        gone = _GONE.get(message.forgotten, f"Deleted on the forum{when}.")
        words.append(Excerpt(gone if kept or message.forgotten else f"{gone} No copy is kept."))
    is_late = message.arrived_at - message.written_at >= _WORTH_SAYING
    remarks = {
        "The forum gave no time, so this is when it arrived.": message.created_at is None,
        f"Reached Lightkeeper {clock_time(message.arrived_at)}.": is_late,
        f"First labelled {message.first_label} by the model.": message.first_label,
        f"Labelled {message.triage_human} by a person.": message.triage_human,
        message.url or "": message.url,
    }
    kind = "Opening post" if message.opens else "Reply"
    place = f" in {message.community}" if message.community else ""
    role = None if message.person_id == person_id else message.role or "another member"
    return Event(
        message.written_at,
        Step.WRITTEN,
        (message.author or "No name") + (f" ({role})" if role else ""),
        f"{kind}{place} (post {message.external_id})",
        words=words,
        remarks=[remark for remark, applies in remarks.items() if applies],
    )


def _from_trail(entry: AuditEntry, posts: Mapping[int, str], clock_time: ClockTime) -> Event:
    step, what = _step_of(entry), describe(entry, clock_time)
    if step != Step.SEEN and (post := posts.get(entry.message_id or 0)):
        what += f", post {post}"
    who = entry.actor_name
    if who != entry.actor_name_now:
        who += f" (now {entry.actor_name_now})"
    return Event(entry.at, step, who, what, entry.case_id, entry=entry)


def _step_of(entry: AuditEntry) -> Step:
    topic = entry.action.partition(".")[0]
    if topic in ("read", "export", "reveal"):
        return Step.SEEN
    if topic == "message" or entry.action == "hold.end":
        return Step.CHANGED
    is_flagging = entry.action in (*RAISING, "case.flag", "case.overdue") or topic == "report"
    return Step.FLAGGED if is_flagging else Step.DONE


def _with_what_was_typed(
    session: Session,
    person_id: int,
    trail: Sequence[Event],
    holds: MemberHolds,
    clock_time: ClockTime,
) -> Iterator[Event]:
    """The trail holds no text, so each note, escalation and reason is matched to its entry."""
    notes = list(chronology.notes_on(session, person_id))
    escalations = iter(chronology.escalations_about(session, person_id))
    extensions = list(holds.extensions)
    reports = list(chronology.reports_about(session, person_id))
    for event in trail:
        action, words = event.entry.action if event.entry else "", []
        if action in _NOTING:
            name = event.entry and event.entry.actor_name_now
            same = (each for each in notes if each[1] == name and _same_act(each[0].at, event.at))
            if found := next(same, None):
                notes.remove(found)
            words = [
                Excerpt(body=found[0].text) if found else Excerpt("Its text is no longer kept.")
            ]
        elif action == "case.escalate" and (escalation := next(escalations, None)):
            words = [Excerpt(f"Told, {clock_time(escalation.told_at)}:", body=escalation.told)]
            if escalation.result:
                words.append(Excerpt("What happened, as last recorded:", body=escalation.result))
        elif action == "hold.extend" and extensions and _same_act(extensions[0].at, event.at):
            words = [Excerpt("Reason:", body=extensions.pop(0).reason)]
        elif action == "report.receive" and event.entry:
            on_it = (each for each in reports if each.message_id == event.entry.message_id)
            if report := next((each for each in on_it if _same_act(each.at, event.at)), None):
                reports.remove(report)
                words = [Excerpt("The reporter's note:", body=report.note)] if report.note else []
        yield replace(event, words=words)
    for note, writer in notes:  # passed on from a member who was erased
        yield Event(
            note.at, Step.DONE, writer, "Note added", note.case_id, [Excerpt(body=note.text)]
        )


def _same_act(typed_at: datetime, audited_at: datetime) -> bool:
    return timedelta(0) <= audited_at - typed_at <= _SAME_ACT


def _alerts(found: Sequence[CaseAlert], trail: Sequence[Event]) -> Iterator[Event]:
    """Only what a channel's service took counts as sent, and what did not go is said too."""
    for _, group in groupby(found, key=lambda each: (each.alert_id, each.case_id)):
        ways = list(group)
        alert, name = ways[0], _ALERTS.get(ways[0].kind, "Alert")
        channels = [(way.channel, way.sent_at) for way in ways if way.channel]
        if alert.sent_to_removed:
            channels.append(("a channel that has since been removed", alert.sent_to_removed_at))
        # An alert is stamped a moment before the entry that caused it, and must not precede that.
        causes = (e.at for e in trail if (e.step, e.case_id) == (Step.FLAGGED, alert.case_id))
        due_at = next((at for at in causes if _same_act(alert.at, at)), alert.at)
        due = Event(due_at, Step.ALERTED, SYSTEM.name, "", alert.case_id)
        if not channels:
            yield replace(due, what=f"{name} was due, but no channel received it")
        for channel, sent_at in channels:
            if sent_at is None and any(way.channel == channel for way in ways):
                yield replace(due, what=f"{name} was due to {channel}, and has not been sent")
            elif sent_at is None:  # removed before the time was kept
                yield replace(due, what=f"{name} was due, and went to {channel}")
            elif sent_at < alert.at:
                yield replace(due, what=f"No alert of its own: {channel} had had the summary")
            else:
                yield replace(due, at=sent_at, what=f"{name} sent to {channel}", is_sent=True)


def _responses(
    session: Session,
    cases: Mapping[int, CaseRow],
    events: Sequence[Event],
    messages: Sequence[RecordedMessage],
) -> Iterator[Response]:
    written = {message.id: message.written_at for message in messages}
    episodes: defaultdict[int, list[Episode]] = defaultdict(list)
    for past in sorted(story.past_episodes(session, cases), key=lambda each: each.episode):
        episodes[past.case_id].append(past)
    on_case: defaultdict[int, list[Event]] = defaultdict(list)
    in_thread = {case.thread_id: case.id for case in cases.values() if case.thread_id}
    raisings = []
    for event in events:
        thread = event.entry.details.get("thread") if event.entry else None
        case_id = event.case_id or in_thread.get(thread or 0)
        if case_id is None or case_id not in cases:
            continue
        on_case[case_id].append(event)
        if event.entry and event.entry.action in RAISING:
            raisings.append((cases[case_id], len(on_case[case_id])))
    for case, start in raisings:
        raised, *later = on_case[case.id][start - 1 :]
        ends = (each for each in (*episodes[case.id], case) if _ends_after(each, raised.at))
        end = next(ends, case)
        later = [
            each for each in later if end.closed_at is None or each.at <= end.closed_at + _SAME_ACT
        ]
        yield Response(
            raised,
            written.get(raised.entry.message_id or 0) if raised.entry else None,
            alerted=next((each for each in later if each.is_sent), None),
            seen=next(filter(_is_moderators_read, later), None),
            acted=next(filter(_is_action, later), None),
            closed_at=end.closed_at,
            outcome=end.outcome,
        )


def _ends_after(episode: Episode, moment: datetime) -> bool:
    return episode.closed_at is None or episode.closed_at >= moment


def _is_moderators_read(event: Event) -> bool:
    """A researcher who reads the thread is not the team responding."""
    entry = event.entry
    is_read = entry is not None and entry.action in (Shown.CASE, Shown.THREAD)
    return is_read and not (entry and entry.details.get("masked"))


def _is_action(event: Event) -> bool:
    entry = event.entry
    by_a_person = event.step == Step.DONE and event.who != SYSTEM.name
    return by_a_person and not (entry and entry.action in NO_ACTION)
