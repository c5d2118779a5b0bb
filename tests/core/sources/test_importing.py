import pytest
from sqlalchemy import select

from core.accounts.access import COMMAND_LINE
from core.cases.actions import resolve_case
from core.cases.detail import get_case
from core.cases.views import CaseVersion
from core.errors import InvalidInputError
from core.sources import limits
from core.sources.importing import import_files
from core.sources.options import ReadOptions
from core.sources.uploads import Upload, import_uploads, preview_uploads
from db.tables.cases import CaseRow
from tests.support.discourse import post
from tests.support.forum import judge
from tests.support.reading import bodies, json_lines, stored

REDDIT = {"subreddit": "lowdays", "author": "kit", "created_utc": 1700000000, "link_id": "t3_p"}


@pytest.fixture
def load(store, tmp_path):
    def run(*records, options=None, **keywords):
        path = tmp_path / "export.jsonl"
        path.write_text(json_lines(*records))
        return import_files(store, COMMAND_LINE, [path], options, **keywords)

    return run


def test_awkward_text_is_stored_and_a_second_import_adds_nothing(store, load):
    records = [{"id": 1, "body": "nul \0 and half \ud83d"}, {"body": "no id"}]
    assert load(*records).stored.new == 2
    again = load(*records).stored
    assert (again.new, again.unchanged) == (0, 2)
    assert bodies(store)["1"] == "nul  and half \ufffd"


def test_refusals_name_their_own_file_and_line(store, tmp_path):
    (tmp_path / "a.csv").write_text("id,body\n1,first forum\n")
    (tmp_path / "b.csv").write_text("id,body\n2,kept\n\n1,second forum\n")
    (tmp_path / ".hidden.csv").write_text("id,body\n9,x\n")
    progress = []
    report = import_files(
        store, COMMAND_LINE, [tmp_path], on_progress=lambda *heard: progress.append(heard)
    )
    [problem] = report.problems
    assert problem.startswith(f"{tmp_path / 'b.csv'}, line 4: ")
    assert "--source" in problem
    assert bodies(store) == {"1": "first forum", "2": "kept"}
    assert progress == sorted(progress)
    assert progress[-1][0] == progress[-1][1]
    other = import_files(store, COMMAND_LINE, [tmp_path / "b.csv"], source="other")
    assert (other.stored.new, other.problems) == (2, [])


def test_deleted_authors_are_not_one_person(store, load):
    load(*({**REDDIT, "id": id_, "author": "[deleted]", "body": "x"} for id_ in "ab"))
    assert len({row.person_id for row in stored(store).values()}) == 2


def test_discourse_replies_find_their_parent_by_number(store, load):
    load(post(30, topic=9, number=3, reply_to_post_number=2))
    load(post(10, topic=9), post(20, topic=9, number=2))
    rows = stored(store)
    assert (rows["30"].parent_id, rows["20"].parent_id) == (rows["20"].id, rows["10"].id)


def test_a_label_column_becomes_peoples_decisions(store, load):
    load({"id": 1, "body": "x", "label": "red"}, options=ReadOptions(labels=True))
    assert stored(store)["1"].triage_human == "red"


def test_a_later_dump_edits_and_deletes_and_an_earlier_one_undoes_neither(store, load):
    first = [{**REDDIT, "id": id_, "body": "first"} for id_ in "ab"]
    load(*first)
    judge(store, {row.id: "green" for row in stored(store).values()})
    later = load(
        first[0] | {"body": "second", "edited": True},
        first[1] | {"body": "[deleted]", "author": "[deleted]"},
    )
    assert (later.stored.edited, later.stored.deleted) == (1, 1)
    assert stored(store)["a"].triage is None  # to be scored again
    load(*first)
    assert bodies(store) == {"a": "second", "b": None}


def test_deleted_wording_stays_for_an_urgent_case_until_it_closes(store, load, actors):
    record = {**REDDIT, "id": "a", "body": "flagged words"}
    load(record, queue=True)
    judge(store, {stored(store)["a"].id: "red"})  # a crisis's words would stay on hold
    load(record | {"body": "[deleted]"})
    with store.read() as session:
        case_id = session.scalars(select(CaseRow.id)).one()
    case = get_case(store, actors.moderator, case_id)
    assert [each.body for each in case.flagged[0].earlier_wordings] == ["flagged words"]
    resolve_case(store, actors.moderator, CaseVersion(case_id, case.row.version), case.outcomes[0])
    assert get_case(store, actors.moderator, case_id).flagged[0].earlier_wordings == ()
    assert bodies(store) == {"a": None}


def test_a_missing_file_stops_the_import_before_it_starts(sqlite_store, tmp_path):
    (tmp_path / "a.csv").write_text("id,body\n1,x\n")
    with pytest.raises(InvalidInputError, match="no file or folder"):
        import_files(sqlite_store, COMMAND_LINE, [tmp_path / "a.csv", tmp_path / "b.csv"])
    assert stored(sqlite_store) == {}


def test_an_upload_is_previewed_then_imported_and_leaves_no_copy(sqlite_store, home):
    uploads = [Upload("../up/posts.csv", b"Post ID;Message\n1;Hello\n2;a;b\n")]
    preview = preview_uploads(sqlite_store, COMMAND_LINE, uploads, ReadOptions())
    assert [message.body for message in preview.shown] == ["Hello"]
    assert preview.report.problems[0].startswith("posts.csv, line 3: ")
    assert stored(sqlite_store) == {}
    import_uploads(sqlite_store, COMMAND_LINE, uploads, ReadOptions(), source="forum")
    assert bodies(sqlite_store) == {"1": "Hello"}
    assert list((home / "uploads").iterdir()) == []


def test_an_upload_past_the_limit_is_refused(sqlite_store, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 10)
    with pytest.raises(InvalidInputError, match="An upload may hold"):
        preview_uploads(sqlite_store, COMMAND_LINE, [Upload("a.csv", b"x" * 11)], ReadOptions())
