"""Take the guide's screenshots from the demo: `python -m docs.images.take`."""

import shutil
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.support.browser import PHONE, settle
from tests.support.commands import first_link, free_port, started
from tests.support.moderating import press

HERE = Path(__file__).parent
PATIENCE_MS = 120_000  # the demo runs its analyses meanwhile
DESKTOP = {"width": 1440, "height": 900}
AMBER_MEMBER, RETURNED_MEMBER = "juniper_semaphore", "juno_thimble"
THREAD = "Exam was a disaster"
DRAFT = (
    "I'm so sorry. It isn't a little thing when it was your dad's voice, and it makes sense that "
    "it feels like losing him again. What did the greeting say?"
)


def save(page: Page, name: str) -> None:
    settle(page)
    page.mouse.move(0, 0)
    page.wait_for_timeout(2000)
    page.screenshot(path=HERE / f"{name}.png")


def main() -> None:
    expect.set_options(timeout=PATIENCE_MS)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with started("", "demo", "--no-browser", "--port", port) as demo, sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=DESKTOP)
        page.set_default_timeout(PATIENCE_MS)
        page.goto(first_link(demo))
        page.locator(".js-plotly-plot").wait_for()
        save(page, "queue")

        phone = browser.new_page(
            viewport=PHONE,
            color_scheme="dark",
            is_mobile=True,
            has_touch=True,
            storage_state=page.context.storage_state(),
        )
        phone.set_default_timeout(PATIENCE_MS)
        phone.goto(page.url)
        save(phone, "phone")

        page.locator("[data-case]", has_text=AMBER_MEMBER).click()
        page.locator("[data-open-case] .lk-badge.lk-amber").first.wait_for()
        press(page, "d")
        page.get_by_label("Your draft").fill(DRAFT)
        page.keyboard.press("Control+Enter")
        page.locator(".lk-advice").wait_for()
        save(page, "coach")

        page.locator("[data-case]", has_text=RETURNED_MEMBER).click()
        page.locator("[data-open-case]").get_by_role("link", name=RETURNED_MEMBER).click()
        page.get_by_label("Timeline, newest first").wait_for()
        save(page, "member")

        page.goto(f"{url}/overview")
        save(page, "overview")

        page.goto(f"{url}/browse?q={THREAD}")
        page.get_by_role("link", name="Open in thread").first.click()
        page.locator(".js-plotly-plot").wait_for()
        save(page, "thread")

        page.goto(f"{url}/browse?q=sleep*")
        page.locator(".lk-found").first.wait_for()
        save(page, "browse")


if __name__ == "__main__":
    main()
