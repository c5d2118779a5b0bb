"""A command in a process of its own, which waits at a chosen moment for a fault to strike."""

import multiprocessing
import os
import pkgutil
import runpy
import signal
import sys
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from sqlalchemy import Engine, Pool, event

from core.cli import main
from core.reporting import files
from tests.support.faults.forum import assert_discreet
from tests.support.scoring import wait_until

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.faults.warm"])
LOOPBACK_ONLY = str(Path(__file__).parents[1] / "loopback_only")


class Running:
    def __init__(self, process, output):
        self.process = process
        self.pid = process.pid
        self.output = ""
        self._reader = threading.Thread(target=self._read, args=(output,), daemon=True)
        self._reader.start()

    def await_pause(self):
        def is_paused():
            assert self.process.is_alive(), self.output
            return psutil.Process(self.pid).status() == psutil.STATUS_STOPPED

        wait_until(is_paused, pause=0.005)

    def finish(self):
        """Let it run to its end, and return its status."""
        if self.process.is_alive():
            os.kill(self.pid, signal.SIGCONT)
        self.process.join(60)
        self._reader.join(20)
        return self.process.exitcode

    def _read(self, output):
        with output:
            while piece := os.read(output.fileno(), 1 << 16):
                self.output += piece.decode(errors="replace")


@contextmanager
def forked(store_url, *steps, **environment):
    """Runs the steps in turn. The test fails if a word of theirs should have stayed unsaid."""
    environment = {
        **os.environ,
        "LIGHTKEEPER_DB": store_url,
        "PYTHONPATH": os.pathsep.join(filter(None, [LOOPBACK_ONLY, os.getenv("PYTHONPATH")])),
        **environment,
    }
    output, into = _FORKS.Pipe(duplex=False)  # no file, which a full disk would silence
    with into:
        process = _FORKS.Process(target=_run, args=(into, environment, steps))
        process.start()
    running = Running(process, output)
    try:
        yield running
    finally:
        process.terminate()
        running.finish()
        process.kill()
    assert_discreet(running.output)
    assert "OUTSIDE REQUEST" not in running.output


def run(store_url, *steps, **environment):
    with forked(store_url, *steps, **environment) as running:
        return running.finish(), running.output


def command(*arguments):
    return partial(_command, [*map(str, arguments)])


def setting(name, value):
    """A step that shortens one of the product's waits."""
    return partial(_set, name, value)


def pause():
    os.kill(os.getpid(), signal.SIGSTOP)


def pause_in_second_write(table, committed=False):
    """A step: pause just before, or just after, the second commit that adds rows to the table."""
    return partial(_pause_in_second_write, table, committed)


def pause_in_export():
    """A step: pause once the file has been begun."""
    save = files.save

    def pausing(pieces):
        pause()
        yield from pieces

    files.save = lambda pieces, path: save(pausing(pieces), path)


def _pause_in_second_write(table, committed):
    sizes = {0}

    @event.listens_for(Engine, "commit")
    def count(connection):
        if len(sizes) < 3:
            sizes.add(connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar())
            if len(sizes) == 3 and committed:
                event.listen(Pool, "checkin", lambda *_: pause(), once=True)
            elif len(sizes) == 3:
                pause()


def _run(into, environment, steps):
    for stream in (1, 2):
        os.dup2(into.fileno(), stream)
    into.close()
    os.environ.clear()
    os.environ.update(environment)
    runpy.run_path(f"{LOOPBACK_ONLY}/sitecustomize.py")
    for step in steps:
        step()


def _command(arguments):
    sys.argv = ["lightkeeper", *arguments]
    try:
        main()
    except SystemExit as end:
        if end.code:
            raise


def _set(name, value):
    module, _, attribute = name.rpartition(".")
    owner = pkgutil.resolve_name(module)
    assert hasattr(owner, attribute)
    setattr(owner, attribute, value)
