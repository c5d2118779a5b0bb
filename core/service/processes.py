"""A child process that is started again whenever it ends."""

import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from core.service.workers import DASHBOARD, GRACE_SECONDS
from core.settings import Environment

log = logging.getLogger(__name__)

SETTLED_SECONDS = 60  # a process that ran this long did not fail at starting
LONGEST_PAUSE_SECONDS = 30


class Child:
    def __init__(self, name: str, environment: Environment, *options: str) -> None:
        self.name = name
        self._quick_ends = 0
        # -P keeps the working folder off the path, where a stray core.py would hide the package.
        self._command = [sys.executable, "-P", "-m", "core.service.workers", name, *options]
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
        """Call it after `ask_to_stop`, from when its time runs."""
        try:
            self._process.wait(max(self._kill_at - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._restart_at is None:  # or else it is done, and the group's id may be another's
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
        apart = self.name == DASHBOARD
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.PIPE,
            start_new_session=apart,
            process_group=None if apart else 0,
        )
