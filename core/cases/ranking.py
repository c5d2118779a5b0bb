"""A case's level, deadline and place in the queue, worked out from its flags and its replies."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from core.cases.reasons import About, Cause
from core.cases.settings import QueueSettings
from core.levels import gravest
from db.cases.exchanges import Help, RankedMessage, ReplyFilter
from db.tables.cases import CaseRow, FlagRow, Level, State

# Credits are shares of the time that the level allows, so none outweighs a long wait.
NO_REPLY_CREDIT = 1 / 3
FALLING_CREDIT = 1 / 5
FALLING_BY = 0.1  # on the tone scale from -1 to 1


def take_level(case: CaseRow, flags: Sequence[FlagRow], settings: QueueSettings) -> None:
    """An open case has the highest level among its unhandled flags."""
    waiting = [flag for flag in flags if not flag.handled]
    case.level = gravest(*(flag.level for flag in waiting))
    leading = [flag for flag in waiting if flag.level == case.level]
    case.message_id = max(
        leading, key=lambda flag: (flag.cause != Cause.HARMED, flag.since, flag.message_id)
    ).message_id
    case.since = case.queued_at = min(flag.since for flag in leading)
    case.deadline = case.rank_time = case.since + settings.allowance(case.level)
    case.state = State.OPEN


def reply_filter(settings: QueueSettings, going: Collection[int]) -> ReplyFilter:
    return ReplyFilter(settings.is_bot, settings.staff_roles, settings.staff_names, going)


def rank(
    case: CaseRow,
    flags: Sequence[FlagRow],
    messages: Sequence[RankedMessage],
    forecast_change: float,
    settings: QueueSettings,
) -> None:
    """`messages` are the flagged ones and the replies to the person, in thread order."""
    by_id = {message.id: message for message in messages}
    flagged = [
        (flag, by_id[flag.message_id])
        for flag in flags
        if flag.episode == case.episode and flag.message_id in by_id
    ]
    replies = [
        message
        for message in messages
        if message.person_id != case.person_id and not settings.is_bot(message.name)
    ]
    # No model's opinion of a reply, or of tone, may put one crisis behind another.
    in_crisis = case.level == Level.CRISIS
    trusted = [Help.PERSON] if in_crisis else list(Help)
    last_help = max(
        (message.position for message in replies if message.help in trusted), default=-1
    )
    first = min(
        (message for flag, message in flagged if flag.level == case.level),
        key=lambda message: message.position,
        default=None,
    )
    # Once the message itself is gone, as at the end of a retention period, its answers stand.
    if first:
        case.answered = last_help > first.position or (case.answered and not first.has_text)
        case.staff_reply_seconds = _staff_reply_seconds(first, replies, settings)
    if case.state == State.CLOSED:
        return

    was_answered = case.state == State.ANSWERED
    take_level(case, flags, settings)
    unanswered = [
        (flag, message)
        for flag, message in flagged
        if not flag.handled
        and message.position > last_help
        and (message.has_text or not was_answered)
    ]
    # Replies in this thread say nothing of a flagged message that has been moved to another.
    waits_elsewhere = any(not flag.handled and flag.message_id not in by_id for flag in flags)
    case.awaits_reply = bool(unanswered)
    case.falling = not in_crisis and forecast_change <= -FALLING_BY
    allowance = settings.allowance(case.level)
    asked_for = any(Cause(flag.cause).about == About.REQUEST and not flag.handled for flag in flags)
    if case.level == Level.AMBER and not (asked_for or case.recent_risk):
        if unanswered:
            # Members have had their chance since it was written, whenever it arrived here.
            written = min(min(flag.since, message.written_at) for flag, message in unanswered)
            case.queued_at = written + timedelta(minutes=settings.amber_wait_minutes)
            case.deadline = min(flag.since for flag, _ in unanswered) + allowance
        elif not waits_elsewhere:
            case.state = State.ANSWERED
    credit = case.awaits_reply * NO_REPLY_CREDIT + case.falling * FALLING_CREDIT
    case.rank_time = case.deadline - allowance * credit


def _staff_reply_seconds(
    first: RankedMessage, replies: Sequence[RankedMessage], settings: QueueSettings
) -> float | None:
    for message in replies:
        if message.position > first.position and settings.is_staff(message.name, message.role):
            return max(0.0, (message.written_at - first.written_at).total_seconds())
    return None
