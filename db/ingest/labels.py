"""The current labels of messages and threads, which are stored so that lists derive nothing."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import ScalarSelect, Select, bindparam, case, func, select, update
from sqlalchemy.orm import Session

from db.ingest.thread_order import LAST_SCORED
from db.scoring.helpfulness import CREDITED_HELPFULNESS, REPLY
from db.statements import Values
from db.tables.cases import Level
from db.tables.forum import ERASED, EXPIRED, FORGOTTEN, MessageRow, ThreadRow
from db.tables.scoring import HAS_TONE, ScoreRow

# A thread has the first of these that one of its messages has. It is green only once all of it is
# known to be, so words that are not scored yet (None), or are gone, come before green.
YIELD_TO_PENDING = (ERASED, EXPIRED, "green")
_ORDER = (*(level.label for level in Level if level != Level.GREEN), None, *YIELD_TO_PENDING)
_RANKS = {label: rank for rank, label in enumerate(_ORDER) if label}
_PENDING, _EMPTY = _ORDER.index(None), len(_ORDER)
_LABELS = {rank: label for label, rank in _RANKS.items()}
_MESSAGE_RANK = case(
    _RANKS,
    value=func.coalesce(func.nullif(MessageRow.triage, "green"), FORGOTTEN, MessageRow.triage),
    else_=case((MessageRow.has_text, _PENDING), else_=_EMPTY),
)
_THREAD_RANK = case(_RANKS, value=ThreadRow.triage, else_=_PENDING)
_NO_REPLY = -1
# Models that name the language rate a reply by what they could read. Earlier ones guessed.
_LEGIBLE = (ScoreRow.message_id == MessageRow.id) & (
    ScoreRow.unread_reason.is_(None) | ScoreRow.language.is_not(None)
)


def _last_tone(*conditions: Any) -> ScalarSelect[Any]:
    return (
        select(ScoreRow.tone)
        .join_from(MessageRow, ScoreRow)
        .where(MessageRow.thread_id == ThreadRow.id, HAS_TONE, *conditions)
        .order_by(MessageRow.position.desc())
        .limit(1)
        .scalar_subquery()
    )


def _over_replies(aggregate: Any) -> ScalarSelect[Any]:
    """A person's rating counts also where the models could not read the reply."""
    query = select(aggregate).outerjoin_from(MessageRow, ScoreRow, _LEGIBLE)
    return query.where(MessageRow.thread_id == ThreadRow.id).scalar_subquery()


_TONE_SHIFT = _last_tone(
    MessageRow.person_id == ThreadRow.author_id, MessageRow.position.between(1, LAST_SCORED)
) - _last_tone(MessageRow.position == 0)
_REFRESH = update(ThreadRow).values(
    triage=select(case(_LABELS, value=func.min(_MESSAGE_RANK)))
    .where(MessageRow.thread_id == ThreadRow.id)
    .scalar_subquery(),
    tone_shift=_TONE_SHIFT,
    helpfulness=_over_replies(func.max(CREDITED_HELPFULNESS)),
    harmful_replies=_over_replies(func.count().filter(REPLY == "harmful")),
)
_SUMMARIES = (
    select(
        MessageRow.thread_id,
        func.min(_MESSAGE_RANK),
        func.coalesce(func.max(CREDITED_HELPFULNESS), _NO_REPLY),
        func.count().filter(REPLY == "harmful"),
    )
    .outerjoin_from(MessageRow, ScoreRow, _LEGIBLE)
    .where(MessageRow.id.in_(bindparam("ids", expanding=True)))
    .group_by(MessageRow.thread_id)
)
_THREADS = ThreadRow.id.in_(bindparam("ids", expanding=True))
_STORED_SUMMARIES = select(
    ThreadRow.id,
    _THREAD_RANK,
    func.coalesce(ThreadRow.helpfulness, _NO_REPLY),
    ThreadRow.harmful_replies,
).where(_THREADS, ThreadRow.harmful_replies.is_not(None))
# Looks from the end, where the pending messages are.
_LABEL_STILL_HOLDS = select(ThreadRow.id).where(
    _THREADS,
    select(MessageRow.id)
    .where(MessageRow.thread_id == ThreadRow.id, _MESSAGE_RANK == _THREAD_RANK)
    .order_by(MessageRow.position.desc())
    .limit(1)
    .scalar_subquery()
    .is_not(None),
)
_UPDATE = update(ThreadRow).where(ThreadRow.id == bindparam("key")).values(tone_shift=_TONE_SHIFT)


class _Summary(NamedTuple):
    """Of a thread, or of some of its messages."""

    rank: int  # in `_ORDER`
    helpfulness: float
    harmful: int


def set_human_label(session: Session, message_id: int, label: str | None) -> None:
    """Record a person's label, or with `None` withdraw it."""
    set_human_labels(session, {message_id: label})


def set_human_labels(session: Session, labels: Mapping[int, str | None]) -> None:
    thread_ids: set[int] = set()
    for label in set(labels.values()):
        thread_ids.update(
            session.scalars(
                update(MessageRow)
                .where(MessageRow.id.in_([id_ for id_ in labels if labels[id_] == label]))
                .values(triage_human=label, triage=label or MessageRow.triage_model)
                .returning(MessageRow.thread_id)
            )
        )
    refresh_thread_labels(session, thread_ids)


def set_model_labels(session: Session, labels: Mapping[int, str | None]) -> None:
    """Record labels by message id. The caller refreshes the threads."""
    if labels:
        session.connection().execute(
            update(MessageRow)
            .where(MessageRow.id == bindparam("message"))
            .values(
                triage_model=bindparam("label"),
                triage=func.coalesce(MessageRow.triage_human, bindparam("label")),
            ),
            [{"message": message, "label": label} for message, label in labels.items()],
        )


def refresh_thread_labels(session: Session, thread_ids: Collection[int]) -> None:
    if thread_ids:
        session.connection().execute(_REFRESH.where(ThreadRow.id.in_(thread_ids)))


def refresh_after_rating(session: Session, message_ids: Collection[int]) -> None:
    """Call once a person's rating of these replies is written or withdrawn."""
    threads = select(MessageRow.thread_id).where(MessageRow.id.in_(message_ids))
    refresh_thread_labels(session, session.scalars(threads).all())


def refresh_tone_shifts(session: Session, thread_ids: Collection[int]) -> None:
    if thread_ids:
        these = update(ThreadRow).where(ThreadRow.id.in_(thread_ids))
        session.connection().execute(these.values(tone_shift=_TONE_SHIFT))


@contextmanager
def relabelling(session: Session, message_ids: Collection[int]) -> Iterator[None]:
    """Around a change of these messages' scores and labels, after which their threads' are current.

    A thread's summary moves by the difference, so that the rest of it need not be read. Only if
    these messages alone gave it its label or its best reply is it summed up afresh.
    """
    before = _summaries(session, _SUMMARIES, message_ids)
    yield
    after = _summaries(session, _SUMMARIES, message_ids)
    stored = _summaries(session, _STORED_SUMMARIES, after)
    lost_best_reply = {
        id_
        for id_, thread in stored.items()
        if after[id_].helpfulness < before[id_].helpfulness == thread.helpfulness
    }
    lost_label = {
        id_ for id_, thread in stored.items() if after[id_].rank > before[id_].rank == thread.rank
    }
    if lost_label:
        lost_label -= set(session.scalars(_LABEL_STILL_HOLDS, {"ids": list(lost_label)}))
    moved = stored.keys() - lost_best_reply - lost_label
    if rows := [{"key": id_, **_moved(stored[id_], before[id_], after[id_])} for id_ in moved]:
        session.connection().execute(_UPDATE, rows)
    refresh_thread_labels(session, after.keys() - moved)


def _summaries(
    session: Session, query: Select[*tuple[Any, ...]], ids: Collection[int]
) -> dict[int, _Summary]:
    rows = session.connection().execute(query, {"ids": list(ids)})
    return {thread_id: _Summary(*figures) for thread_id, *figures in rows}


def _moved(thread: _Summary, before: _Summary, after: _Summary) -> Values:
    helpfulness = max(thread.helpfulness, after.helpfulness)
    return {
        "triage": _LABELS.get(min(thread.rank, after.rank)),
        "helpfulness": None if helpfulness == _NO_REPLY else helpfulness,
        "harmful_replies": thread.harmful + after.harmful - before.harmful,
    }
