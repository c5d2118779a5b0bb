"""Timing a new message, from its forum's request to the alert at a webhook on loopback."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from benchmarks.harness.bench import Bench
from benchmarks.harness.site import serving
from core.accounts.access import COMMAND_LINE
from core.cases.alerts.channels import add_channel
from core.cases.alerts.delivery import PAUSE
from core.cases.watch_phrases import WatchPhrases
from core.sources.live.tokens import create_token
from core.store import Store
from tests.support.accounts import add_team
from tests.support.receiver import Receiver, running_receiver

# A watch phrase makes it a crisis, so that no timing depends on a label. It is read all the same.
PHRASE = "the blue door"
CRISIS = f"I have made up my mind, and tonight I am going through {PHRASE}."


@dataclass
class Alarm:
    forum: httpx.Client
    receiver: Receiver

    def post(self, *bodies: str) -> None:
        messages = [{"id": secrets.token_hex(8), "body": body} for body in bodies]
        self.forum.post("/api/messages", json=messages).raise_for_status()

    def seconds_to_alert(self) -> float:
        self.receiver.arrival.clear()
        start = time.perf_counter()
        self.post(CRISIS)
        if not self.receiver.arrival.wait(120):
            raise RuntimeError("No alert came.")
        seconds = time.perf_counter() - start
        # Past the channel's rate limit, and out of step with the workers' rounds.
        time.sleep(PAUSE.total_seconds() + len(self.receiver.received) * 0.037 % 0.25)
        return seconds


@contextmanager
def served_alarm(bench: Bench, store: Store) -> Iterator[Alarm]:
    """`lightkeeper serve` on a store without accounts, with its models loaded."""
    add_team(store)
    headers = {"Authorization": f"Bearer {create_token(store, COMMAND_LINE, 'live')}"}
    with store.write() as session:
        WatchPhrases(crisis=(PHRASE,)).save(session)
    with running_receiver() as receiver:
        add_channel(store, COMMAND_LINE, "Benchmark", receiver.url)
        with (
            serving(bench, store) as (site, _),
            httpx.Client(base_url=site.url, headers=headers, timeout=120, trust_env=False) as forum,
        ):
            alarm = Alarm(forum, receiver)
            alarm.seconds_to_alert()
            yield alarm
