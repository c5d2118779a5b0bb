"""How each process under the supervisor starts: `python -m core.serving.child NAME [OPTIONS]`."""

import os
import runpy
import signal
import sys
import threading
import time
from pathlib import Path

from core.errors import LightkeeperError

DASHBOARD = "dashboard"
JOB = "job"  # one that someone asked for, under the jobs process
GRACE_SECONDS = 8


def main() -> None:
    name = sys.argv.pop(1)
    threading.Thread(target=_end_with_the_supervisor, args=(_take_input(),), daemon=True).start()
    if name == DASHBOARD:
        runpy.run_module(DASHBOARD, run_name="__main__")  # by name: core may not import it
        return
    # Not the recurring jobs: they write often, and all others would wait for their turn to end.
    if name == JOB and hasattr(os, "nice"):
        os.nice(10)
    try:
        _work(name)
    except LightkeeperError as error:
        sys.exit(f"Error: {error}")


def _work(name: str) -> None:
    from core.logs import configure_logging
    from core.serving.pulse import Pulse
    from core.serving.workers import WORKERS
    from core.store import Store

    configure_logging()
    if name == JOB:
        from core.jobs.worker import run_in_child

        run_in_child(int(sys.argv[1]))
        return
    with Store.open() as store:
        pulse = Pulse(store)
        signal.signal(signal.SIGTERM, _exit_once)
        threads = [
            threading.Thread(target=part, args=(store, pulse), daemon=True)
            for part in WORKERS[name].values()
        ]
        try:
            for thread in threads:
                thread.start()
            pulse.run()
        finally:
            pulse.stopping.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(timeout=GRACE_SECONDS / 2)


def _exit_once(*_: object) -> None:
    """By an exception, since setting an Event from a signal handler can deadlock."""
    # A service manager may signal every process, and the supervisor then asks as well.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.exit()


def _take_input() -> int:
    """Move the supervisor's pipe off standard input.

    On Windows, numpy hangs while loading if a thread is reading standard input (numpy#24290).
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return pipe


def _end_with_the_supervisor(pipe: int) -> None:
    """The supervisor holds the other end of the pipe, which closes however it ends."""
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
