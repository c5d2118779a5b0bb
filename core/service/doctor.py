"""`lightkeeper doctor`: checks of the machine, of the store, and that a message reaches someone.

A check yields the problems that it finds. One that cannot run is a failure, and does not stop the
others.
"""

import difflib
import os
import shlex
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from classifiers.encoder.cache import encoder_folder, is_whole
from classifiers.encoder.weights import BASES, MULTILINGUAL, SHIPPED, find_base
from classifiers.errors import ModelError
from classifiers.lexicon.liwc import read_liwc
from core import clock
from core.accounts.access import Role
from core.accounts.oidc import configured_provider
from core.cases.alerts.channels import FAILING_FOR
from core.cases.alerts.outbox import AlertKind, channels_for
from core.errors import InvalidInputError, LightkeeperError
from core.ingest.forgetting.register import BACKED_UP
from core.logs import summarise
from core.phrasing import counted
from core.scoring.second_reader.client import NO_CONSENT, TEST_QUESTION, configured_reader
from core.scoring.second_reader.questions import SecondReaderError
from core.scoring.second_reader.reading import SecondReaderState, unreserved
from core.service import health
from core.service.address import Listening
from core.service.health import LEAST_ROOM
from core.settings import PREFIX, SECRET_PREFIX, Environment, variable_of
from core.sources.live.admin import FeedStatus, feed_states
from core.sources.live.config import is_local
from core.store import explained
from db.accounts import active_accounts, has_role
from db.cases.alerts import channels
from db.engine import companion_file, read_only, sqlite_file
from db.schema import ROOM_TO_UPGRADE, UPGRADE_COPY_ENDING
from db.scoring import queue, scores
from db.service import integrity
from db.service.backup_files import StepProgress, no_progress
from db.service.drafts import SPARE_BYTES
from db.service.health import heartbeats, last_audited, oldest_unsent
from db.tables.cases import Level
from db.tables.scoring import Lane
from db.versions import known_versions, version_of

_SEE_SETTINGS = "Correct it where Lightkeeper is started: see docs/settings.md."
_AMPLE_ROOM = 10**9
MOUNTS = Path("/proc/self/mounts")
_NETWORKED = ("nfs", "cifs", "smb", "9p", "fuse.sshfs")

_BACKUP_EVERY = timedelta(days=8)
_REBUILD = "Someone has changed its schema. Undo that, or restore a backup from before."

_UNSENT_FOR = timedelta(minutes=5)
_SEE_LOG = "The cause is in the log of `lightkeeper serve`."
_SEE_READER = "See docs/second-reader.md. First labels and alerts do not depend on it."
_SEE_SOURCES = "The Sources page gives the cause."


class Problem(NamedTuple):
    """Operators paste these into requests for help: no member's words, and no secret."""

    sentence: str
    remedy: str
    is_failure: bool = True


class CheckResult(NamedTuple):
    name: str
    problems: list[Problem] | None  # None when it was not checked


def examine(*, quick: bool = False, progress: StepProgress = no_progress) -> Iterator[CheckResult]:
    try:
        environment = Environment()
    except InvalidInputError as error:
        yield CheckResult("Settings", [Problem(str(error), _SEE_SETTINGS)])
        return
    url = environment.store_url
    for name, check in machine_checks().items():
        yield CheckResult(name, _run(partial(check, environment)))
    unusable = _run(partial(_on_store, url, _check_schema))
    yield CheckResult("Store", unusable)
    for name, store_check in store_checks(environment).items():
        if unusable or (quick and name == "Integrity"):
            yield CheckResult(name, None)
        else:
            progress(f"Checking: {name}", None)
            yield CheckResult(name, _run(partial(_on_store, url, store_check)))


def machine_checks() -> dict[str, Callable[[Environment], Iterable[Problem]]]:
    """These need no working store."""
    return {
        "Settings": check_settings,
        "Disk space": check_disks,
        "File modes": check_files,
        "Models": check_models,
    }


def store_checks(environment: Environment) -> dict[str, Callable[[Session], Iterable[Problem]]]:
    has_reader = environment.reader_url or environment.reader_model
    return {
        "Structure": check_structure,
        "Workers": check_workers,
        "Scoring": check_scoring,
        "Alerts": check_alerts,
        "Sources": partial(check_sources, environment),
        **({"Second reader": partial(check_second_reader, environment)} if has_reader else {}),
        "Admin": check_admin,
        "TLS": partial(check_address, environment.public_url),
        "Backups": check_backups,
        "Integrity": check_integrity,  # last, since it reads everything
    }


def check_settings(environment: Environment) -> Iterator[Problem]:
    known = list(map(variable_of, Environment.model_fields))
    for name in sorted({name.upper() for name in os.environ} - set(known)):
        if name.startswith(PREFIX) and not name.startswith(SECRET_PREFIX):
            [nearest] = difflib.get_close_matches(name, known, n=1, cutoff=0)
            yield _warning(f"{name} is no setting, and is ignored.", f"The nearest is {nearest}.")
    for read in (
        lambda: configured_provider(environment),
        lambda: environment.base_model and find_base(environment.base_model),
        lambda: environment.liwc and read_liwc(environment.liwc),
    ):
        try:
            read()
        except (InvalidInputError, ModelError) as error:
            yield Problem(str(error), _SEE_SETTINGS)


def check_disks(environment: Environment) -> Iterator[Problem]:
    store = sqlite_file(environment.store_url)
    wanted = {_nearest_folder(environment.home): _AMPLE_ROOM}
    if store and store.is_file():
        to_upgrade = int(store.stat().st_size * ROOM_TO_UPGRADE) + SPARE_BYTES
        wanted[_nearest_folder(store)] = max(_AMPLE_ROOM, to_upgrade)
        if _file_system(store).startswith(_NETWORKED):
            yield Problem(
                "The SQLite store is on a network file system, where it can be corrupted.",
                "Move it to a local disk, or to PostgreSQL.",
            )
    for folder, ample in wanted.items():
        if (free := shutil.disk_usage(folder).free) < ample:
            yield Problem(
                f"The disk of {folder} has {free / 1e6:,.0f} MB free.",
                f"Free some: running and upgrading want {ample / 1e6:,.0f} MB.",
                is_failure=free < LEAST_ROOM,
            )


def check_files(environment: Environment) -> Iterator[Problem]:
    private = [environment.home / "uploads", environment.evaluation_cache]
    written = [_nearest_folder(environment.home)]
    if store := sqlite_file(environment.store_url):
        files = [companion_file(store, ending) for ending in ("", "-wal", "-shm")]
        private += [*files, companion_file(store, UPGRADE_COPY_ENDING)]
        written += [*files, _nearest_folder(store)]
    for path in filter(Path.exists, private):
        if (mode := path.stat().st_mode) & (stat.S_IRWXG | stat.S_IRWXO):
            yield Problem(
                f"{path} is open to other users (mode {stat.S_IMODE(mode):o}).",
                f"Run: chmod go= {shlex.quote(str(path))}",
                is_failure=bool(mode & stat.S_IRWXO),  # a group may be meant to share it
            )
    for path in filter(Path.exists, dict.fromkeys(written)):
        if not os.access(path, os.W_OK):
            yield Problem(
                f"This user may not write to {path}.",
                "Run Lightkeeper as its owner, or change the owner with chown.",
            )


def check_models(environment: Environment) -> Iterator[Problem]:
    cache = environment.model_cache
    english, multilingual = folders = [
        encoder_folder(cache, SHIPPED, base) for base in BASES.values()
    ]
    remedy = "Run `lightkeeper score`, with a network or LIGHTKEEPER_BASE_MODEL, to build them."
    if not english.exists():
        yield _warning(f"The models are not yet built in {cache}.", remedy)
    elif not multilingual.exists():
        yield _warning(
            "The models for other languages are not built, so a crisis in one waits as unread.",
            f"{remedy} That folder needs a `{MULTILINGUAL.subfolder}` folder: see docs/deploy.md.",
        )
    for folder in folders:
        if folder.exists() and not is_whole(folder):
            yield Problem(f"The models in {folder} are damaged.", remedy)


def check_structure(session: Session) -> Iterator[Problem]:
    connection = session.connection()
    if not integrity.may_write(connection):
        yield Problem(
            "PostgreSQL does not let this user write to the store.",
            "Connect as the database's owner, and to the primary server.",
        )
    if missing := integrity.missing_parts(connection):
        yield Problem(f"The store lacks: {', '.join(missing)}.", _REBUILD)
    elif behind := integrity.sequences_behind(connection):
        yield Problem(
            f"New rows would be given ids that are taken, in: {', '.join(behind)}.",
            "Back up, and restore to a new store, which sets the sequences.",
        )


def check_integrity(session: Session) -> Iterator[Problem]:
    if not integrity.is_undamaged(session.connection()):
        yield Problem(
            "The store is damaged.",
            "Stop `lightkeeper serve`, keep the store's files, and restore a backup.",
        )


def check_backups(session: Session) -> Iterator[Problem]:
    last = last_audited(session, BACKED_UP)
    remedy = "Run `lightkeeper backup` each night: see docs/operating.md."
    if last is None:
        yield _warning("`lightkeeper backup` has never been run on this store.", remedy)
    elif clock.now() - last > _BACKUP_EVERY:
        yield _warning(f"The last backup was made on {last:%Y-%m-%d}.", remedy)


def check_workers(session: Session) -> Iterator[Problem]:
    beats = heartbeats(session)
    silent = health.silent_workers(beats)
    start = "Start `lightkeeper serve`. Until then no source is read, and no alert is sent."
    if not beats.keys() & health.STOPPED.keys():
        yield _warning("This store has never been served.", start)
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
    waiting = queue.count_waiting(session, last_lane=Lane.ARCHIVE)
    if (oldest := queue.oldest_live(session)) and clock.now() - oldest > health.LAGGING_AFTER:
        yield Problem(
            f"A live message has waited to be scored since {_shown(oldest)}.",
            "Start `lightkeeper serve`. If it is running, add a scorer: see docs/scaling.md.",
        )
    elif waiting and "scorer" in health.silent_workers(heartbeats(session)):
        yield _warning(
            f"Not yet scored: {counted(waiting, 'message')}.",
            "Run `lightkeeper score`, or start `lightkeeper serve`.",
        )
    if health.models_keep_failing(session):
        remedy = f"{_SEE_LOG} Once it is mended, run `lightkeeper score --retry-failed`."
        yield Problem(health.MODELS_FAILING, remedy)
    elif failed := len(scores.failed(session)):
        yield _warning(
            f"A model failed on {counted(failed, 'message')}, now marked unread.",
            "Run `lightkeeper score --retry-failed`.",
        )


def check_admin(session: Session) -> Iterator[Problem]:
    if not has_role(session, Role.ADMIN):
        yield _warning("There is no admin yet.", "Open the link that `lightkeeper serve` prints.")
        return
    admins = active_accounts(session, [Role.ADMIN], clock.now())
    if not any(admin.password_hash or admin.oidc_subject for admin in admins):
        yield Problem("No admin can sign in.", "Run `lightkeeper recover USERNAME`.")


def check_alerts(session: Session) -> Iterator[Problem]:
    rows, now, unsent = channels(session), clock.now(), oldest_unsent(session)
    if not rows:
        yield _warning(
            "There is no alert channel, so a crisis is seen only by someone watching the queue.",
            "Add one under Admin → Alerts.",
        )
    elif not channels_for(rows, AlertKind.OPEN, Level.RED):
        yield _warning(
            "No channel hears of red cases.", "Give one to the team, under Admin → Alerts."
        )
    for row in rows:
        if row.failing_since and now - row.failing_since > FAILING_FOR:
            yield Problem(
                f"The channel {row.name!r} has been failing since {_shown(row.failing_since)}.",
                "Admin → Alerts gives the cause. What waits is sent once the channel is mended.",
            )
        elif row.id in unsent and now - unsent[row.id] > _UNSENT_FOR:
            yield Problem(
                f"An alert has waited for the channel {row.name!r} since {_shown(unsent[row.id])}.",
                "Start `lightkeeper serve`, which sends it. If it is running, read its log.",
            )
        elif row.tested_at is None:
            history = "failed its last test" if row.problem else "has never been tested"
            yield _warning(
                f"The channel {row.name!r} {history}.",
                "Send a test under Admin → Alerts, and see that it arrives.",
            )
        elif row.missed:
            yield _warning(
                f"The channel {row.name!r} does not reach all its recipients.",
                "Admin → Alerts says more.",
            )


def check_sources(environment: Environment, session: Session) -> Iterator[Problem]:
    for state in feed_states(session, environment):
        source = f"The source {state.source!r}"
        if state.status is FeedStatus.PAUSED:
            yield _warning(f"{source} is paused.", "Resume it on the Sources page.")
            continue
        if state.status is FeedStatus.STOPPED:
            since = f"since {_shown(state.polled_at)}" if state.polled_at else "yet"
            yield Problem(f"{source} has not been read {since}.", _SEE_SOURCES)
        elif state.status is FeedStatus.RETRYING:
            yield _warning(f"{source} failed at its last poll.", _SEE_SOURCES)
        if state.refusals:
            yield Problem(f"{source} sent messages that could not be read.", _SEE_SOURCES)
        for variable in state.unset_variables:
            yield _warning(
                f"{source} needs {variable}, which is not set here.", "Set it for serve."
            )


def check_second_reader(environment: Environment, session: Session) -> Iterator[Problem]:
    """It is asked about an invented message, and not even that without consent."""
    if (reader := configured_reader(environment)) is None:
        yield _warning("LIGHTKEEPER_READER_MODEL is set without an address.", _SEE_SETTINGS)
        return
    if reader.is_unencrypted:
        exposed = "Members' words cross the network to the second reader unencrypted."
        yield _warning(exposed, "Give it an https address.")
    if not reader.may_be_asked(session):
        yield Problem(NO_CONSENT, "")
        return
    state, beats = SecondReaderState.load(session), heartbeats(session)
    try:
        reader.ask(TEST_QUESTION)
    except SecondReaderError as error:
        yield Problem(f"The second reader failed on a test message. {error}", _SEE_READER)
    else:
        if state.problem and not state.outage:
            yield Problem(f"The second reader fails on real messages. {state.problem}", _SEE_READER)
    is_served = "scorer" not in health.silent_workers(beats)
    if is_served and health.silent_workers(beats, [health.SECOND_READER]):
        yield Problem(health.SECOND_READER_STOPPED, "Restart `serve` with these same settings.")
    if state.spent(clock.now()) >= unreserved(environment.reader_per_hour):
        yield _warning(
            "The second reader has used most of this hour's budget, so amber threads wait.",
            "Raise LIGHTKEEPER_READER_PER_HOUR, if its server can take more.",
        )


def check_address(public_url: str | None, session: Session) -> Iterator[Problem]:
    last = Listening.load(session)
    remedy = "Put a TLS proxy in front, with an https LIGHTKEEPER_PUBLIC_URL: see docs/deploy.md."
    exposed = "so passwords and members' words cross the network unencrypted."
    if last.host and not is_local(last.host) and not last.public_url.startswith("https:"):
        yield Problem(f"`serve` last listened on {last.host} without TLS, {exposed}", remedy)
        return
    for address in (public_url or "", last.public_url):
        if address.startswith("http:") and not is_local(urlsplit(address).hostname or ""):
            yield Problem(f"People open {address}, {exposed}", remedy)
            return


def _warning(sentence: str, remedy: str) -> Problem:
    return Problem(sentence, remedy, is_failure=False)


def _nearest_folder(path: Path) -> Path:
    return next(place for place in (path.resolve(), *path.resolve().parents) if place.is_dir())


def _file_system(path: Path) -> str:
    """Its kind, on Linux."""
    lines = MOUNTS.read_text(errors="replace").splitlines() if MOUNTS.exists() else []
    kinds = {Path(line.split()[1].replace(r"\040", " ")): line.split()[2] for line in lines}
    return next((kinds[place] for place in path.resolve().parents if place in kinds), "")


def _shown(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def _check_schema(session: Session) -> Iterator[Problem]:
    version, newest = version_of(session.connection()), known_versions()[-1]
    if version is None:
        yield Problem(
            "The database is empty.",
            "Check LIGHTKEEPER_DB. `lightkeeper serve` starts a new store in it.",
        )
    elif version != newest:
        yield _warning(
            f"The store has schema {version}, and this release {newest}.",
            "Restart `lightkeeper serve`, which upgrades it. On PostgreSQL, back up first.",
        )


def _on_store(url: str, check: Callable[[Session], Iterable[Problem]]) -> Iterator[Problem]:
    with explained(to_operator=True), read_only(url) as session:
        yield from check(session)


def _run(check: Callable[[], Iterable[Problem]]) -> list[Problem]:
    problems = []
    try:
        for problem in check():
            problems.append(problem)
    except LightkeeperError as error:  # its words hold the remedy
        problems.append(Problem(str(error), ""))
    except Exception as error:
        problems.append(
            Problem(f"This could not be checked ({summarise(error)}).", "Mend the rest first.")
        )
    return problems
