from contextlib import closing

import psutil
import pytest
from sqlalchemy import text

from core.accounts.access import COMMAND_LINE
from core.accounts.audit import read_trail
from core.errors import UnavailableError
from core.reporting.export import download_process
from core.reporting.export.exporting import export_table, start_download
from core.reporting.export.request import ExportRequest
from tests.support.forum import add, post

IDENTIFIED = ExportRequest(identified=True)


def test_a_download_is_the_same_file(store):
    add(store, post("1", body="Café, =1"), post("2", 1, "Thanks, ann"))
    with closing(start_download(store, COMMAND_LINE, ExportRequest(text=True))) as download:
        assert b"".join(download) == b"".join(
            export_table(store, COMMAND_LINE, ExportRequest(text=True))
        )


def test_one_too_many_is_refused_unaudited_and_closing_ends_the_process(sqlite_store, monkeypatch):
    monkeypatch.setattr(download_process, "MOST_AT_ONCE", 1)
    for audited in (1, 2):
        with closing(start_download(sqlite_store, COMMAND_LINE, IDENTIFIED)) as download:
            with pytest.raises(UnavailableError, match="Try again"):
                start_download(sqlite_store, COMMAND_LINE, IDENTIFIED)
            assert len(read_trail(sqlite_store, COMMAND_LINE, topic="export")) == audited
        assert not psutil.pid_exists(download._process.pid)


def test_a_download_that_fails_does_not_pass_for_a_short_file(sqlite_store):
    with closing(start_download(sqlite_store, COMMAND_LINE, IDENTIFIED)) as download:
        download._process.kill()
        with pytest.raises(UnavailableError, match="broke off"):
            list(download)
    add(sqlite_store, post("1", body="Private words"))
    with sqlite_store.write() as session:
        session.execute(text("UPDATE messages SET created_at = 'Private words'"))
    with (
        closing(start_download(sqlite_store, COMMAND_LINE, IDENTIFIED)) as download,
        pytest.raises(UnavailableError, match="broke off") as failure,
    ):
        list(download)
    assert "Private" not in str(failure.value)
