"""A crisis alert is never lost. Where it may come twice, the second one says so."""

import os
import signal
import sys
import threading
from datetime import timedelta

import pytest

from core import clock
from core.accounts.access import COMMAND_LINE
from core.cases.alerts import sending
from core.cases.alerts.channels import add_channel, recent_alerts
from core.cases.alerts.delivery import GRACE, MAY_REPEAT, AlertSender
from core.errors import UnavailableError
from core.store import Store
from tests.support.faults.forum import CRISIS, NAME, assert_discreet
from tests.support.faults.processes import forked, pause
from tests.support.forum import add, judge, post
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until

ALERT = "Crisis: a new case. http://127.0.0.1:8501/queue?case=1"


@pytest.fixture
def team(fault):
    with running_receiver() as receiver:
        add_channel(fault.store, COMMAND_LINE, "Team", receiver.url)
        ids = add(fault.store, post("1", None, CRISIS, author=NAME))
        judge(fault.store, {ids["1"]: "crisis"})
        yield receiver


def deliver():
    AlertSender(Store.open()).deliver_due(wait=True)


def pause_before_sending():
    sending.send = lambda *_: pause()


def pause_after_sending():
    send = sending.send
    sending.send = lambda *mail: (send(*mail), pause())


def deliver_from_a_daemon_and_stop():
    """As the process that sends alerts does."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("stopping", flush=True)))
    threading.Thread(target=AlertSender(Store.open()).deliver_due, daemon=True).start()
    threading.Event().wait()


def deliver_later(store, sender=None):
    """All that a sender would ever send, once any lease has run out."""
    sender = sender or AlertSender(store)
    for leases in (1, 2):
        with clock.stopped_at(
            clock.now() + leases * (GRACE + timedelta(seconds=sending.TIMEOUT_SECONDS + 2))
        ):
            sender.deliver_due(wait=True)
    assert [alert.delivered for alert in recent_alerts(store, COMMAND_LINE)] == [1]


@pytest.mark.parametrize("fault", ["kill on sqlite", "kill on postgres"], indirect=True)
@pytest.mark.parametrize(
    ("moment", "before"), [(pause_before_sending, []), (pause_after_sending, [ALERT])]
)
def test_a_kill_around_the_send(fault, team, moment, before):
    with forked(fault.store.url, moment, deliver) as sender:
        sender.await_pause()
        fault.strike(sender.pid)
        assert (sender.finish(), team.messages) == (fault.status, before)
    deliver_later(fault.store)
    assert team.messages == [*before, f"{ALERT}\n{MAY_REPEAT}"]


@pytest.mark.parametrize("fault", ["kill on sqlite"], indirect=True)
def test_an_orderly_stop_during_the_send_repeats_nothing(fault, team):
    team.awake.clear()
    with forked(fault.store.url, deliver_from_a_daemon_and_stop) as sender:
        wait_until(lambda: team.tried, pause=0.01)
        os.kill(sender.pid, signal.SIGTERM)
        wait_until(lambda: "stopping" in sender.output, pause=0.01)
        team.awake.set()
        assert sender.finish() == 0
    deliver_later(fault.store)
    assert team.messages == [ALERT]


@pytest.mark.parametrize("fault", ["postgres down", "locked"], indirect=True)
def test_a_store_that_fails_during_the_send_repeats_nothing(fault, team, monkeypatch, caplog):
    monkeypatch.setattr("db.engine.LOCK_TIMEOUT_SECONDS", 0.1)
    team.awake.clear()
    sender = AlertSender(fault.store)
    sender.deliver_due()
    fault.strike()
    team.awake.set()
    wait_until(lambda: all(thread.name != "alert" for thread in threading.enumerate()))
    with pytest.raises(UnavailableError, match=fault.words):
        sender.deliver_due()
    fault.mend()
    deliver_later(fault.store, sender)
    assert team.messages == [ALERT]
    assert_discreet(caplog.text)
