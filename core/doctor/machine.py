"""Checks of the environment, the disks and the model cache, which need no working store."""

import difflib
import os
import shlex
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from classifiers.encoder.cache import encoder_folder, is_whole
from classifiers.encoder.weights import BASES, MULTILINGUAL, SHIPPED, find_base
from classifiers.errors import ModelError
from classifiers.lexicon.liwc import read_liwc
from core.accounts.oidc import configured_provider
from core.doctor.problems import Problem, warning
from core.errors import InvalidInputError
from core.serving.health import LEAST_ROOM
from core.settings.environment import Environment
from core.sources.live.config import SECRET_PREFIX
from db.backup.drafts import SPARE_BYTES
from db.backup.upgrade_copy import ENDING, ROOM_TO_UPGRADE
from db.existing import beside, sqlite_file

SEE_SETTINGS = "Correct it where Lightkeeper is started: see docs/settings.md."
AMPLE_ROOM = 10**9
MOUNTS = Path("/proc/self/mounts")
_NETWORKED = ("nfs", "cifs", "smb", "9p", "fuse.sshfs")


def check_settings(environment: Environment) -> Iterator[Problem]:
    known = [f"LIGHTKEEPER_{name.upper()}" for name in Environment.model_fields]
    for name in sorted({name.upper() for name in os.environ} - set(known)):
        if name.startswith("LIGHTKEEPER_") and not name.startswith(SECRET_PREFIX):
            [nearest] = difflib.get_close_matches(name, known, n=1, cutoff=0)
            yield warning(f"{name} is no setting, and is ignored.", f"The nearest is {nearest}.")
    for read in (
        configured_provider,
        lambda: environment.base_model and find_base(environment.base_model),
        lambda: environment.liwc and read_liwc(environment.liwc),
    ):
        try:
            read()
        except (InvalidInputError, ModelError) as error:
            yield Problem(str(error), SEE_SETTINGS)


def check_disks(environment: Environment) -> Iterator[Problem]:
    store = sqlite_file(environment.store_url)
    wanted = {_nearest_folder(environment.home): AMPLE_ROOM}
    if store and store.is_file():
        to_upgrade = int(store.stat().st_size * ROOM_TO_UPGRADE) + SPARE_BYTES
        wanted[_nearest_folder(store)] = max(AMPLE_ROOM, to_upgrade)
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
        files = [beside(store, ending) for ending in ("", "-wal", "-shm")]
        private += [*files, beside(store, ENDING)]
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
        yield warning(f"The models are not yet built in {cache}.", remedy)
    elif not multilingual.exists():
        yield warning(
            "The models for other languages are not built, so a crisis in one waits as unread.",
            f"{remedy} That folder needs a `{MULTILINGUAL.subfolder}` folder: see docs/deploy.md.",
        )
    for folder in folders:
        if folder.exists() and not is_whole(folder):
            yield Problem(f"The models in {folder} are damaged.", remedy)


def _nearest_folder(path: Path) -> Path:
    return next(place for place in (path.resolve(), *path.resolve().parents) if place.is_dir())


def _file_system(path: Path) -> str:
    """Its kind, on Linux."""
    lines = MOUNTS.read_text(errors="replace").splitlines() if MOUNTS.exists() else []
    kinds = {Path(line.split()[1].replace(r"\040", " ")): line.split()[2] for line in lines}
    return next((kinds[place] for place in path.resolve().parents if place in kinds), "")
