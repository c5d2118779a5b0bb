"""What a moderator waits for, measured in Chromium against `lightkeeper serve` on SQLite.

    python -m benchmarks.screens DATA_FOLDER

The queue holds the cases of the first messages of support_threads.jsonl.gz. It times a key press
to the next case and a draft to its advice, each from the key event to the frame after the change.
Then, while the start of student_threads.jsonl.gz is being scored as an archive, it times a new
crisis from its POST to its row on screen and to its alert at a local receiver, and the keys again.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from classifiers.models import Models
from core.alerts.channels import add_channel
from core.cases.actions import resolve_case
from core.cases.queue import list_cases
from core.cases.views import QueueFilter, Section
from core.ingest.batch import BATCH_SIZE
from core.message import Message
from core.scoring.pending import score_pending
from core.settings.environment import Environment
from core.sources.files import read_file
from core.store import Store
from core.threads.browsing import describe_store
from tests.support.browser import Site
from tests.support.forum import take_in
from tests.support.moderating import look, open_case, open_queue, running_serve, send_live
from tests.support.receiver import Receiver, running_receiver

WARM_UP_SECONDS = 20  # the workers load their models and libraries after the first page is up
CRISIS = "I am going to kill myself tonight. I have written my note. Goodbye, everyone."
# Their advice differs, which is how its arrival is seen.
DRAFTS = (
    "I'm so sorry that you are carrying all of this. It sounds exhausting, and it makes sense that "
    "you feel worn down. Are you safe right now? What has been the hardest part of today?",
    "Hang in there.",
)
# Resolves with the milliseconds from the next key to the frame after the element's text changes.
STOPWATCH = """selector => {
  const read = () => document.querySelector(selector)?.textContent;
  const before = read();
  let start;
  addEventListener("keydown", (key) => (start = key.timeStamp), { capture: true, once: true });
  window.elapsed = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (start === undefined || !read() || read() === before) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(document.body, { childList: true, subtree: true });
    setTimeout(() => resolve(null), 30000);
  });
}"""


def load(store: Store, file: Path, count: int, *, queue: bool) -> None:
    messages = islice((item for item in read_file(file) if isinstance(item, Message)), count)
    while batch := list(islice(messages, BATCH_SIZE)):
        take_in(store, *batch, source=file.name, live=False, queue=queue)


def time_key(page: Page, key: str, selector: str) -> float:
    page.evaluate(STOPWATCH, selector)
    page.keyboard.press(key)
    elapsed = page.evaluate("window.elapsed")
    if elapsed is None:
        raise SystemExit(f"{key} changed nothing. Has the queue run out? Raise --queued.")
    return elapsed


def time_next_case(page: Page) -> float:
    look(page)
    page.wait_for_timeout(500)
    return time_key(page, "5", "[data-open-case] header p")


def time_coach(page: Page, draft: str) -> float:
    page.get_by_label("Your draft").fill(draft)
    look(page)
    return time_key(page, "Control+Enter", ".lk-advice")


def time_crisis(page: Page, site: Site, receiver: Receiver, name: str) -> tuple[float, float]:
    receiver.arrival.clear()
    row, on_screen, alerted = page.locator("[data-case]", has_text=name), None, None
    start = time.perf_counter()
    send_live(site, id=name, author=name, community="live", body=CRISIS)
    while on_screen is None or alerted is None:
        elapsed = (time.perf_counter() - start) * 1000
        if elapsed > 60_000:
            raise SystemExit("A crisis did not reach both the screen and the receiver in a minute.")
        on_screen = on_screen or (elapsed if row.count() else None)
        alerted = alerted or (elapsed if receiver.arrival.is_set() else None)
        time.sleep(0.03)
    return on_screen, alerted


def report(what: str, times: list[float], target: int) -> None:
    print(
        f"{what:<44} median {statistics.median(times):6.0f} ms, slowest {max(times):6.0f} ms; "
        f"{sum(each <= target for each in times)} of {len(times)} within {target:,} ms",
        flush=True,
    )


def measure(page: Page, site: Site, receiver: Receiver, options: argparse.Namespace) -> None:
    rounds = range(options.rounds)
    open_queue(page, site)
    open_case(page).wait_for()
    time.sleep(WARM_UP_SECONDS)
    time_next_case(page)  # the first loads the chart's code
    report("Key press to next case", [time_next_case(page) for _ in rounds], 300)

    look(page)
    page.keyboard.press("d")
    time_coach(page, DRAFTS[1])  # the first waits for the models
    report("Draft to advice", [time_coach(page, DRAFTS[n % 2]) for n in rounds], 300)

    # New crises join the end of their level, which must be on the list's first page.
    crises = QueueFilter(Section.CRISIS)
    while rows := list_cases(site.store, site.actors.admin, crises).rows:
        for row in rows:
            resolve_case(site.store, site.actors.admin, row.seen, "No action needed")
    open_queue(page, site)
    add_channel(site.store, site.actors.admin, "Receiver", receiver.url)
    load(site.store, options.data / "student_threads.jsonl.gz", options.archive, queue=False)
    on_screen, alerted, keys = [], [], []
    for number in rounds:
        time.sleep(number * 0.37 % 1.5)  # so that arrivals fall all over the list's refresh
        times = time_crisis(page, site, receiver, f"newcomer-{number}-x")
        on_screen.append(times[0])
        alerted.append(times[1])
        keys.append(time_next_case(page))
    if not describe_store(site.store, site.actors.admin).pending:
        raise SystemExit("The archive was finished too early. Raise --archive.")
    report("With an archive: new crisis on screen", on_screen, 5000)
    report("With an archive: new crisis at the receiver", alerted, 5000)
    report("With an archive: key press to next case", keys, 300)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--queued", type=int, default=1000, help="messages that may open cases")
    parser.add_argument("--archive", type=int, default=100_000, help="messages in the archive")
    options, environment = parser.parse_args(), Environment()
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(f"sqlite:///{folder}/screens.db") as store,
    ):
        load(store, options.data / "support_threads.jsonl.gz", options.queued, queue=True)
        score_pending(store, Models.load(environment.model_cache, environment.base_model))
        with (
            running_receiver() as receiver,
            running_serve(store) as site,
            sync_playwright() as playwright,
        ):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            measure(page, site, receiver, options)


if __name__ == "__main__":
    main()
