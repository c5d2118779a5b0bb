"""Where alerts go, and whether they are getting there."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases.alerts import sending
from core.cases.alerts.delivery import note_success
from core.cases.alerts.outbox import AlertKind, channels_for, pass_on
from core.cases.alerts.wording import headline
from core.errors import ConflictError, InvalidInputError, NotFoundError, UnavailableError
from core.store import Store
from core.typed_input import typed_text
from db.cases import alerts
from db.tables.alerts import ChannelRow
from db.tables.cases import Level

FAILING_FOR = timedelta(minutes=1)  # before it is worth a banner


class Audience(NamedTuple):
    second_contact: bool = False
    crisis_only: bool = False


@dataclass(frozen=True, slots=True)
class Channel:
    """Without its URL, which is a secret."""

    id: int
    name: str
    service: str
    audience: Audience
    hears_of_red: bool
    tested_at: datetime | None
    failing_since: datetime | None
    problem: str | None
    missed: str | None
    waiting: int


@dataclass(frozen=True, slots=True)
class SentAlert:
    at: datetime
    text: str
    case_id: int | None
    channels: int
    delivered: int
    awaits_channel: bool


def list_channels(store: Store, actor: Actor) -> list[Channel]:
    require(store, actor, Permission.MANAGE_ALERTS)
    with store.read() as session:
        rows, waiting = alerts.channels(session), alerts.unsent_counts(session)
        return [
            Channel(
                id=row.id,
                name=row.name,
                service=row.service,
                audience=Audience(row.second_contact, row.crisis_only),
                hears_of_red=row in channels_for(rows, AlertKind.OPEN, Level.RED),
                tested_at=row.tested_at,
                failing_since=row.failing_since,
                problem=row.problem,
                missed=row.missed,
                waiting=waiting.get(row.id, 0),
            )
            for row in rows
        ]


def add_channel(
    store: Store,
    actor: Actor,
    name: str,
    url: str,
    second_contact: bool = False,
    crisis_only: bool = False,
) -> int:
    """A second contact hears only of overdue crises, and of Lightkeeper's own trouble."""
    require(store, actor, Permission.MANAGE_ALERTS)
    name, url = typed_text(name, "The channel's name"), typed_text(url, "The channel's URL")
    channel = ChannelRow(name=name, url=url, service=sending.service_of(url))
    channel.second_contact, channel.crisis_only = second_contact, crisis_only
    with store.write() as session:
        _check_name(session, name)
        session.add(channel)
        session.flush()
        pass_on(session, alerts.take_stranded(session))
        record(session, actor, "alerts.add_channel", channel=channel.id, service=channel.service)
    return channel.id


def change_channel(
    store: Store,
    actor: Actor,
    channel_id: int,
    *,
    name: str | None = None,
    url: str | None = None,
    audience: Audience | None = None,
) -> None:
    """Change only what is given. The alerts that wait for the channel go to a new URL."""
    require(store, actor, Permission.MANAGE_ALERTS)
    name = None if name is None else typed_text(name, "The channel's name")
    url = None if url is None else typed_text(url, "The channel's URL")
    service = url and sending.service_of(url)
    with store.write() as session:
        channel = _find(session, channel_id)
        _check_name(session, name, but=channel)
        channel.name = name or channel.name
        if audience:
            channel.second_contact, channel.crisis_only = audience
        if url and service:
            channel.url, channel.service = url, service
            note_success(channel, clock.now())  # the old URL's failures say nothing of this one
            channel.tested_at = channel.missed = None
            alerts.drop_retries(session, channel_id)
        if name or url or audience:
            record(
                session, actor, "alerts.change_channel", channel=channel_id, service=channel.service
            )


def remove_channel(store: Store, actor: Actor, channel_id: int) -> None:
    """What waits for it goes to the other channels, or to the next one that is added."""
    require(store, actor, Permission.MANAGE_ALERTS)
    with store.write() as session:
        waiting = alerts.waiting_for(session, channel_id)
        alerts.delete_channel(session, _find(session, channel_id))
        pass_on(session, waiting)
        record(session, actor, "alerts.remove_channel", channel=channel_id, waiting=len(waiting))


def send_test(store: Store, actor: Actor, channel_id: int) -> None:
    """Raises UnavailableError, with the cause, unless the service takes the message."""
    require(store, actor, Permission.MANAGE_ALERTS)
    with store.read() as session:
        url = _find(session, channel_id).url
    link = f"{store.environment.dashboard_url}/queue"
    body = f"This is a test. Check that the link opens the queue. {link}"
    missed = problem = None
    try:
        missed = sending.send(
            url, sending.AlertText("Lightkeeper: test", body, mentions=True)
        ).missed
    except UnavailableError as error:
        problem = str(error)
    with store.write() as session:
        channel = _find(session, channel_id)
        if channel.url != url:
            raise ConflictError("The channel's URL was changed during the test. Test it again.")
        if channel.failing_since and not problem:
            note_success(channel, clock.now())
        channel.tested_at = None if problem else clock.now()
        channel.problem, channel.missed = problem, missed
        record(session, actor, "alerts.test_channel", channel=channel_id, passed=not problem)
    if problem:
        raise UnavailableError(problem)


def needs_test(store: Store, actor: Actor) -> bool:
    """Whether to remind the team that no channel has been shown to work."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        return not any(channel.tested_at for channel in alerts.channels(session))


def recent_alerts(store: Store, actor: Actor, limit: int = 20) -> list[SentAlert]:
    require(store, actor, Permission.MANAGE_ALERTS)
    with store.read() as session:
        return [
            SentAlert(
                alert.created_at,
                headline(alert),
                alert.case_id,
                addressed,
                sent,
                bool(alert.awaits_channel),
            )
            for alert, addressed, sent in alerts.latest_alerts(session, limit)
        ]


def channel_problems(session: Session) -> list[str]:
    """For the health check, which anyone may read: so it names no channel."""
    since = clock.now() - FAILING_FOR
    failing = (row.failing_since and row.failing_since < since for row in alerts.channels(session))
    return ["Alerts are not getting through to one of the channels."] if any(failing) else []


def _check_name(session: Session, name: str | None, but: ChannelRow | None = None) -> None:
    if any(other.name == name for other in alerts.channels(session) if other is not but):
        raise InvalidInputError("Another channel has this name.")


def _find(session: Session, channel_id: int) -> ChannelRow:
    channel = session.get(ChannelRow, channel_id)
    if channel is None:
        raise NotFoundError(f"There is no alert channel {channel_id}.")
    return channel
