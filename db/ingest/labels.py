"""The bands in which a reply's helpfulness is shown, sorted and filtered.

Raters often disagree on helpfulness, so decimals would mislead.

The current labels of messages and threads, which are stored so that lists derive nothing.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import ScalarSelect, bindparam, case, func, select, update
from sqlalchemy.orm import Session

from db.ingest.thread_order import LAST_SCORED, long_among
from db.tables.cases import DecisionRow, Level
from db.tables.forum import ERASED, EXPIRED, FORGOTTEN, MessageRow, ThreadRow
from db.tables.scoring import HAS_TONE, ScoreRow

HELPFUL_KINDS = ("specific", "generic")
_KINDS = (*HELPFUL_KINDS, "unhelpful", "harmful")
# Each band's helpfulness: from the first number, and below the second.
BANDS = {"high": (2 / 3, 2.0), "middle": (1 / 3, 2 / 3), "low": (0.0, 1 / 3)}
# From here on, the model calls a reply unhelpful only because it may be harmful.
_HELPFUL = 1 / 2


# These two take plain values and SQL columns alike, so that pages and queries cannot disagree.
def is_in_band(helpfulness: Any, band: str) -> Any:
    least, limit = BANDS[band]
    return (helpfulness >= least) & (helpfulness < limit)


def _is_held_back(reply: Any, helpfulness: Any) -> Any:
    return (reply == "harmful") | ((reply == "unhelpful") & (helpfulness >= _HELPFUL))


# In a query on messages: a person's rating of a reply's present words. It wins over the model's.
RATING = (
    select(DecisionRow.label)
    .where(
        DecisionRow.message_id == MessageRow.id,
        DecisionRow.task == "reply",
        DecisionRow.revision == MessageRow.revision,
    )
    .correlate(MessageRow)
    .scalar_subquery()
)
REPLY = func.coalesce(RATING, ScoreRow.reply)
CREDITED_HELPFULNESS = func.coalesce(
    case({kind: float(kind in HELPFUL_KINDS) for kind in _KINDS}, value=RATING),
    case((_is_held_back(ScoreRow.reply, ScoreRow.helpfulness), 0.0), else_=ScoreRow.helpfulness),
)


def credited_helpfulness(reply: str | None, helpfulness: float, rating: str | None = None) -> float:
    """A reply that may be harmful gets no credit, however kindly it is worded."""
    if rating:
        return float(rating in HELPFUL_KINDS)
    return 0.0 if _is_held_back(reply, helpfulness) else helpfulness


def band_of(helpfulness: float) -> str:
    return next(band for band in BANDS if is_in_band(helpfulness, band))


def reply_band(
    reply: str | None, helpfulness: float | None, rating: str | None = None
) -> str | None:
    """A key of `BANDS`, or "harmful"."""
    if not rating and (reply is None or helpfulness is None):
        return None
    if (rating or reply) == "harmful":
        return "harmful"
    return band_of(credited_helpfulness(reply, helpfulness or 0, rating))


# The gravest is the greatest. A thread is green only once all of it is known to be, so a message
# whose words are gone, or are not scored yet, comes between green and the next level.
_URGENCY = {level.label: 4 * (Level.GREEN - level) + 1 for level in Level} | {EXPIRED: 2, ERASED: 3}
_PENDING = 4
_LABELS = {rank: label for label, rank in _URGENCY.items()}
_MESSAGE_URGENCY = case(
    _URGENCY,
    value=func.coalesce(func.nullif(MessageRow.triage, "green"), FORGOTTEN, MessageRow.triage),
    else_=case((MessageRow.has_text, _PENDING), else_=0),
)
# Models that name the language rate a reply by what they could read. Earlier ones guessed.
_LEGIBLE = (ScoreRow.message_id == MessageRow.id) & (
    ScoreRow.unread_reason.is_(None) | ScoreRow.language.is_not(None)
)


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
def relabelling(
    session: Session, message_ids: Collection[int], thread_ids: Collection[int]
) -> Iterator[None]:
    """Around a change of these messages' scores and labels, after which their threads' are current.

    A long thread's are moved by the difference, where that settles them.
    """
    before = {id_: _sum_up(session, id_, message_ids) for id_ in long_among(session, thread_ids)}
    yield
    moved = {
        id_
        for id_, old in before.items()
        if _move(session, id_, old, _sum_up(session, id_, message_ids))
    }
    refresh_tone_shifts(session, moved)
    refresh_thread_labels(session, set(thread_ids) - moved)


class _Sums(NamedTuple):
    urgency: int
    helpfulness: float  # -1 without a reply
    harmful: int


def _sum_up(session: Session, thread_id: int, message_ids: Collection[int]) -> _Sums:
    query = (
        select(
            func.max(_MESSAGE_URGENCY),
            func.coalesce(func.max(CREDITED_HELPFULNESS), -1),
            func.count().filter(REPLY == "harmful"),
        )
        .outerjoin_from(MessageRow, ScoreRow, _LEGIBLE)
        # Adding 0 keeps the query off the thread's index.
        .where(MessageRow.id.in_(message_ids), MessageRow.thread_id + 0 == thread_id)
    )
    return _Sums(*session.connection().execute(query).one())


def _move(session: Session, thread_id: int, old: _Sums, new: _Sums) -> bool:
    """Returns False if the messages may have held a maximum that no other holds."""
    connection, this = session.connection(), ThreadRow.id == thread_id
    thread = connection.execute(select(ThreadRow).where(this)).one()
    urgency = _URGENCY.get(thread.triage, _PENDING)
    helpfulness = -1 if thread.helpfulness is None else thread.helpfulness
    if thread.harmful_replies is None or new.helpfulness < old.helpfulness == helpfulness:
        return False
    if new.urgency < old.urgency == urgency:
        other = select(MessageRow.id).where(
            MessageRow.thread_id == thread_id, _MESSAGE_URGENCY.in_([urgency])
        )
        # From the end, where the pending ones are.
        if not connection.scalar(other.order_by(MessageRow.position.desc()).limit(1)):
            return False
    helpfulness = max(helpfulness, new.helpfulness)
    connection.execute(
        update(ThreadRow)
        .where(this)
        .values(
            triage=_LABELS.get(max(urgency, new.urgency)),
            helpfulness=None if helpfulness < 0 else helpfulness,
            harmful_replies=thread.harmful_replies + new.harmful - old.harmful,
        )
    )
    return True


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
    triage=select(case(_LABELS, value=func.max(_MESSAGE_URGENCY)))
    .where(MessageRow.thread_id == ThreadRow.id)
    .scalar_subquery(),
    tone_shift=_TONE_SHIFT,
    helpfulness=_over_replies(func.max(CREDITED_HELPFULNESS)),
    harmful_replies=_over_replies(func.count().filter(REPLY == "harmful")),
)
