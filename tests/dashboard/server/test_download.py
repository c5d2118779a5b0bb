import codecs
import csv
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from core.accounts.audit import read_trail
from core.accounts.people import disable_account
from core.errors import SignedOutError
from core.message import Message
from core.reporting.export.request import ExportRequest
from dashboard.server import downloads
from dashboard.server.downloads import export_url, report_url
from db.threads.filters import Filters
from tests.support.accounts import join
from tests.support.forum import add

COMMUNITY = "downloads & more"
OURS = ExportRequest(filters=Filters(communities=(COMMUNITY,), since=date(2020, 1, 2)))
IDENTIFIED = replace(OURS, identified=True)


@pytest.fixture(scope="module", autouse=True)
def messages(site):
    posts = [
        Message(
            id=f"download-{day}",
            community=COMMUNITY,
            author="wren",
            created_at=datetime(2020, 1, day, tzinfo=UTC),
            body="A quiet evening.",
        )
        for day in (1, 2)
    ]
    add(site.store, *posts)


def test_an_analyst_downloads_the_filtered_rows_without_names_or_words(site):
    with site.client("analyst") as client:
        reply = client.get(export_url(OURS))
        assert client.get(export_url(IDENTIFIED)).status_code == 403
    assert reply.headers["content-disposition"].startswith("attachment")
    assert reply.content.startswith(codecs.BOM_UTF8)
    [row] = csv.DictReader(reply.text.splitlines())
    assert (row["community"], row["created_at"]) == (COMMUNITY, "2020-01-02")
    assert "wren" not in reply.text and "quiet" not in reply.text


def test_an_admins_identified_download_is_audited(site):
    with site.client("admin") as client:
        [row] = csv.DictReader(client.get(export_url(IDENTIFIED)).text.splitlines())
    assert (row["author"], row["body"]) == ("wren", "A quiet evening.")
    latest = read_trail(site.store, site.actors.admin, topic="export")[0]
    assert (latest.actor_name, latest.action) == ("Ada", "export.identified")


@pytest.mark.parametrize("query", ["since=yesterday", "label=<b>purple</b>"])
def test_a_bad_filter_is_explained(site, query):
    with site.client("analyst") as client:
        reply = client.get(f"{export_url(ExportRequest())}&{query}")
    assert reply.status_code == 400
    assert "<b>" not in reply.text


def test_a_link_on_another_site_starts_no_download(site):
    with site.client("admin", headers={"sec-fetch-site": "cross-site"}) as client:
        assert client.get(export_url(IDENTIFIED)).status_code == 400


def test_a_download_breaks_off_when_its_account_is_disabled(site, monkeypatch):
    monkeypatch.setattr(downloads, "current_store", lambda: site.store)
    leaver = join(site.store, "downloading")
    pieces = downloads._while_signed_in(leaver, iter([b"first", b"second"]))
    assert next(pieces) == b"first"
    disable_account(site.store, site.actors.admin, leaver.id)
    with pytest.raises(SignedOutError):
        next(pieces)


def test_the_monthly_report_and_a_dictionary_download(site):
    with site.client("analyst") as client:
        assert client.get(report_url("2020-01", "UTC", "labels.csv")).text.startswith("label,")
        assert client.get(report_url("2020-01", "Mars", "labels.csv")).status_code == 400
        assert "pseudonymous" in client.get(export_url(OURS, "md")).text
        assert client.get(export_url(OURS, "xlsx")).status_code == 400
