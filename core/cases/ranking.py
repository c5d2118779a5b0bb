"""A case's level, deadline and place in the queue, worked out from its flags and its replies."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from core.cases.concerns import concerns_of_case, has_content_to_check
from core.cases.reasons import RECEIVED, About, Cause
from core.cases.settings import QueueSettings
from core.levels import gravest
from db.cases.exchanges import Help, RankedMessage, ReplyFilter
from db.tables.cases import CaseRow, FlagRow, Level, State

# Credits are shares of the time that the level allows, so none outweighs a long wait.
NO_REPLY_CREDIT = 1 / 3
FALLING_CREDIT = 1 / 5
FALLING_BY = 0.1  # on the tone scale from -1 to 1
# Long enough to lead any morning's backlog, and yet no other crisis is passed for ever.
IMMINENT_CREDIT = timedelta(hours=24)

Flagged = Sequence[tuple[FlagRow, RankedMessage]]


def take_level(case: CaseRow, flags: Sequence[FlagRow], settings: QueueSettings) -> None:
    """An open case has the highest level among its unhandled flags."""
    waiting = [flag for flag in flags if not flag.handled]
    case.level = gravest(*(flag.level for flag in waiting))
    leading = [flag for flag in waiting if flag.level == case.level]
    case.message_id = max(leading, key=_claim_to_lead).message_id
    case.concerns = concerns_of_case(waiting)
    case.imminent = case.level == Level.CRISIS and any(flag.imminent for flag in leading)
    case.to_check = (
        case.level == Level.AMBER
        and has_content_to_check(case.concerns)
        and not _skips_the_wait(case, waiting)
    )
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
        if flag.episode == case.episode and flag.message_id in by_id and flag.cause != Cause.CONTENT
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
    case.awaits_reply = bool(unanswered)
    case.falling = not in_crisis and forecast_change <= -FALLING_BY
    waiting = [flag for flag in flags if not flag.handled]
    if case.level == Level.AMBER and not _skips_the_wait(case, waiting):
        if case.to_check:
            _wait_for_a_check(case, waiting, unanswered, settings)
        elif unanswered:
            case.queued_at, case.deadline = _wait_for_replies(unanswered, settings)
        # Replies in this thread say nothing of a flagged message that has been moved to another.
        elif all(flag.message_id in by_id for flag in waiting):
            case.state = State.ANSWERED
    credit = case.awaits_reply * NO_REPLY_CREDIT + case.falling * FALLING_CREDIT
    case.rank_time = case.deadline - settings.allowance(case.level) * credit
    if case.imminent:
        case.rank_time -= IMMINENT_CREDIT


def _claim_to_lead(flag: FlagRow) -> tuple[bool, bool, datetime, int]:
    """Within a level: the person's own words, then the nearest danger, then the latest."""
    return flag.cause not in RECEIVED, flag.imminent, flag.since, flag.message_id


def _skips_the_wait(case: CaseRow, waiting: Sequence[FlagRow]) -> bool:
    """Such an amber case enters the queue at once, and no reply takes it out."""
    about = {Cause(flag.cause).about for flag in waiting}
    is_asked_for = About.REQUEST in about or About.CHILD in about
    return is_asked_for or (bool(case.recent_risk) and about != {About.CONTENT})


def _wait_for_replies(unanswered: Flagged, settings: QueueSettings) -> tuple[datetime, datetime]:
    """When amber enters the queue, and its deadline."""
    # Members have had their chance since it was written, whenever it arrived here.
    written = min(min(flag.since, message.written_at) for flag, message in unanswered)
    return (
        written + timedelta(minutes=settings.amber_wait_minutes),
        min(flag.since for flag, _ in unanswered) + settings.allowance(Level.AMBER),
    )


def _wait_for_a_check(
    case: CaseRow, waiting: Sequence[FlagRow], unanswered: Flagged, settings: QueueSettings
) -> None:
    """It enters the queue at its deadline, or sooner if its writer's distress puts it there."""
    since = min(flag.since for flag in waiting if has_content_to_check(flag.concerns))
    case.queued_at = case.deadline = since + timedelta(minutes=settings.content_minutes)
    if unanswered:
        queued_at, deadline = _wait_for_replies(unanswered, settings)
        case.queued_at, case.deadline = min(case.queued_at, queued_at), min(case.deadline, deadline)


def _staff_reply_seconds(
    first: RankedMessage, replies: Sequence[RankedMessage], settings: QueueSettings
) -> float | None:
    for message in replies:
        if message.position > first.position and settings.is_staff(message.name, message.role):
            return max(0.0, (message.written_at - first.written_at).total_seconds())
    return None
