import re
from pathlib import Path

import pytest
from sqlalchemy import create_engine, event, make_url, text

from core.accounts.access import COMMAND_LINE
from core.errors import InvalidInputError, LightkeeperError
from core.sources.live import admin, database
from core.sources.live.admin import FeedStatus
from core.sources.options import ReadOptions
from tests.support.forum import add, judge, post
from tests.support.reading import bodies, other_wordings, stored, utc
from tests.support.settings import set_variables

QUERY = "SELECT * FROM posts WHERE story NOT LIKE '%:skip%'; "
DOCS = Path(__file__).parents[4] / "docs" / "live-sources.md"


class ForumDatabase:
    def __init__(self, url):
        self.url = url
        self.engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        self.run(
            "CREATE TABLE posts "
            "(id integer, author text, created_at timestamp, changed timestamp, story text)"
        )

    def run(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                connection.execute(text(statement))

    def add(self, *ids, changed="2026-03-01 10:00:00"):
        rows = ",".join(f"({n}, 'kit', '2026-03-01 10:00:00', '{changed}', 'p{n}')" for n in ids)
        self.run(f"INSERT INTO posts VALUES {rows}")


@pytest.fixture
def forum(request, backend, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "PAGE_ROWS", 4)
    url = f"sqlite:///{tmp_path}/my forum.db"
    if backend == "postgres":
        server = request.getfixturevalue("postgres")
        url = server.url(server.create_database())
    forum = ForumDatabase(url)
    yield forum
    forum.engine.dispose()


def watch(store, forum, cursor, **values):
    config = {"kind": "database", "address": forum.url, "query": QUERY, "cursor_column": cursor}
    admin.save_feed(store, COMMAND_LINE, "forum", {**config, "column_map": "body=story", **values})


def once(store, url, query, **options):
    return database.import_query(store, COMMAND_LINE, url, query, ReadOptions(**options))


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_clock_that_is_set_back_does_not_stop_the_polling(store, forum, poller):
    watch(store, forum, "id")
    poller.poll()
    forum.add(1)
    assert poller.poll(after=-3600).received == 1


def test_a_query_is_imported_once(store, forum):
    forum.add(1, 2)
    assert once(store, forum.url, QUERY, columns={"body": "story"}).stored.new == 2
    row = stored(store)["2"]
    assert (row.author, row.created_at, row.body) == ("kit", utc(2026, 3, 1, 10), "p2")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM posts RETURNING id, story AS body",
        "SELECT id, story AS body FROM posts; DELETE FROM posts",
        "SELECT id, story AS body FROM posts FOR UPDATE",
    ],
)
def test_the_forums_database_is_never_written_to(store, forum, query):
    forum.add(1)
    with pytest.raises(LightkeeperError, match="cannot be read"):
        once(store, forum.url, query)
    assert once(store, forum.url, "SELECT id, story AS body FROM posts").stored.new == 1


def test_the_store_itself_and_a_missing_file_are_refused(store, tmp_path):
    with pytest.raises(InvalidInputError, match="own store"):
        once(store, store.url, "SELECT 'x' AS body")
    with pytest.raises(LightkeeperError, match="file was not found"):
        once(store, f"sqlite:///{tmp_path}/typo.db", "SELECT 'x' AS body")
    assert not (tmp_path / "typo.db").exists()


def test_rows_that_commit_late_are_found_even_after_downtime(store, forum, poller):
    watch(store, forum, "id")
    forum.add(*range(1, 21), 22)
    poller.poll()
    forum.add(21, 23)
    poller.poll(after=3600)
    forum.add(*range(25, 60))
    poller.poll()
    forum.add(24)
    assert poller.poll(after=3600).received == 59
    assert len(stored(store)) == 59


def test_a_change_that_moves_no_cursor_is_found_a_page_at_a_time(store, forum, poller):
    watch(store, forum, "id")
    forum.add(*range(1, 21))
    poller.poll()
    poller.poll(after=700)
    forum.run("UPDATE posts SET story = 'changed'")
    poller.poll()
    first = {int(id_) for id_, body in bodies(store).items() if body == "changed"}
    assert {17, 18, 19, 20} <= first and len(first) <= 12
    poller.poll(times=4)
    assert set(bodies(store).values()) == {"changed"}


def test_an_open_cases_post_is_checked_every_time(store, forum, poller):
    watch(store, forum, "id")
    forum.add(*range(1, 41))
    forum.run(f"UPDATE posts SET created_at = '{poller.now:%F %T}'")
    poller.poll()
    judge(store, {stored(store)["20"].id: "crisis"})
    poller.poll(after=700)
    forum.run("UPDATE posts SET story = 'changed' WHERE id = 20")
    poller.poll()
    assert bodies(store)["20"] == "changed"


@pytest.mark.parametrize("cursor", ["id", "changed"])
def test_rows_removed_outright_go_and_may_come_back(store, forum, poller, cursor):
    add(store, post("archived", 0))
    watch(store, forum, cursor)
    forum.add(1, 2, 3, 4)
    poller.poll()
    poller.poll(after=700)
    forum.run("DELETE FROM posts WHERE id IN (1, 3)")
    poller.poll()
    assert {id_ for id_, row in stored(store).items() if row.deleted} == {"1", "3"}
    forum.add(1)
    poller.poll(times=2)
    assert (bodies(store)["1"], bodies(store)["3"]) == ("p1", None)


@pytest.mark.parametrize("through_view", [False, True])
def test_rows_that_grow_too_old_for_the_query_keep_their_words(store, forum, poller, through_view):
    query = "SELECT * FROM posts ORDER BY id DESC LIMIT 3"
    if through_view:
        forum.run(f"CREATE VIEW lately AS {query}")
    watch(store, forum, "changed", query="SELECT * FROM lately" if through_view else query)
    for n in range(1, 6):
        time = f"2026-03-0{n} 10:00:00"
        forum.run(f"INSERT INTO posts VALUES ({n}, 'kit', '{time}', '{time}', 'p{n}')")
        poller.poll()
    forum.run("DELETE FROM posts WHERE id = 4")
    poller.poll()
    assert bodies(store) == {"1": "p1", "2": "p2", "3": "p3", "4": None, "5": "p5"}


def test_a_row_deleted_between_two_polls_is_still_scored(store, forum, poller):
    forum.run(f"INSERT INTO posts VALUES (1, 'kit', '{poller.now:%F %T}', NULL, 'Goodbye')")
    watch(store, forum, "id", query="SELECT *, 1 AS deleted FROM posts")
    poller.poll()
    assert (bodies(store), other_wordings(store)) == ({"1": None}, ["Goodbye"])


def test_an_old_post_that_differs_only_in_markup_opens_no_case(store, forum, poller):
    forum.add(1, 2)
    watch(store, forum, "id")
    poller.poll()
    forum.run(
        "UPDATE posts SET story = '**p1**' WHERE id = 1",
        "UPDATE posts SET story = 'p2 💊' WHERE id = 2",
    )
    poller.poll()
    assert [row.may_open_case for _, row in sorted(stored(store).items())] == [False, True]


def test_an_emptied_table_deletes_nothing(store, forum, poller, monkeypatch):
    monkeypatch.setattr(database, "_PLAUSIBLY_REMOVED", 2)
    watch(store, forum, "id")
    forum.add(1, 2, 3)
    poller.poll()
    forum.run("DELETE FROM posts")
    assert "no longer returns any row" in poller.poll().error
    assert None not in bodies(store).values()


def test_a_column_of_unread_sentences_is_named_until_ignored(store, forum, poller):
    forum.add(1)
    query = "SELECT *, 'I have not been able to sleep for days and I am scared.' AS more FROM posts"
    watch(store, forum, "id", query=query)
    [refusal] = poller.poll().refusals
    assert refusal.startswith("Message 1: more holds sentences")
    assert "Columns to ignore" in refusal and "--" not in refusal
    admin.save_feed(store, COMMAND_LINE, "forum", {"ignored_columns": "more"}, replace=True)
    forum.add(2)
    assert poller.poll().refusals == (refusal,)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_query_that_never_ends_is_given_up(store, forum, poller, monkeypatch):
    monkeypatch.setattr("db.sources.forum_database._TIMEOUT_SECONDS", 0.1)
    forum.add(1)
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n"
    watch(store, forum, "id", query=f"SELECT * FROM posts WHERE id < ({endless})")
    assert "the query took over" in poller.poll().error


def test_a_time_cursor_brings_ties_and_edits(store, forum, poller):
    watch(store, forum, "changed")
    forum.add(*range(1, 11))
    forum.add(11, changed="2026-03-01 11:00:00")
    assert poller.poll().received == 11
    poller.poll(after=700)
    forum.run("UPDATE posts SET story = 'edited', changed = '2026-03-02 10:00:00' WHERE id = 3")
    assert poller.poll().error is None
    assert bodies(store)["3"] == "edited"


def test_a_row_dated_in_the_future_hides_no_other(store, forum, poller):
    watch(store, forum, "changed")
    forum.add(1)
    forum.add(2, changed="2099-01-01 00:00:00")
    poller.poll()
    poller.poll(after=700)
    forum.add(3, changed="2026-03-02 10:00:00")
    assert poller.poll().received == 3


def test_a_kill_between_pages_misses_and_doubles_nothing(store, forum, poller):
    watch(store, forum, "id")
    forum.add(*range(1, 21))
    updates = []

    @event.listens_for(store.engine, "before_cursor_execute")
    def die(_connection, _cursor, statement, *_):
        if statement.startswith("UPDATE feeds"):
            updates.append(statement)
            if len(updates) == 3:
                raise SystemExit

    with pytest.raises(SystemExit):
        poller.poll()
    assert len(stored(store)) == 8
    assert poller.poll().received == len(stored(store)) == 20


def test_a_long_backlog_shows_as_catching_up(store, forum, poller, monkeypatch):
    monkeypatch.setattr(database, "_PASS_SECONDS", 0)
    watch(store, forum, "id")
    forum.add(*range(1, 7))
    assert poller.poll().status is FeedStatus.CATCHING_UP
    state = poller.poll(after=0)
    assert (state.status, state.received) == (FeedStatus.WORKING, 6)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"cursor_column": "nope"}, "no column 'nope'"),
        ({"query": "SELECT * FROM nope"}, "nope"),
        ({"query": "SELECT id, story FROM posts"}, "id and created_at"),
        ({"query": "SELECT *, NULLIF(id, 1) AS c FROM posts", "cursor_column": "c"}, "COALESCE"),
    ],
)
def test_a_query_that_would_miss_rows_says_why(store, forum, poller, values, cause):
    forum.add(1, 2)
    watch(store, forum, "id", **values)
    assert cause in poller.poll().error


@pytest.mark.parametrize("backend", ["postgres"])
def test_a_database_error_quotes_neither_member_nor_password(store, forum, poller, monkeypatch):
    forum.add(1)
    forum.run("UPDATE posts SET story = 'private'")
    set_variables(store, monkeypatch, SECRET_DB="hunter2")
    query = "SELECT *, story::integer AS n FROM posts"
    watch(store, forum, "id", query=query, password_variable="LIGHTKEEPER_SECRET_DB")
    assert poller.poll().error == "The query met a value of the wrong type, or out of range."
    with pytest.raises(InvalidInputError, match="Leave the password out"):
        address = make_url(forum.url).set(password="hunter2").render_as_string(False)
        watch(store, forum, "id", address=address)


def documented(name):
    return re.search(rf"### {name}'s tables.*?```sql\n(.*?)```", DOCS.read_text(), re.S)[1]


def shown(store, id_, *fields):
    return tuple(getattr(stored(store)[id_], name) for name in fields)


@pytest.fixture
def discourse_tables(forum):
    """Post 1 is public, 2 is a private message, and 3 is for members only."""
    forum.run(
        "DROP TABLE posts",
        """CREATE TABLE posts AS SELECT n AS id, n AS topic_id, 1 AS user_id, 1 AS post_number,
            NULL::int AS reply_to_post_number, 'Low' AS raw, '<p>Low</p>' AS cooked,
            1 AS post_type, now() AS created_at, now() AS updated_at, NULL::timestamp AS deleted_at,
            false AS user_deleted FROM generate_series(1, 3) n""",
        """CREATE TABLE topics AS SELECT n AS id, 'T' AS title, NULLIF(n, 2) AS category_id,
            (ARRAY['regular', 'private_message', 'regular'])[n] AS archetype,
            NULL::timestamp AS deleted_at FROM generate_series(1, 3) n""",
        "CREATE TABLE users AS SELECT 1 id, 'kit' username, false AS admin, true AS moderator",
        "CREATE TABLE categories AS SELECT 1 AS id, 'low' AS slug, false AS read_restricted "
        "UNION SELECT 3, 'members', true",
    )


@pytest.mark.parametrize("backend", ["postgres"])
def test_the_documented_query_for_discourse(store, forum, poller, discourse_tables):
    query = documented("Discourse")
    watch(store, forum, "changed_at", query=query, column_map="")
    assert poller.poll().error is None
    assert list(stored(store)) == ["1"]
    assert shown(store, "1", "author", "community", "title", "body") == ("kit", "low", "T", "Low")
    chosen = {"query": query.replace("IN ('')", "IN ('members')")}
    admin.save_feed(store, COMMAND_LINE, "forum", chosen, replace=True)
    poller.poll()
    assert sorted(stored(store)) == ["1", "3"]


@pytest.mark.parametrize("backend", ["postgres"])
def test_private_rows_stay_out_unless_chosen(store, forum, poller, discourse_tables):
    query = "SELECT p.*, 'kit' AS username FROM posts p"
    watch(store, forum, "id", query=query, column_map="")
    assert "each topic's archetype" in poller.poll().error
    query = """SELECT p.*, t.archetype, c.read_restricted FROM posts p
        JOIN topics t ON t.id = p.topic_id LEFT JOIN categories c ON c.id = t.category_id"""
    admin.save_feed(store, COMMAND_LINE, "forum", {"query": query}, replace=True)
    poller.poll()
    assert bodies(store) == {"1": "Low"}
    forum.run("UPDATE topics SET archetype = 'private_message' WHERE id = 1")
    poller.poll()
    assert bodies(store) == {"1": None}
    admin.save_feed(store, COMMAND_LINE, "forum", {"private": True}, replace=True)
    poller.poll()
    assert bodies(store) == dict.fromkeys("123", "Low")


@pytest.fixture
def phpbb(store, forum, poller, backend):
    """Posts 7 and 8 are in a forum that guests can read, and 9 is in the staff's."""
    rows = " UNION ".join(f"SELECT {n} AS n, {n // 9} AS staff" for n in (7, 8, 9))
    forum.run(
        f"""CREATE TABLE phpbb_posts AS SELECT n AS post_id, 7 + staff AS topic_id,
            1 + staff AS forum_id, n - 6 AS poster_id, '' AS post_username,
            1700000000 + n AS post_time, 0 AS post_edit_time, 0 AS post_delete_time,
            1 AS post_visibility, '<t>Tired</t>' AS post_text FROM ({rows}) AS numbers""",
        "CREATE TABLE phpbb_topics AS SELECT 7 AS topic_id, 'P' AS topic_title, "
        "7 AS topic_first_post_id UNION SELECT 8, 'S', 9 UNION SELECT 9, 'Split', 8",
        "CREATE TABLE phpbb_forums AS SELECT 1 AS forum_id, 'Low' AS forum_name, "
        "'' AS forum_password UNION SELECT 2, 'Staff', ''",
        "CREATE TABLE phpbb_users AS SELECT 1 AS user_id, 'Anonymous' AS username "
        "UNION SELECT 2, 'jo'",
        "CREATE TABLE phpbb_groups AS SELECT 1 AS group_id, 'GUESTS' AS group_name",
        "CREATE TABLE phpbb_acl_options AS SELECT 20 AS auth_option_id, 'f_read' AS auth_option",
        "CREATE TABLE phpbb_acl_groups AS SELECT 1 AS group_id, 1 AS forum_id, 0 AS auth_option_id,"
        " 17 AS auth_role_id, 0 AS auth_setting UNION SELECT 1, 2, 0, 16, 0",
        "CREATE TABLE phpbb_acl_roles_data AS SELECT 17 AS role_id, 20 AS auth_option_id, "
        "1 AS auth_setting UNION SELECT 16, 20, 0",
    )
    query = documented("phpBB").replace("GREATEST", "MAX" if backend == "sqlite" else "GREATEST")
    watch(store, forum, "changed_at", query=query, column_map="")
    assert poller.poll().error is None

    def change(table, values, where):
        poller.poll(after=700)
        forum.run(f"UPDATE phpbb_{table} SET {values} WHERE {where}")
        assert poller.poll().error is None

    return change


def test_the_documented_query_for_phpbb(store, phpbb):
    assert {
        id_: shown(store, id_, "author", "community", "title", "body") for id_ in stored(store)
    } == {
        "7": (None, "Low", "P", "Tired"),
        "8": ("jo", "Low", "", "Tired"),
    }


def test_phpbb_is_followed_though_it_moves_no_time_on(store, phpbb, poller):
    phpbb("posts", "post_text = '<t>Worse</t>', post_edit_time = 1700000100", "post_id = 7")
    assert shown(store, "7", "body", "may_open_case") == ("Worse", False)
    phpbb("posts", "post_text = '<t>Worst</t>'", "post_id = 7")
    assert shown(store, "7", "body", "may_open_case") == ("Worst", True)

    now = int(poller.now.timestamp())
    phpbb("posts", f"post_visibility = 2, post_delete_time = {now}", "post_id = 7")
    assert bodies(store)["7"] is None
    phpbb("posts", "post_visibility = 1, post_delete_time = 0", "post_id = 7")
    assert bodies(store)["7"] == "Worst"

    person = stored(store)["8"].person_id
    phpbb("users", "username = 'joanna'", "user_id = 2")
    phpbb("posts", "topic_id = 9", "post_id = 8")
    assert shown(store, "8", "author", "person_id", "title") == ("joanna", person, "Split")
    assert stored(store)["8"].thread_id != stored(store)["7"].thread_id
