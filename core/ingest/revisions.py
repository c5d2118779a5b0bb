"""Another copy of a stored message: an edit, a deletion, an older copy or a stranger."""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy.orm import Session

from core import clock
from core.cases.intake import on_scored
from core.ingest.identity import has_text, key_of, wording_digest
from core.ingest.intake import Intake
from core.ingest.result import IngestResult, Refusal
from core.ingest.wording import remove_texts, replace_texts
from core.message import Message
from db.bulk import update_rows
from db.forum.lookup import AnyRow, was_earlier_text
from db.forum.tables import MessageRow
from db.scoring.scores import scored_among


class Copy(NamedTuple):
    message: Message
    stored: AnyRow


class Verdict(Enum):
    SAME = auto()
    OLDER = auto()
    EDIT = auto()
    DELETION = auto()
    STRANGER = auto()


def store_copies(
    session: Session, intake: Intake, copies: Sequence[Copy], result: IngestResult
) -> dict[int, str]:
    """Returns the labels that came with the current wordings, by message id."""
    found: dict[Verdict, list[Copy]] = {verdict: [] for verdict in Verdict}
    verdicts = [_compare(session, *copy) for copy in copies]
    foreign = is_foreign(intake, has_strangers=Verdict.STRANGER in verdicts)
    for copy, verdict in zip(copies, verdicts, strict=True):
        found[Verdict.STRANGER if foreign and _rests_on_its_id(*copy) else verdict].append(copy)
    same, edits, deletions = found[Verdict.SAME], found[Verdict.EDIT], found[Verdict.DELETION]

    if edits:
        replace_texts(session, intake, edits)
    if deletions:
        remove_texts(session, [stored.id for _, stored in deletions])
    dated = deletions + [(m, s) for m, s in same if _is_later(m.edited_at, s.edited_at)]
    update_rows(session, MessageRow, [{"key": s.id, "edited_at": m.edited_at} for m, s in dated])
    marked = [{"key": s.id, "held": m.held} for m, s in same + edits if m.held != s.held]
    update_rows(session, MessageRow, marked)
    if intake.queue:
        _admit_to_queue(session, intake, same + found[Verdict.OLDER])

    result.edited += len(edits)
    result.deleted += len(deletions)
    result.unchanged += len(same) + len(found[Verdict.OLDER])
    result.refusals += (refuse(intake, message) for message, _ in found[Verdict.STRANGER])
    return {stored.id: m.label for m, stored in same + edits if m.label and has_text(m)}


def undoes_deletion(edited_at: datetime | None, deleted_at: datetime | None) -> bool:
    """Only a copy that is known to be newer than the deletion brings a message back."""
    return deleted_at is not None and _is_later(edited_at, deleted_at)


def is_foreign(intake: Intake, *, has_strangers: bool) -> bool:
    """A file with strangers in it may be another forum's, so its ids alone prove nothing."""
    return has_strangers and not intake.live


def _compare(session: Session, message: Message, stored: AnyRow) -> Verdict:
    timed = message.created_at is not None and stored.created_at is not None
    same_time = _same_time(message, stored)
    other_author = _differ(message.author, stored.author)

    if message.deleted or stored.deleted:
        if not same_time and (timed or other_author or _stands_elsewhere(message, stored)):
            return Verdict.STRANGER
        if not stored.deleted:
            restored_since = undoes_deletion(stored.edited_at, message.edited_at)
            return Verdict.OLDER if restored_since else Verdict.DELETION
        if not undoes_deletion(message.edited_at, stored.edited_at):
            return Verdict.OLDER
        return Verdict.SAME if message.deleted else Verdict.EDIT

    wording = (message.title, message.body) if has_text(message) else (None, None)
    if wording == (stored.title, stored.body):
        return Verdict.STRANGER if other_author and not same_time else Verdict.SAME
    if not same_time or (other_author and message.edited_at is None):
        return Verdict.STRANGER
    if message.edited_at != stored.edited_at:
        return Verdict.EDIT if _is_later(message.edited_at, stored.edited_at) else Verdict.OLDER
    digest = wording_digest(message.title, message.body)
    seen = stored.revision and was_earlier_text(session, stored.id, digest)
    return Verdict.OLDER if seen else Verdict.EDIT


def _same_time(message: Message, stored: AnyRow) -> bool:
    if message.created_at is None or stored.created_at is None:
        return False
    # A forum's database and its exports differ in fractions of a second.
    return bool(abs((message.created_at - stored.created_at).total_seconds()) < 1)


def _rests_on_its_id(message: Message, stored: AnyRow) -> bool:
    """Whether there are neither words nor times to compare."""
    return message.deleted != stored.deleted and not _same_time(message, stored)


def _stands_elsewhere(message: Message, stored: AnyRow) -> bool:
    return (
        _differ(message.community, stored.community)
        or _differ(message.parent_id, stored.parent_external_id)
        or (stored.thread_given and _differ(message.thread_id, stored.thread))
    )


def _differ(given: str | None, stored: str | None) -> bool:
    return None not in (given, stored) and given != stored


def _is_later(time: datetime | None, than: datetime | None) -> bool:
    return time is not None and (than is None or time > than)


def _admit_to_queue(session: Session, intake: Intake, copies: list[Copy]) -> None:
    """`--queue` on messages that were first imported without it."""
    ids = [stored.id for _, stored in copies if stored.has_text and not stored.may_open_case]
    admitted = {"may_open_case": True, "import_id": intake.import_id, "arrived_at": clock.now()}
    update_rows(session, MessageRow, [{"key": id_, **admitted} for id_ in ids])
    if ids and (scored := scored_among(session, ids)):
        on_scored(session, scored)


def refuse(intake: Intake, message: Message) -> Refusal:
    return Refusal(
        message.line,
        f"the id {key_of(message)[1]!r} belongs to another message in the source "
        f"{intake.source_name!r}. If this is another forum, name it with --source; "
        "an edit must keep its author and its created_at",
    )
