"""Who sees what of a kept run, and what erasure takes from it."""

import csv

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from core.accounts.access import COMMAND_LINE
from core.accounts.pseudonyms import load_pseudonyms
from core.cli.app import app
from core.errors import InvalidInputError, NotFoundError
from core.ingest.forgetting.erasure import erase_author
from core.ingest.forgetting.retention import RetentionSettings, forget_expired
from core.reporting.export.request import ExportRequest
from core.reporting.findings import Chart
from core.research.analysis import ResearchSettings
from core.research.cohorts.lists import import_list, list_people_lists
from core.research.runs import download_files, get_findings, run_now
from db.tables.accounts import AuditRow
from db.tables.reporting import FindingsRow
from tests.support.accounts import add_team
from tests.support.exports import rows_of
from tests.support.research import MARKUP, plant_forum

ASKED = {"cohorts": [{"communities": ["low"]}, {"communities": [MARKUP], "name": "=1+1"}]}
ASKERS = [f"asker low-{n}" for n in range(6)]


@pytest.fixture
def forum(sqlite_store):
    plant_forum(sqlite_store)
    return sqlite_store


def save(store, settings):
    with store.write() as session:
        settings.save(session)


def test_an_analyst_gets_no_word_in_any_file_and_downloads_are_audited(forum):
    team = add_team(forum)
    run = run_now(forum, team.analyst, "cohorts", ASKED)
    theirs, whole = (
        download_files(forum, a, "cohorts", run) for a in (team.analyst, team.researcher)
    )
    assert b"planted" in whole["report.html"]
    assert b"planted" in whole["telling-words-1.csv"]
    assert not any(b"planted" in content for content in theirs.values())
    assert b"'=1+1" in theirs["activity.csv"]
    assert MARKUP.encode() not in whole["report.html"]
    with pytest.raises(NotFoundError):
        download_files(forum, team.analyst, "cohorts", run, "telling-words-1.csv")
    with pytest.raises(NotFoundError):
        get_findings(forum, team.analyst, "tone", run)
    with forum.read() as session:
        assert session.scalars(select(AuditRow.action)).all().count("export.research") == 2


def test_turning_individuals_off_hides_earlier_results(forum, monkeypatch):
    monkeypatch.setattr("core.research.cohorts.word_use.FEWEST_WORDS", 1)
    save(forum, ResearchSettings(individuals=True))
    run = run_now(forum, COMMAND_LINE, "cohorts", ASKED)
    assert "member-" in get_findings(forum, COMMAND_LINE, "cohorts", run).model_dump_json()
    save(forum, ResearchSettings())
    assert "member-" not in get_findings(forum, COMMAND_LINE, "cohorts", run).model_dump_json()


@pytest.mark.parametrize("how", ["erasure", "erasure during the run", "retention"])
def test_forgetting_takes_words_from_kept_runs_and_leaves_totals(store, how):
    def erase(step="Saving", _fraction=1):
        if step == "Saving":
            erase_author(store, COMMAND_LINE, ASKERS[0])

    plant_forum(store)
    run = run_now(store, COMMAND_LINE, "helps", {}, erase if "during" in how else None)
    if how == "erasure":
        erase()
    elif how == "retention":
        save(store, RetentionSettings(keep_days=30))
        forget_expired(store)
    with store.read() as session:
        row = session.get_one(FindingsRow, run)
        assert "exhausting" not in str([row.totals, row.private])
    assert "next-tone" in get_findings(store, COMMAND_LINE, "helps", run).tables()


def test_a_researcher_s_list_takes_pseudonyms_and_never_names(store):
    plant_forum(store)
    researcher = add_team(store).researcher
    with pytest.raises(InvalidInputError, match="0 of its 6 lines"):
        import_list(store, researcher, "panel", "\n".join(ASKERS))
    pseudonyms = [load_pseudonyms(store).person("forum", name) for name in ASKERS]
    assert "no member: 1" in import_list(
        store, researcher, "panel", "\r\n".join(["who", *pseudonyms])
    )
    erase_author(store, COMMAND_LINE, ASKERS[0])
    assert [each.people for each in list_people_lists(store, researcher)] == [5]


def test_a_list_takes_the_pseudonyms_of_an_export_however_they_are_pasted(sqlite_store):
    plant_forum(sqlite_store)
    rows = rows_of(sqlite_store, ExportRequest("threads", study="Sleep"))
    authors = [row["author"] for row in rows]
    as_rows = "\n".join(f'"{number}","{author}"' for number, author in enumerate(authors))
    for name, pasted in (("rows", as_rows), ("printed", str(authors))):
        assert import_list(sqlite_store, COMMAND_LINE, name, pasted) == "Saved a list of 12 people."


def test_the_commands_write_tables_and_a_report(forum, tmp_path):
    def research(*arguments):
        given = ["research", *map(str, arguments)]
        return CliRunner().invoke(app, given, env={"LIGHTKEEPER_DB": forum.url}).exit_code

    (tmp_path / "panel.txt").write_text("\n".join(ASKERS), "utf-8-sig")
    assert research("list", "panel", tmp_path / "panel.txt") == 0
    cohorts = ["--cohort", "list=panel; label=red", "--cohort", "rest", "--whole-history"]
    assert research("cohorts", *cohorts, "-o", tmp_path / "c") == 0
    with (tmp_path / "c" / "activity.csv").open() as file:
        assert [(r["people"], r["messages"]) for r in csv.DictReader(file)] == [
            ("6", "12"),
            ("29", "36"),
        ]
    assert research("cohorts", "--cohort", "low", "--cohort", "rest", "-o", tmp_path) == 2
    for name in ("tone", "helps"):
        assert (
            research(name, "--community", "low", "--since", "2026-03-01", "-o", tmp_path / name)
            == 0
        )
        assert "Communities: low" in (tmp_path / name / "report.html").read_text()


def test_a_chart_s_text_stays_text():
    traces, _ = Chart(traces=[{"type": "bar", "y": ["<b>&\n"]}]).figure()
    assert traces[0]["y"] == ["&lt;b&gt;&amp;<br>"]
