"""Child processes that can be restarted, and that end when their parent does.

The parent holds a pipe to the child's standard input. Closing it asks the child to stop, and the
system closes it however the parent ends.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from core.settings import Environment

log = logging.getLogger(__name__)

DASHBOARD = "dashboard"
GRACE_SECONDS = 8  # from being asked to stop to being killed
SETTLED_SECONDS = 60  # a process that ran this long did not fail at starting
LONGEST_PAUSE_SECONDS = 30


class ChildProcess:
    """`python -m` with `arguments`. The module must call `end_with_parent`."""

    def __init__(self, name: str, environment: Environment, *arguments: str) -> None:
        self.name = name
        self._quick_ends = 0
        # -P keeps the working folder off the path, where a stray core.py would hide the package.
        self._command = [sys.executable, "-P", "-m", *arguments]
        self._environment = environment.for_child()
        self._restart_at: float | None = None
        self._start()

    @property
    def age(self) -> float:
        return time.monotonic() - self._started_at

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def keeps_ending(self) -> bool:
        return self._quick_ends >= 3 and self.age < SETTLED_SECONDS

    def keep_running(self) -> None:
        if self.is_running:
            return
        if self._restart_at is None:
            self._end_descendants()
            self._quick_ends = self._quick_ends + 1 if self.age < SETTLED_SECONDS else 1
            pause = min(2 ** (self._quick_ends - 1) - 1, LONGEST_PAUSE_SECONDS)
            self._restart_at = time.monotonic() + pause
            status = self._process.returncode
            log.error("The %s process ended with status %d, and will restart.", self.name, status)
        if time.monotonic() >= self._restart_at:
            self.ask_to_stop()
            self._restart_at = None
            self._start()

    def kill(self) -> None:
        self._process.kill()

    def ask_to_stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._kill_at = time.monotonic() + GRACE_SECONDS + 1

    def wait(self) -> None:
        """Call it after `ask_to_stop`, which starts the grace period."""
        try:
            self._process.wait(max(self._kill_at - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._restart_at is None:  # else that is done, and the group's id may have been reused
            self._end_descendants()

    def _end_descendants(self) -> None:
        """Such as a build of the models, which would run on beside the next one."""
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGTERM)

    def _start(self) -> None:
        self._started_at = time.monotonic()
        # Each is in a group of its own, so that Ctrl+C reaches the supervisor alone. Linux shares
        # the cores evenly between sessions, and heeds niceness only within one: so the workers
        # stay in ours, and the dashboard has its own share however busy they are.
        has_own_session = self.name == DASHBOARD
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.PIPE,
            start_new_session=has_own_session,
            process_group=None if has_own_session else 0,
        )


def end_with_parent() -> None:
    """Call it first in a child: it gets SIGTERM when its parent asks it to stop, or has gone."""
    threading.Thread(target=_stop_when_closed, args=(_take_pipe(),), daemon=True).start()


def _take_pipe() -> int:
    """Move the parent's pipe off standard input.

    On Windows, numpy hangs while loading if a thread is reading standard input (numpy#24290).
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _stop_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
