"""What a person waits for in Chromium, which shares the two cores with `lightkeeper serve`.

A key press to the next case, a draft to its advice and a search to its results are timed from the
key event to the frame after the change. A page is timed from the click in the navigation bar to the
end of its script and its drawing. Then, while an archive is being scored, a new crisis is timed
from its POST to its row on screen. Each is the 95th percentile of 20 rounds (5 for a page) in the
larger store, beside the same in the smaller.
"""

import shutil
import time
from collections.abc import Iterator
from itertools import cycle, islice
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness.bench import DATABASES, Bench
from benchmarks.harness.figures import Figure
from benchmarks.harness.site import scoring_an_archive, serving
from benchmarks.harness.timing import p95
from tests.support.browser import Site
from tests.support.moderating import look, open_case, open_queue, send_live

NEXT_CASE = "Key press to next case"
TARGETS = {NEXT_CASE: 300}
SEARCHES = ("sleep", "exam OR midterm", '"i want to"', "therap*", "alone -tonight")
PAGES = {
    "Members": "[data-sign]",
    "Browse": ".lk-thread-row",
    "Overview": ".js-plotly-plot .main-svg",
    "Hand-over": "[data-case]",
    "Report": ".js-plotly-plot .main-svg",
    "Queue": "[data-open-case]",
}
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

PAGE_STOPWATCH = """async ([link, selector]) => {
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const isRunning = () => !document.querySelector("[data-test-script-state=notRunning]");
  const old = new Set(document.querySelectorAll(selector));
  const isDrawn = () => [...document.querySelectorAll(selector)].some((each) => !old.has(each));
  const start = performance.now();
  link.click();
  do await frame();
  while ((isRunning() || !isDrawn()) && performance.now() - start < 30000);
  return performance.now() - start;
}"""


def measure(bench: Bench) -> Iterator[Figure]:
    small, large = bench.sizes
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for database in DATABASES:
            times = {}
            for size in bench.sizes:
                with (
                    bench.large_copy(database, size) as store,
                    serving(bench, store) as (site, _),
                    browser.new_page(viewport={"width": 1440, "height": 900}) as page,
                ):
                    times[size] = dict(_waits(bench, page, site))
            for work, each in times[large].items():
                yield Figure(
                    *(work, "browser", f"{large:,} messages, {database}", p95(each), "ms"),
                    baseline=(f"at {small:,}", p95(times[small][work])),
                    at_most=TARGETS.get(work),
                    note=f"median {median(each):,.0f}",
                )


def _waits(bench: Bench, page: Page, site: Site) -> Iterator[tuple[str, list[float]]]:
    """The first of each kind loads code or models, and is dropped."""
    rounds = range(3 if bench.quick else 21)
    open_queue(page, site)
    open_case(page).wait_for()
    yield NEXT_CASE, [_next_case(page) for _ in rounds][1:]
    look(page)
    page.keyboard.press("d")
    yield "Draft to advice", [_advice(page, DRAFTS[n % 2]) for n in rounds][1:]

    visits = [{name: _visit(page, name) for name in PAGES} for _ in rounds[:6]][1:]
    yield from ((f"Open {name}", [each[name] for each in visits]) for name in PAGES)
    yield "Open a member's page", [_member(page, n) for n in rounds[:6]][1:]
    _visit(page, "Browse")
    searches = islice(cycle(SEARCHES), len(rounds))
    yield "Search to results", [_search(page, words) for words in searches][1:]

    open_queue(page, site)
    with scoring_an_archive(bench, site.store):
        yield f"{NEXT_CASE}, with an archive", [_next_case(page) for _ in rounds][1:]
        # Among thousands of older crises a new one is not on the list's first page.
        send_live(site, id="first", author="first", community="live", body=CRISIS)
        time.sleep(2)
        open_queue(page, site)
        page.get_by_role("button", name="Filters").click()
        page.get_by_role("combobox", name="Communities").fill("live")
        page.get_by_role("option", name="live", exact=True).click()
        yield "New crisis on screen, with an archive", [_crisis(page, site, n) for n in rounds[1:]]


def _time_key(page: Page, key: str, selector: str) -> float:
    page.evaluate(STOPWATCH, selector)
    page.keyboard.press(key)
    elapsed = page.evaluate("window.elapsed")
    if elapsed is None:
        raise RuntimeError(f"{key} changed nothing in {selector}.")
    return elapsed


def _next_case(page: Page) -> float:
    look(page)
    page.wait_for_timeout(500)
    return _time_key(page, "5", "[data-open-case] header p")


def _advice(page: Page, draft: str) -> float:
    page.get_by_label("Your draft").fill(draft)
    look(page)
    return _time_key(page, "Control+Enter", ".lk-advice")


def _search(page: Page, words: str) -> float:
    page.get_by_placeholder("Words in a message").fill(words)
    look(page)
    return _time_key(page, "Enter", ".lk-results")


def _visit(page: Page, name: str) -> float:
    look(page)
    link = page.get_by_test_id("stTopNavLink").filter(has_text=name).element_handle()
    return page.evaluate(PAGE_STOPWATCH, [link, PAGES[name]])


def _member(page: Page, number: int) -> float:
    _visit(page, "Members")
    look(page)
    names = page.locator("[data-sign] a[href*='member?']")
    link = names.nth(number % names.count()).element_handle()
    return page.evaluate(PAGE_STOPWATCH, [link, "[aria-label^=Timeline]"])


def _crisis(page: Page, site: Site, number: int) -> float:
    time.sleep(number * 0.37 % 1.5)  # so that arrivals fall all over the list's refresh
    name, start = f"newcomer-{number}-x", time.perf_counter()
    send_live(site, id=name, author=name, community="live", body=CRISIS)
    page.wait_for_function(
        "name => document.querySelector('nav[aria-label=Cases]').textContent.includes(name)",
        arg=name,
        polling=20,
    )
    return 1000 * (time.perf_counter() - start)
