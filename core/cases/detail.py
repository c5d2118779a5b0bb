"""One case, with all that its screen shows beside the thread."""

from collections import defaultdict
from itertools import starmap

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.cases.children.display import child_safety_of
from core.cases.holds import readable_wordings
from core.cases.languages import language_name
from core.cases.notes import care_plan_of, escalation_view, note_view
from core.cases.queue import summarise
from core.cases.reasons import About, Cause, flag_reasons, flagged_spans
from core.cases.reports import REPORT_WORDS
from core.cases.settings import Guidance
from core.cases.transaction import CaseTransaction
from core.cases.views import (
    CaseDetail,
    CaseSummary,
    EarlierWording,
    FlaggedMessage,
    Highlights,
    MemberReport,
    SecondReaderNote,
)
from core.levels import is_graver, label_of, level_of
from core.store import Store
from db.cases import listing, rows
from db.scoring.second_opinions import SecondOpinion, opinions_of
from db.tables.cases import FlagRow, KeptWordingRow, WatchRow


def get_case(store: Store, actor: Actor, case_id: int) -> CaseDetail:
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        tx = CaseTransaction(session, actor)
        # The version is read first, so whatever changes meanwhile makes this display stale.
        case = tx.surviving(case_id)
        theirs = listing.open_cases_of(session, case.person_id, limit=20)
        others = [other for other in theirs if other.id != case.id]
        row, *other_rows = summarise(session, [case, *others], tx.now)
        flagged = _flagged(session, case.id)
        return CaseDetail(
            row=row,
            flagged=flagged,
            other_cases=tuple(other_rows),
            care_plan=care_plan_of(session, case.person_id),
            notes=tuple(starmap(note_view, rows.notes_for(session, case.person_id, case.id))),
            escalations=tuple(starmap(escalation_view, rows.escalations_of(session, case.id))),
            protocols=Guidance.load(session).protocols(case.level, case.concerns),
            outcomes=tuple(tx.settings.outcomes),
            watched=session.get(WatchRow, case.person_id) is not None,
            child_safety=child_safety_of(session, case.person_id, tx.now),
            url=next((each.url for each in flagged if each.message_id == case.message_id), None),
        )


def case_version(store: Store, actor: Actor, case_id: int) -> int:
    """A cheap way to learn that the open case has changed."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return CaseTransaction(session, actor).surviving(case_id).version


def thread_cases(store: Store, actor: Actor, thread_id: int) -> tuple[CaseSummary, ...]:
    """Open ones first."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return summarise(session, listing.cases_in_thread(session, thread_id, 100), clock.now())


def _flagged(session: Session, case_id: int) -> tuple[FlaggedMessage, ...]:
    kept: defaultdict[int, list[KeptWordingRow]] = defaultdict(list)
    for wording in readable_wordings(session, [case_id]):
        kept[wording.message_id].append(wording)
    reports = rows.reports_on(session, case_id)
    flagged = listing.flagged_messages(session, case_id)
    opinions = opinions_of(session, [row.FlagRow.message_id for row in flagged])
    messages = []
    for row in flagged:
        flag = row.FlagRow
        earlier = kept[flag.message_id]
        gravest = earlier[0] if earlier else None
        messages.append(
            FlaggedMessage(
                message_id=flag.message_id,
                level=label_of(flag.level),
                cause=flag.cause,
                reasons=flag_reasons(Cause(flag.cause), flag.level, row, gravest),
                language=language_name((gravest or row).language),
                handled=flag.handled,
                change=flag.change,
                held=row.held and not row.deleted,
                author=row.name,
                author_id=row.person_id,
                title=row.title or "",
                body=row.body or "",
                highlights=flagged_spans(Cause(flag.cause), row),
                written_at=row.written_at,
                url=row.url,
                triage_model=row.triage_model,
                triage_human=row.triage_human,
                earlier_wordings=tuple(
                    EarlierWording(
                        old.title, old.body, _highlights(old.highlights), old.replaced_at
                    )
                    for old in earlier
                ),
                reports=tuple(
                    MemberReport(REPORT_WORDS[each.reason], each.note, each.members, each.at)
                    for each in reports
                    if each.message_id == flag.message_id
                ),
                second_reader=_second_reader_note(flag, opinions.get(flag.message_id)),
            )
        )
    return tuple(messages)


def _second_reader_note(flag: FlagRow, opinion: SecondOpinion | None) -> SecondReaderNote | None:
    if opinion is None:
        return None
    about = Cause(flag.cause).about
    is_calmer = {
        About.LABEL: is_graver(flag.level, level_of(opinion.triage)),
        About.HARM: opinion.reply != "harmful",
        About.CONTENT: "hostile" in flag.concerns and opinion.reply != "harmful",
    }.get(about, False)
    return SecondReaderNote(
        model=opinion.model,
        triage=opinion.triage,
        reply=opinion.reply,
        is_calmer=is_calmer,
        is_partial=opinion.is_partial,
        translation=opinion.translation,
    )


def _highlights(stored: list[tuple[str, int, int]]) -> Highlights:
    return tuple((part, start, end) for part, start, end in stored)
