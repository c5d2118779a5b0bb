"""Checks that messages come in, are scored, and reach someone."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from core import clock
from core.accounts.permissions import Role
from core.alerts.channels import FAILING_FOR
from core.alerts.outbox import Kind, channels_for
from core.doctor.listening import Listening
from core.doctor.problems import Problem, warning
from core.serving import health
from core.settings.environment import Environment
from core.sources.live.config import is_local
from core.sources.live.state import Status, feed_states
from core.sources.summary import counted
from db.accounts.queries import active_accounts, has_role
from db.alerts.queries import channels
from db.cases.tables import Level
from db.doctor.queries import oldest_unsent
from db.scoring import scores, work
from db.scoring.tables import Lane
from db.serving.heartbeats import heartbeats

UNSENT_FOR = timedelta(minutes=5)
_SEE_LOG = "The cause is in the log of `lightkeeper serve`."
_SEE_SOURCES = "The Sources page gives the cause."


def check_workers(session: Session) -> Iterator[Problem]:
    beats = heartbeats(session)
    silent = health.silent_parts(beats)
    start = "Start `lightkeeper serve`. Until then no source is read, and no alert is sent."
    if not beats.keys() & health.STOPPED.keys():
        yield warning("This store has never been served.", start)
        return
    latest = max(beat.at for beat in beats.values())
    if latest > clock.now() + health.SILENT_AFTER:
        yield Problem(
            f"A heartbeat is dated {_shown(latest)}, in the future.",
            "Set the clock of each machine that uses this store: deadlines depend on it.",
        )
    if silent == set(health.STOPPED):
        yield Problem(f"No worker of `serve` is running. The last beat: {_shown(latest)}.", start)
        return
    for part, sentence in health.STOPPED.items():
        if part in silent:
            yield Problem(sentence, _SEE_LOG)
        elif cause := beats[part].problem:
            yield Problem(f"{sentence} {cause}", _SEE_LOG)


def check_scoring(session: Session) -> Iterator[Problem]:
    waiting = work.count_waiting(session, last_lane=Lane.ARCHIVE)
    if (oldest := work.oldest_live(session)) and clock.now() - oldest > health.LAGGING_AFTER:
        yield Problem(
            f"A live message has waited to be scored since {_shown(oldest)}.",
            "Start `lightkeeper serve`. If it is running, add a scorer: see docs/scaling.md.",
        )
    elif waiting and "scorer" in health.silent_parts(heartbeats(session)):
        yield warning(
            f"Not yet scored: {counted(waiting, 'message')}.",
            "Run `lightkeeper score`, or start `lightkeeper serve`.",
        )
    if health.models_keep_failing(session):
        remedy = f"{_SEE_LOG} Once it is mended, run `lightkeeper score --retry-failed`."
        yield Problem(health.MODELS_FAILING, remedy)
    elif failed := len(scores.failed(session)):
        yield warning(
            f"A model failed on {counted(failed, 'message')}, now marked unread.",
            "Run `lightkeeper score --retry-failed`.",
        )


def check_admin(session: Session) -> Iterator[Problem]:
    if not has_role(session, Role.ADMIN):
        yield warning("There is no admin yet.", "Open the link that `lightkeeper serve` prints.")
        return
    admins = active_accounts(session, [Role.ADMIN], clock.now())
    if not any(admin.password_hash or admin.oidc_subject for admin in admins):
        yield Problem("No admin can sign in.", "Run `lightkeeper recover USERNAME`.")


def check_alerts(session: Session) -> Iterator[Problem]:
    rows, now, unsent = channels(session), clock.now(), oldest_unsent(session)
    if not rows:
        yield warning(
            "There is no alert channel, so a crisis is seen only by someone watching the queue.",
            "Add one under Admin → Alerts.",
        )
    elif not channels_for(rows, Kind.OPEN, Level.RED):
        yield warning(
            "No channel hears of red cases.", "Give one to the team, under Admin → Alerts."
        )
    for row in rows:
        if row.failing_since and now - row.failing_since > FAILING_FOR:
            yield Problem(
                f"The channel {row.name!r} has been failing since {_shown(row.failing_since)}.",
                "Admin → Alerts gives the cause. What waits is sent once the channel is mended.",
            )
        elif row.id in unsent and now - unsent[row.id] > UNSENT_FOR:
            yield Problem(
                f"An alert has waited for the channel {row.name!r} since {_shown(unsent[row.id])}.",
                "Start `lightkeeper serve`, which sends it. If it is running, read its log.",
            )
        elif row.tested_at is None:
            history = "failed its last test" if row.problem else "has never been tested"
            yield warning(
                f"The channel {row.name!r} {history}.",
                "Send a test under Admin → Alerts, and see that it arrives.",
            )
        elif row.missed:
            yield warning(
                f"The channel {row.name!r} does not reach all its recipients.",
                "Admin → Alerts says more.",
            )


def check_sources(session: Session) -> Iterator[Problem]:
    for state in feed_states(session):
        source = f"The source {state.source!r}"
        if state.status is Status.PAUSED:
            yield warning(f"{source} is paused.", "Resume it on the Sources page.")
            continue
        if state.status is Status.STOPPED:
            since = f"since {_shown(state.polled_at)}" if state.polled_at else "yet"
            yield Problem(f"{source} has not been read {since}.", _SEE_SOURCES)
        elif state.status is Status.RETRYING:
            yield warning(f"{source} failed at its last poll.", _SEE_SOURCES)
        if state.refusals:
            yield Problem(f"{source} sent messages that could not be read.", _SEE_SOURCES)
        for variable in state.unset_variables:
            yield warning(f"{source} needs {variable}, which is not set here.", "Set it for serve.")


def check_address(session: Session) -> Iterator[Problem]:
    last = Listening.load(session)
    remedy = "Put a TLS proxy in front, with an https LIGHTKEEPER_PUBLIC_URL: see docs/deploy.md."
    exposed = "so passwords and members' words cross the network unencrypted."
    if last.host and not is_local(last.host) and not last.public_url.startswith("https:"):
        yield Problem(f"`serve` last listened on {last.host} without TLS, {exposed}", remedy)
        return
    for address in (Environment().public_url or "", last.public_url):
        if address.startswith("http:") and not is_local(urlsplit(address).hostname or ""):
            yield Problem(f"People open {address}, {exposed}", remedy)
            return


def _shown(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
