"""A researcher runs an analysis, reads it, and takes the report away."""

from xml.etree import ElementTree

from playwright.sync_api import expect

from core.jobs import take_next_job
from core.research.runs import list_runs
from core.service.job_runner import run_taken_job
from tests.support.browser import settle
from tests.support.moderating import double_click
from tests.support.research import MARKUP, plant_forum


def test_from_the_form_to_the_report(site, visit, new_page, tmp_path):
    plant_forum(site.store, low="research-low")
    page = visit("researcher", "/tone")
    double_click(page.get_by_role("button", name="Run", exact=True))
    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    with site.store.write() as session:
        run = take_next_job(session)
    run_taken_job(site.store, run)
    assert len(list_runs(site.store, site.actors.researcher, "tone")) == 1
    expect(page.locator(".ytick", has_text=MARKUP)).to_be_visible()
    settle(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")
    report = new_page()
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator("#shifts .ytick", has_text=MARKUP)).to_be_visible()
    expect(report.locator("[data-figure]:not(.js-plotly-plot)")).to_have_count(0)

    for drawn in (page, report):
        for kind, begins in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
            with drawn.expect_download() as download:
                drawn.get_by_role("button", name=f"Save as {kind}: From the post to").click()
            assert download.value.suggested_filename == f"chart-shifts.{kind.lower()}"
            saved = download.value.path().read_bytes()
            assert saved.startswith(begins)
            assert kind == "PNG" or MARKUP in ElementTree.fromstring(saved).itertext()

    address = f"/research/tone/{run}/shifts.csv"
    with site.client("analyst") as analyst, site.client("moderator") as moderator:
        assert "research-low" in analyst.get(address).text
        assert analyst.get(address, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 400
        assert analyst.get(f"/research/tone/{10**20}/shifts.csv").status_code == 404
        assert moderator.get(address).status_code == 403
