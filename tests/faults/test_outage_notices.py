"""The team hears of a store that fails, though the store is where its channels are kept."""

import threading
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.alerts.channels import add_channel
from core.cases.alerts.delivery import BACK, DOWN
from core.cases.alerts.outbox import FOLD
from core.errors import UnavailableError
from core.service.health import DISK_FULL, STOPPED, health
from core.service.watchdog import Watchdog
from db.service.health import beat
from tests.support.faults.forum import assert_discreet
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until


@pytest.fixture
def team(fault):
    with running_receiver() as receiver:
        add_channel(fault.store, COMMAND_LINE, "Team", receiver.url)
        yield receiver


def beating(store, ago=timedelta()):
    with store.write() as session:
        beat(session, dict.fromkeys(STOPPED), clock.now() - ago)


def watchdog_of(store, **children):
    return Watchdog(store, children, SimpleNamespace(answers=lambda: True))


def check(watchdog, times=1):
    for _ in range(times):
        with suppress(UnavailableError):
            watchdog.check()
        wait_until(lambda: all(each.name != "alert" for each in threading.enumerate()), pause=0.01)


@pytest.mark.parametrize("fault", ["postgres down", "locked", "full disk"], indirect=True)
def test_the_team_hears_each_half_hour_and_then_that_it_is_over(fault, team, monkeypatch, caplog):
    monkeypatch.setattr("db.engine.LOCK_TIMEOUT_SECONDS", 0)
    store = fault.store
    beating(store, ago=timedelta(minutes=1))  # as they are once no heartbeat can be written
    watchdog = watchdog_of(store)
    fault.strike()
    team.status = 503
    check(watchdog, 2)
    team.status = 200
    check(watchdog, 3)
    assert (team.tried, len(team.messages)) == (2, 1)
    with clock.stopped_at(clock.now() + FOLD):
        check(watchdog, 2)
    fault.mend()
    check(watchdog)
    beating(store)
    check(watchdog, 2)

    first, second, last = team.messages
    assert first == second
    assert first.startswith(DOWN) and last.startswith(BACK)
    assert any(cause in first for cause in ("cannot be reached", "locked", "disk is full"))
    assert_discreet(caplog.text + str(team.messages))


@pytest.mark.parametrize("fault", ["full disk"], indirect=True)
def test_a_filling_disk_is_reported_early_and_no_worker_is_blamed(fault, team):
    store, scorer = fault.store, Mock(age=600, keeps_ending=False)
    watchdog = watchdog_of(store, scorer=scorer)
    beating(store)
    assert health(store).ok
    (fault.folder / "other").write_bytes(bytes(30 << 20))
    assert health(store).problems == [DISK_FULL]
    check(watchdog, 2)
    assert "disk is full or nearly so" in team.messages[0]

    fault.strike()
    check(watchdog)
    with clock.stopped_at(clock.now() + timedelta(minutes=1)):
        check(watchdog, 3)
    assert (team.messages[1].startswith(DOWN), scorer.kill.called) == (True, False)
