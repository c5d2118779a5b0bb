"""Runs the dashboard and the workers as processes of their own, and keeps them running.

An extra live scorer, beside the one that `serve` runs.
"""

import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from core import clock
from core.errors import UnavailableError
from core.service.address import Address
from core.service.health import EXTRA_SCORER, STOPPED
from core.service.processes import Child
from core.service.workers import DASHBOARD, GRACE_SECONDS, WORKERS, Pulse, score
from core.store import Store
from db.service.health import beat

CHECK_SECONDS = 5


def supervise(store: Store, address: Address, on_ready: Callable[[], None]) -> None:
    """Returns on Ctrl+C or SIGTERM. `on_ready` is called once the dashboard answers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with store.write() as session:  # each part has the time of one silence in which to start
        beat(session, dict.fromkeys(STOPPED), clock.now())
    # Alerts need a link. The dashboard must not get this one: it tells it that it has a proxy.
    with_link = store.environment.changed(public_url=address.public_url)
    options = ("--host", address.host, "--port", str(address.port))
    children = {DASHBOARD: Child(DASHBOARD, store.environment, *options)}
    pulse = Pulse(store)
    try:
        with suppress(KeyboardInterrupt):
            children |= {name: Child(name, with_link) for name in WORKERS}
            _await_dashboard(children[DASHBOARD], address)
            on_ready()
            _start_watchdog(Store(store.engine, with_link), children, address, pulse)
            while True:
                for child in children.values():
                    child.keep_running()
                time.sleep(0.25)
    finally:
        pulse.stopping.set()
        for child in children.values():
            child.ask_to_stop()
        for child in children.values():
            child.wait()


def _await_dashboard(dashboard: Child, address: Address) -> None:
    while not address.answers():
        dashboard.keep_running()
        if dashboard.keeps_ending:
            raise UnavailableError("The dashboard cannot start, for the reason above.")
        time.sleep(0.05)


def _start_watchdog(
    store: Store, children: dict[str, Child], address: Address, pulse: Pulse
) -> None:
    """On a thread, so that a slow store or alert channel never delays a restart."""
    from core.service.watchdog import Watchdog  # late: its imports would delay the first page

    check = Watchdog(store, children, address).check
    threading.Thread(
        target=pulse.repeat, args=("watchdog", check, CHECK_SECONDS, 0), daemon=True
    ).start()


def follow(store: Store) -> None:
    """Score until interrupted, outliving errors and with a heartbeat, as that one does."""
    pulse = Pulse(store)
    part = f"{EXTRA_SCORER} {socket.gethostname()}"
    scoring = threading.Thread(target=score, args=(store, pulse, part), daemon=True)
    scoring.start()
    try:
        pulse.run()
    finally:
        pulse.stopping.set()
        scoring.join(timeout=GRACE_SECONDS)
