import os
import sys

import psutil
import pytest

from core.service import processes
from core.service.processes import ChildProcess
from core.settings import Environment
from tests.support.commands import is_running
from tests.support.scoring import wait_until


@pytest.fixture
def family(request, tmp_path, monkeypatch):
    """A child that never stops when asked, and the process that it has started."""
    script = tmp_path / "python"
    script.write_text("#!/bin/sh\nsleep 60 &\nwait\n")
    script.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(script))
    monkeypatch.setattr(processes, "GRACE_SECONDS", -0.9)
    child = ChildProcess(getattr(request, "param", "scorer"), Environment())
    started = psutil.Process(child._process.pid).children
    wait_until(started)
    yield child, started()[0]
    child.ask_to_stop()
    child.wait()


def test_a_child_that_will_not_stop_is_ended_with_all_that_it_started(family):
    child, grandchild = family
    child.ask_to_stop()
    child.wait()
    assert not child.is_running
    wait_until(lambda: not is_running(grandchild), seconds=5)


def test_what_a_dead_child_started_does_not_run_on_beside_the_next(family):
    child, grandchild = family
    child.kill()
    wait_until(lambda: not is_running(grandchild), child.keep_running, seconds=5)


@pytest.mark.parametrize("family", ["jobs", "dashboard"], indirect=True)
def test_workers_share_a_session_so_that_niceness_counts_and_none_gets_ctrl_c(family):
    child, grandchild = family
    assert (os.getsid(grandchild.pid) == os.getsid(0)) == (child.name == "jobs")
    assert os.getpgid(grandchild.pid) != os.getpgid(0)
