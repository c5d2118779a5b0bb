"""Cases as the lists show them."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy.orm import Session

from core.cases.desk import LABELLED_GREEN, UNDONE, holder_of
from core.cases.levels import is_urgent, label_of, level_of
from core.cases.views import CaseSummary, Section
from core.scoring.languages import language_name
from core.scoring.reasons import message_reasons, reply_reasons
from db.cases import display
from db.cases.tables import CaseRow, Cause, KeptWordingRow, Level, State
from db.cases.wordings import kept_wordings

PEOPLE_THAT_FLAG_A_THREAD = 3
_PREVIEW = 200

_CAUSES: dict[str | None, str] = {
    Cause.HARMFUL: "Harmful reply",
    Cause.HARMED: "Received a harmful reply",
    Cause.MANUAL: "Opened by a moderator",
    Cause.WATCHED: "Watched person",
}
_UNREAD: dict[str | None, str] = {
    "language": "Not in English",
    "no_words": "Only an image or a link",
    "failed": "Could not be scored",
}
_CHANGES: dict[str | None, str] = {
    "edited": "Edited since",
    "deleted": "Deleted since",
    "erased": "Erased since",
    "expired": "Expired since",
}


def summarise(session: Session, cases: Sequence[CaseRow], now: datetime) -> tuple[CaseSummary, ...]:
    if not cases:
        return ()
    headlines = display.headlines(session, [case.id for case in cases])
    crowded = display.crowded_threads(
        session,
        {case.thread_id for case in cases},
        PEOPLE_THAT_FLAG_A_THREAD,
        mistaken=(LABELLED_GREEN, UNDONE),
    )
    changed = [case_id for case_id, headline in headlines.items() if headline.change]
    kept = {
        (wording.case_id, wording.message_id): wording
        for wording in reversed(kept_wordings(session, changed) if changed else ())
    }
    summaries = []
    for case in cases:
        headline = headlines.get(case.id)
        if headline is None or case.thread_id is None:
            continue  # it has just joined another case
        wording = kept.get((case.id, case.message_id))
        flagged = wording or headline
        holder_id = holder_of(case, now)
        is_waiting = case.state == State.OPEN
        reasons = plain_reasons(headline.cause, case.level, headline, wording)
        harmed = _CAUSES[Cause.HARMED] if headline.harmed else None
        change = _CHANGES.get(case.change or headline.change)
        summaries.append(
            CaseSummary(
                id=case.id,
                version=case.version,
                level=label_of(case.level),
                section=_section(case, now),
                thread_id=case.thread_id,
                person_id=case.person_id,
                message_id=case.message_id,
                person=headline.person,
                erased=bool(headline.erased),
                community=case.community,
                title=_shorten(headline.thread_title or "", 300)
                or _shorten(headline.thread_body or "", 80),
                preview=_preview(flagged.title or "", flagged.body or "", flagged.highlights),
                reasons=tuple(dict.fromkeys(filter(None, [*reasons, harmed, change]))),
                language=language_name(flagged.language),
                rank_reasons=_rank_reasons(case) if is_waiting else (),
                flagged_messages=headline.flags,
                since=case.since,
                deadline=case.deadline,
                overdue=is_waiting and case.deadline <= now,
                queued_at=case.queued_at if is_waiting else None,
                holder_id=holder_id,
                holder=headline.holder if holder_id else None,
                claimed_until=case.claimed_until if holder_id else None,
                snoozed_until=case.snoozed_until if _is_snoozed(case, now) else None,
                follow_up_at=case.follow_up_at,
                escalated=case.escalated,
                reopened=case.spell > 1,
                thread_flagged=case.thread_id in crowded,
                closed_at=case.closed_at,
                outcome=case.outcome,
            )
        )
    return tuple(summaries)


def plain_reasons(
    cause: str | None, level: int, message: display.AnyRow, kept: KeptWordingRow | None
) -> tuple[str, ...]:
    """Why a message was flagged: by the words that were `kept`, if it has changed since."""
    found = kept or message
    harms = reply_reasons(found.harms) if cause in (Cause.HARMFUL, Cause.HARMED) else ()
    if cause == Cause.HARMED:  # the rest is about the reply's writer, and not this person
        return (_CAUSES[cause], *harms)
    own = message_reasons(found.concerns, found.marks, found.reasons)
    is_named = message.unread_reason == "language" and message.language
    causes = [_CAUSES.get(cause), *harms, None if is_named else _UNREAD.get(message.unread_reason)]
    if cause == Cause.TRIAGE and is_urgent(level) and not kept and _is_now_calmer(message):
        causes.append("Flagged by an earlier score")
    return tuple(filter(None, [*own, *causes] if found.concerns else [*causes, *own]))


def _is_now_calmer(message: display.AnyRow) -> bool:
    by_model = message.triage_model and not message.triage_human
    return bool(by_model) and not is_urgent(level_of(message.triage_model))


def _section(case: CaseRow, now: datetime) -> Section:
    is_due = case.follow_up_at is not None and case.follow_up_at <= now
    if case.state == State.CLOSED and case.follow_up_at:
        return Section.FOLLOW_UP if is_due else Section.UPCOMING
    if case.state == State.CLOSED:
        return Section.CLOSED
    if case.state == State.ANSWERED:
        return Section.FOLLOW_UP if is_due else Section.ANSWERED
    if _is_snoozed(case, now):
        return Section.SNOOZED
    if case.level == Level.AMBER and case.queued_at > now:
        return Section.WATCHING
    return Section(label_of(case.level))


def _is_snoozed(case: CaseRow, now: datetime) -> bool:
    return case.snoozed_until is not None and case.snoozed_until > now


def _rank_reasons(case: CaseRow) -> tuple[str, ...]:
    credits = {"No helpful reply yet": case.awaits_reply, "Tone forecast to fall": case.falling}
    return tuple(reason for reason, applies in credits.items() if applies)


def _preview(title: str, body: str, highlights: Sequence[tuple[str, int, int]] | None) -> str:
    if highlights:
        part, start, end = highlights[0]
        return _shorten((title if part == "title" else body)[start:end], _PREVIEW)
    return _shorten(body or title, _PREVIEW)


def _shorten(text: str, most: int) -> str:
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
