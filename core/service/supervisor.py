"""Runs the dashboard and the workers as processes of their own, and keeps them running."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from core import clock
from core.errors import UnavailableError
from core.service.address import ListenAddress
from core.service.health import expected_workers
from core.service.heartbeats import Heartbeats
from core.service.processes import DASHBOARD, ChildProcess
from core.service.workers import PROCESSES
from core.store import Store
from db.service.health import beat

CHECK_SECONDS = 5


def supervise(store: Store, address: ListenAddress, on_ready: Callable[[], None]) -> None:
    """Returns on Ctrl+C or SIGTERM. `on_ready` is called once the dashboard answers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    expected = expected_workers(store.environment)
    with store.write() as session:  # a first heartbeat gives each worker time to start
        beat(session, dict.fromkeys(expected), clock.now())
    # Alerts need a link. The dashboard is not given it, as it would take it for a proxy's address.
    with_link = store.environment.changed(public_url=address.public_url)
    command = ("dashboard", "--supervised", "--host", address.host, "--port", str(address.port))
    children = {DASHBOARD: ChildProcess(DASHBOARD, store.environment, *command)}
    heartbeats = Heartbeats(store)
    try:
        with suppress(KeyboardInterrupt):
            children |= {
                name: ChildProcess(name, with_link, "core.service.workers", name)
                for name, workers in PROCESSES.items()
                if workers.keys() & expected.keys()
            }
            _await_dashboard(children[DASHBOARD], address)
            on_ready()
            _start_watchdog(Store(store.engine, with_link), children, address, heartbeats)
            while True:
                for child in children.values():
                    child.keep_running()
                time.sleep(0.25)
    finally:
        heartbeats.stopping.set()
        for child in children.values():
            child.ask_to_stop()
        for child in children.values():
            child.wait()


def _await_dashboard(dashboard: ChildProcess, address: ListenAddress) -> None:
    while not address.answers():
        dashboard.keep_running()
        if dashboard.keeps_ending:
            raise UnavailableError("The dashboard cannot start, for the reason above.")
        time.sleep(0.05)


def _start_watchdog(
    store: Store, children: dict[str, ChildProcess], address: ListenAddress, heartbeats: Heartbeats
) -> None:
    """On a thread, so that a slow store or alert channel never delays a restart."""
    from core.service.watchdog import Watchdog  # late: its imports would delay the first page

    check = Watchdog(store, children, address).check
    threading.Thread(
        target=heartbeats.repeat, args=("watchdog", check, CHECK_SECONDS, 0), daemon=True
    ).start()
