"""The Export page, its download in Chromium, and what a download does to another person's page.

The dashboard runs without its workers. A download is timed from the click to the saved file, beside
the plain program of `exports`. Its memory is that of the dashboard's processes at their peak, less
that before the click. During one more, identified download, a moderator asks for the queue
five times a second. Pages are timed over the WebSocket, as a browser on another machine asks.
"""

import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from threading import Event

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.exports import DETAILS, MOST_MB, MOST_SECONDS, baseline
from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.timing import milliseconds_of, p95, resident_bytes, seconds_of
from benchmarks.harness.viewer import Viewer
from core.reporting.export.request import ExportRequest
from dashboard.server.downloads import export_url
from tests.support.accounts import session_token
from tests.support.browser import COOKIE, Site, running_site, settle

ROUNDS = 25


def measure(bench: Bench) -> Iterator[Figure]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for database, size in product(DATABASES, bench.sizes):
            place = f"{size:,} messages, {database}"
            with (
                bench.large_store(database, size) as store,
                running_site(store, bench.scratch) as site,
            ):
                yield _export_page(site, place)
                yield from _downloads(bench, _visit(browser, site), site, place)
                if size == bench.sizes[-1]:
                    yield _beside_a_download(site, place)


def _visit(browser: Browser, site: Site) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    token = session_token(site.store, "admin")
    page.context.add_cookies([{"name": COOKIE, "value": token, "url": site.url}])
    page.goto(f"{site.url}/export")
    settle(page)
    return page


def _export_page(site: Site, place: str) -> Figure:
    with Viewer(site, "admin") as viewer:
        times = milliseconds_of([lambda: viewer.open("export")] * ROUNDS)
    return Figure("The Export page, p95", "HTTP", place, p95(times), "ms")


def _downloads(bench: Bench, page: Page, site: Site, place: str) -> Iterator[Figure]:
    for work, identified in DETAILS.items():
        if identified:
            page.get_by_text("Identified", exact=True).click()
            page.get_by_text("This file identifies members").wait_for()
        seconds, megabytes = _download(page)
        plain = baseline(site.store.url, bench.scratch / "export.csv", "messages", identified)
        yield Figure(work, "browser", place, seconds, "s", plain, MOST_SECONDS)
        yield Figure(f"{work}: memory", "browser", place, megabytes, "MB", None, MOST_MB)
    page.close()


def _download(page: Page) -> tuple[float, float]:
    [server] = (each.pid for each in psutil.Process().children() if "dashboard" in each.cmdline())
    ended, before = Event(), resident_bytes(server)

    def watch_memory() -> int:
        return max(resident_bytes(server) for _ in iter(lambda: ended.wait(0.1), True))

    with ThreadPoolExecutor() as pool:
        peak, start = pool.submit(watch_memory), time.perf_counter()
        try:
            with page.expect_download() as started:
                page.get_by_role("link", name="Download CSV").click()
            started.value.path()  # waits for its end, and raises if it failed
            seconds = time.perf_counter() - start
        finally:
            ended.set()
    started.value.delete()
    return seconds, (peak.result() - before) / 1e6


def _beside_a_download(site: Site, place: str) -> Figure:
    def download() -> None:
        with (
            site.client("admin", timeout=60) as client,
            client.stream("GET", export_url(ExportRequest(identified=True))) as reply,
        ):
            for _ in reply.raise_for_status().iter_raw():
                pass

    def ask_for_queue() -> float:
        time.sleep(0.2)
        return 1000 * seconds_of(lambda: viewer.open("queue"))

    with Viewer(site, "moderator") as viewer, ThreadPoolExecutor() as pool:
        quiet, busy = [ask_for_queue() for _ in range(ROUNDS + 2)][2:], []
        running = pool.submit(download)
        while not running.done():
            busy.append(ask_for_queue())
        running.result()
    work, note = "The queue during a download, p95", f"{len(busy)} pages"
    return Figure(work, "HTTP", place, p95(busy), "ms", ("with none", p95(quiet)), note=note)
