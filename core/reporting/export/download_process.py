"""Making an export's file in a process of its own, where it cannot hold up the pages' threads."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import ClassVar
from weakref import WeakSet

from core.errors import UnavailableError
from core.logs import configure_logging, explain, summarise
from core.reporting.export.request import ExportRequest
from core.store import Store
from db.engine import open_engine
from db.threads.filters import Selection

MOST_AT_ONCE = 4
_PIECE_BYTES = 2**20
_NICENESS = 5
_EXPLAINED = 3  # the exit status when its last line of errors is fit to show


class Download:
    """Holds one of a few places, and then a process, until it is closed."""

    _open: ClassVar[WeakSet["Download"]] = WeakSet()
    _counting = threading.Lock()

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        with self._counting:
            if len(self._open) >= MOST_AT_ONCE:
                raise UnavailableError(
                    f"{MOST_AT_ONCE} exports are being downloaded. Try again when one has ended."
                )
            self._open.add(self)

    def start(self, store: Store, request: ExportRequest, selection: Selection) -> None:
        # -P keeps the working folder off the path, where a stray core.py would hide the package.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        assert self._process.stdin
        with self._process.stdin as told:  # not as arguments, which other users can read
            pickle.dump((store.environment, request, selection), told)

    def __iter__(self) -> Iterator[bytes]:
        assert self._process and self._process.stdout and self._process.stderr
        while piece := self._process.stdout.read(_PIECE_BYTES):
            yield piece
        said = self._process.stderr.read().decode(errors="replace").splitlines()
        if status := self._process.wait():
            cause = said[-1] if status == _EXPLAINED else f"Its process ended with status {status}."
            raise UnavailableError(f"The export broke off. {cause}")

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()
        with self._counting:
            self._open.discard(self)


def _write_to_parent() -> None:
    from core.reporting.export.writing import write_table

    environment, request, selection = pickle.load(sys.stdin.buffer)
    # Not `Store.open`: the parent has checked the tables.
    with Store(open_engine(environment.store_url), environment) as store:
        sys.stdout.buffer.writelines(write_table(store, request, selection, lambda *_: None))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    configure_logging()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        _write_to_parent()
    except Exception as error:
        print(explain(error) or summarise(error), file=sys.stderr)
        sys.exit(_EXPLAINED)
