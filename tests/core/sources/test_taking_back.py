import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

from core.accounts.access import COMMAND_LINE
from core.cases.actions import claim_case
from core.cases.labels import label_message
from core.cases.views import CaseVersion
from core.cli.app import app
from core.errors import ConflictError, NotFoundError
from core.ingest.forgetting.erasure import erase_author
from core.message import Message
from core.sources import taking_back
from core.sources.importing import ImportRun, import_files
from core.sources.options import ReadOptions
from core.sources.taking_back import list_imports, preview_take_back, take_back
from db.tables import metadata
from db.tables.cases import CaseRow, State
from db.tables.forum import ThreadRow
from db.tables.reporting import HourlyCountRow
from db.tables.scoring import WorkRow
from tests.support.accounts import add_team
from tests.support.forum import judge, judgement, take_in
from tests.support.reading import bodies, json_lines, stored, utc


def row(id_, author="kit", thread=None, **fields):
    return {"id": id_, "author": author, "thread_id": thread, "body": f"Words {id_}.", **fields}


@pytest.fixture
def load(store, tmp_path):
    def run(*records, **options):
        (path := tmp_path / "export.jsonl").write_text(json_lines(*records))
        return import_files(store, COMMAND_LINE, [path], ReadOptions(**options)).import_id

    return run


def ids(store):
    return {name: message.id for name, message in stored(store).items()}


def cases(store):
    with store.read() as session:
        return {case.message_id: case for case in session.scalars(select(CaseRow))}


def sizes(store):
    with store.read() as session:
        counts = {
            name: session.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }
        counts["hourly_counts"] = session.scalar(select(func.sum(HourlyCountRow.messages)))
    return {name: count for name, count in counts.items() if count}


def test_nothing_of_an_import_is_left_and_it_can_be_made_again(store, load, monkeypatch):
    monkeypatch.setattr(taking_back, "_REMOVED_AT_ONCE", 2)
    records = [row("1"), row("2", "jo", parent_id="1"), row("3", parent_id="2"), row("4", "ash")]
    before = sizes(store)
    number = load(*records, timezone="Asia/Tokyo")
    first = ids(store)
    judge(store, {first["1"]: "amber", first["2"]: "green", first["3"]: "amber"})

    _, planned = preview_take_back(store, COMMAND_LINE, number)
    assert (len(planned.going), planned.unscored, len(planned.cases_going)) == (4, {first["4"]}, 1)
    assert ids(store) == first
    assert take_back(store, COMMAND_LINE, number)[1] == planned
    bookkeeping = {"sources", "imports", "import_spans", "retired_ids", "audit", "settings"}
    assert sizes(store).keys() - before.keys() <= bookkeeping
    assert list_imports(store, COMMAND_LINE)[0].taken_back_at
    assert not take_back(store, COMMAND_LINE, number)[1].going

    load(*records[:3], row("4", "ash", created_at="2026-01-01 10:00"))
    assert min(ids(store).values()) > max(first.values())  # a late score must not land on these
    assert stored(store)["4"].created_at.hour == 10  # its zone is forgotten with it


@pytest.mark.parametrize("edited_at", [None, "2026-05-02T09:00Z"])
def test_the_right_file_then_undoes_its_edits_and_deletions(store, load, edited_at):
    right = [row(id_, created_at="2026-05-01T09:00Z") for id_ in "123"]
    wrong = [each | {"body": "A signature.", "edited_at": edited_at} for each in right]
    wrong[1]["deleted"] = True
    load(*right)
    number = load(*wrong)
    take_in(store, Message("3", deleted=True, edited_at=utc(2026, 5, 3)))  # on the forum itself
    take_back(store, COMMAND_LINE, number)
    load(*right)
    assert bodies(store) == {"1": "Words 1.", "2": "Words 2.", "3": None}


def test_what_another_import_or_a_live_source_brought_stays(store, load):
    take_in(store, Message("live first", author="kit", body="Words live first."))
    earlier = load(row("earlier"))
    number = load(*map(row, ["live first", "earlier", "later", "live later", "edited", "alone"]))
    later = load(row("later"))
    take_in(store, Message("live later", author="kit", body="Words live later."))
    take_in(store, Message("edited", author="kit", body="Other words."))

    assert len(take_back(store, COMMAND_LINE, number)[1].shared) == 5
    assert set(ids(store)) == {"live first", "earlier", "later", "live later", "edited"}
    take_back(store, COMMAND_LINE, later)
    take_back(store, COMMAND_LINE, earlier)
    assert set(ids(store)) == {"live first", "live later", "edited"}


def test_an_urgent_case_goes_only_if_it_was_named_and_nobody_has_worked_on_it(store, load):
    team = add_team(store)
    number = load(*map(row, ["waiting", "claimed", "labelled", "late", "calm"]))
    known = ids(store)
    judge(store, {known["waiting"]: "crisis", known["claimed"]: "red"})
    claimed = cases(store)[known["claimed"]]
    claim_case(store, team.moderator, CaseVersion(claimed.id, claimed.version))
    label_message(store, team.moderator, known["labelled"], "green")
    _, asked = preview_take_back(store, COMMAND_LINE, number)
    assert asked.urgent_unattended == {cases(store)[known["waiting"]].id}
    assert (asked.going, len(asked.urgent_staying)) == ({known["late"], known["calm"]}, 2)

    judge(store, {known["late"]: "crisis"})  # while the question is on the screen
    named = asked.urgent_unattended | {claimed.id}
    _, done = take_back(store, COMMAND_LINE, number, urgent_cases=named)
    assert done.urgent_going == asked.urgent_unattended
    assert set(ids(store)) == {"claimed", "labelled", "late"}
    assert {id_: case.state for id_, case in cases(store).items()} == {
        known["claimed"]: State.OPEN,
        known["late"]: State.OPEN,
    }


def test_a_thread_closes_up_and_its_case_waits_for_a_reply_again(store, load):
    load(row("1", thread="t"))
    number = load(row("2", "jo", "t", parent_id="1"))
    load(row("3", "ash", "t", parent_id="2"))
    known = ids(store)
    judge(
        store, {known["1"]: "amber", known["2"]: judgement(reply="specific"), known["3"]: "green"}
    )
    assert cases(store)[known["1"]].state == State.ANSWERED

    take_back(store, COMMAND_LINE, number)
    assert {name: (m.position, m.parent_id) for name, m in stored(store).items()} == {
        "1": (0, None),
        "3": (1, None),
    }
    assert cases(store)[known["1"]].state == State.OPEN
    with store.read() as session:
        assert session.scalar(select(ThreadRow.message_count)) == 2
        assert session.scalars(select(WorkRow.message_id)).all() == [known["3"]]


def test_a_case_keeps_all_its_messages_and_an_erasure_its_empty_rows(store, load):
    load(row("1", thread="t"))
    number = load(row("2", thread="t"), row("3", "jo"))
    judge(store, {ids(store)["1"]: "amber", ids(store)["2"]: "amber"})
    erase_author(store, COMMAND_LINE, "jo")
    _, effects = take_back(store, COMMAND_LINE, number)
    assert (effects.going, effects.in_cases) == (set(), {ids(store)["2"]})
    assert effects.forgotten == {ids(store)["3"]}


def test_an_import_that_is_taken_back_as_it_runs_stops(store):
    run = ImportRun(store, COMMAND_LINE, "forum", queue=False)
    run.take("file", [Message(str(n), body="Words.") for n in range(501)])
    take_back(store, COMMAND_LINE, run.report.import_id)
    with pytest.raises(ConflictError):
        run.finish()
    assert stored(store) == {}
    with pytest.raises(NotFoundError):
        take_back(store, COMMAND_LINE, 10**20)


def test_a_misread_import_is_warned_of_and_taken_back_after_asking(
    sqlite_store, tmp_path, monkeypatch
):
    def run(line, **options):
        return CliRunner().invoke(app, line, catch_exceptions=False, **options)

    monkeypatch.setenv("LIGHTKEEPER_DB", sqlite_store.url)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("id,Penned by,body\n1,kit,Goodbye.\n2,jo,Hello.\n")
    said = run("import a.csv").stdout
    assert "Warning: The column “Penned by” looks like the author" in said
    assert "lightkeeper take-back 1" in said
    judge(sqlite_store, {stored(sqlite_store)["1"].id: "crisis"})
    with pytest.raises(ConflictError, match="Nothing was taken back"):
        run("take-back 1 --with-urgent-cases", input="\n")
    assert len(stored(sqlite_store)) == 2

    said = run("take-back 1", input="y\n").stdout
    assert "1 open red or crisis case (#1)" in said.partition("Will stay:")[2]
    assert list(stored(sqlite_store)) == ["1"]
    assert "forum: 2 new messages (taken back)" in run("imports").stdout
    assert "crisis case (#1)" in run("take-back 1 --with-urgent-cases --yes").stdout
    assert stored(sqlite_store) == {}
