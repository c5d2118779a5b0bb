"""Members' own reports of a message. Each opens a case, whatever the models made of the words."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from sqlalchemy.orm import Session

from core.accounts.access import SYSTEM
from core.accounts.audit import record
from core.cases.flags import FlagRequest, flag_message
from core.cases.labels import find_message
from core.cases.reasons import Cause
from core.cases.transaction import CaseTransaction
from core.levels import is_graver
from db.cases import rows
from db.tables.cases import Level, ReportRow
from db.tables.forum import MessageRow


class ReportReason(StrEnum):
    """The gravest first."""

    AT_RISK = "at_risk"
    CHILD_SAFETY = "child_safety"
    ILLEGAL = "illegal"
    OTHER = "other"
    INAPPROPRIATE = "inappropriate"
    SPAM = "spam"
    OFF_TOPIC = "off_topic"


REPORT_WORDS: dict[str, str] = {
    ReportReason.AT_RISK: "someone may be at risk",
    ReportReason.CHILD_SAFETY: "a child may be unsafe",
    ReportReason.ILLEGAL: "illegal",
    ReportReason.OTHER: "needs a moderator",
    ReportReason.INAPPROPRIATE: "inappropriate",
    ReportReason.SPAM: "spam",
    ReportReason.OFF_TOPIC: "off topic",
}
_HOUSEKEEPING = (ReportReason.INAPPROPRIATE, ReportReason.SPAM, ReportReason.OFF_TOPIC)


@dataclass(frozen=True, slots=True)
class Report:
    key: str  # the same if the forum sends it again
    reason: ReportReason
    note: str = field(default="", repr=False)
    members: int = 1


def gravest_reason(reasons: Collection[ReportReason]) -> ReportReason:
    return min(reasons, key=list(ReportReason).index)


def level_of_report(reason: str, note: str) -> Level:
    """No model reads the reporter's note, so one that has a note is urgent whatever its reason."""
    return Level.AMBER if reason in _HOUSEKEEPING and not note else Level.RED


def take_report(session: Session, message_id: int, report: Report) -> int | None:
    """Returns the case of the message's writer, or None if the report was known already.

    A message that was erased or has expired has nothing left to report, so that gives None too.
    """
    if session.get_one(MessageRow, message_id).forgotten_at:
        return None
    level = level_of_report(report.reason, report.note)
    known = rows.report_named(session, message_id, report.key)
    is_graver_now = known is None or is_graver(level, level_of_report(known.reason, known.note))
    if known and not is_graver_now and report.members <= known.members:
        return None
    tx = CaseTransaction(session, SYSTEM)
    row = known or ReportRow(message_id=message_id, external_id=report.key, members=0)
    row.members, row.at = max(row.members, report.members), tx.now
    row.reason, row.note = report.reason, report.note
    session.add(row)
    message = find_message(tx, message_id)
    is_of_child = report.reason == ReportReason.CHILD_SAFETY
    cause = Cause.CHILD_REPORTED if is_of_child else Cause.REPORTED
    case = flag_message(tx, FlagRequest(message, message.person_id, level, cause, tx.now))
    record(
        session,
        SYSTEM,
        "report.receive",
        case_id=case.id,
        message_id=message_id,
        reason=report.reason,
    )
    tx.finish()
    return case.id
