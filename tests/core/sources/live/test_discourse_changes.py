"""What Discourse does to a post once it has been read: deleting, restoring, moving, renaming."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from core.accounts.access import COMMAND_LINE
from core.ingest.forgetting.erasure import erase_author
from core.message import Message
from db.tables.sources import MemberIdRow
from tests.support.discourse import post
from tests.support.forum import add, judge
from tests.support.reading import bodies, other_wordings, stored

sqlite_only = pytest.mark.parametrize("backend", ["sqlite"])


def edited(poller, text):
    poller.now += timedelta(seconds=1)
    return {"cooked": f"<p>{text}</p>", "updated_at": poller.now.isoformat()}


@pytest.mark.parametrize(("as_user", "flagged"), [(None, False), (None, True), ("mod", False)])
def test_polling_follows_a_deletion_a_return_and_an_edit(
    store, discourse, configure, poller, as_user, flagged
):
    configure(as_user)
    discourse.add(post(1), post(2, "Low"))
    poller.poll()
    if flagged:
        judge(store, {stored(store)["2"].id: "crisis"})
    discourse.change(2, deleted_at=poller.now.isoformat())
    poller.poll()
    assert bodies(store) == {"1": "Hello", "2": None}
    discourse.change(2, deleted_at=None)
    poller.poll()
    assert (stored(store)["2"].title, bodies(store)["2"]) == ("A topic", "Low")
    discourse.change(2, **edited(poller, "Lower"))
    poller.poll()
    assert bodies(store)["2"] == "Lower"


@sqlite_only
def test_a_cached_list_brings_no_deleted_post_back(store, discourse, poller, send):
    discourse.add(post(1))
    poller.poll()
    cached = discourse.answer("/posts.json", {}, None)
    send("post_destroyed", discourse.posts.pop(1))
    discourse.replies = [cached]
    poller.poll()
    assert bodies(store) == {"1": None}


def test_webhooks_follow_a_deletion_a_return_and_an_edit(store, poller, send):
    first = post(1, "Low")
    send("post_created", first)
    poller.now += timedelta(seconds=5)
    send("post_destroyed", first)
    later = first | edited(poller, "Lower")
    poller.now += timedelta(minutes=5)  # each call comes late
    send("post_recovered", first)
    assert bodies(store) == {"1": "Low"}
    send("post_edited", later)
    send("post_recovered", first)
    assert bodies(store) == {"1": "Lower"}


@sqlite_only
@pytest.mark.parametrize("way", ["webhook", "member", "mod"])
def test_a_topic_goes_and_returns_whole(store, discourse, configure, poller, send, way):
    configure("mod" if way == "mod" else None)
    discourse.add(post(1), post(2, topic=1, number=2), post(3, topic=1, number=3), post(4))
    poller.poll()
    discourse.change(1, deleted_at=poller.now.isoformat())
    if way == "webhook":
        send("topic_destroyed", {"id": 1})
    else:
        poller.poll()
    assert bodies(store) == {"1": None, "2": None, "3": None, "4": "Hello"}
    discourse.change(1, deleted_at=None)
    discourse.change(3, deleted_at=poller.now.isoformat())
    poller.poll(times=2)
    assert bodies(store) == {"1": "Hello", "2": "Hello", "3": None, "4": "Hello"}


@sqlite_only
def test_posts_far_down_the_list_are_looked_at_again(store, discourse, poller):
    long_ago = poller.now - timedelta(days=30)
    discourse.add(*(post(n, at=long_ago) for n in range(1, 200)), *map(post, range(200, 330)))
    poller.poll()
    discourse.change(210, **edited(poller, "Recent"))
    discourse.change(5, **edited(poller, "Never read before"))
    del discourse.posts[140]
    discourse.requests.clear()
    poller.poll(times=6)
    assert (bodies(store)["210"], bodies(store)["140"]) == ("Recent", None)
    assert stored(store)["5"].may_open_case
    assert "6" not in stored(store)
    assert len(discourse.requests) <= 6 * 4


@sqlite_only
def test_a_post_that_is_only_out_of_sight_keeps_its_words(store, discourse, poller):
    discourse.add(post(1), post(2), post(3), post(4))
    poller.poll()
    discourse.unlisted.add(1)
    discourse.change(2, hidden=True)
    discourse.change(3, category_id=6)
    poller.poll()
    assert set(bodies(store).values()) == {"Hello"}


def test_a_moved_post_is_followed(store, discourse, poller):
    discourse.categories[7] = ("urgent", None)
    discourse.add(post(1), post(2, topic=1, number=2), post(3, category_id=7))
    poller.poll()
    discourse.change(2, topic_id=3, category_id=7)
    poller.poll()
    moved, opener = stored(store)["2"], stored(store)["3"]
    assert (moved.thread_id, moved.parent_id) == (opener.thread_id, opener.id)
    assert (moved.url, moved.community) == (f"{discourse.url}/t/3/2", "urgent")


@pytest.mark.parametrize("way", ["poll", "user_updated", "post_created"])
def test_a_renamed_member_stays_one_person(store, discourse, poller, send, way):
    first = post(1, username="kit", user_id=8)
    discourse.add(first)
    poller.poll()
    person = stored(store)["1"].person_id
    if way == "poll":
        discourse.change(1, username="fox")
        poller.poll()
    elif way == "user_updated":
        send(way, {"id": 8, "username": "fox"})
    else:
        send(way, post(2, username="fox", user_id=8))
    send("post_created", first)  # a late retry
    assert {(row.author, row.person_id) for row in stored(store).values()} == {("fox", person)}


def test_a_post_that_is_first_heard_of_as_deleted_is_still_scored(store, send):
    send("post_destroyed", post(1, "Goodbye"))
    send("post_destroyed", post(2, "(post deleted by author)", user_deleted=True))
    assert bodies(store) == {"1": None, "2": None}
    assert other_wordings(store) == ["Goodbye"]


@sqlite_only
def test_an_archives_old_post_that_polls_differently_opens_no_case(store, discourse, poller):
    long_ago = poller.now - timedelta(days=400)
    add(store, Message("1", author="member1", created_at=long_ago, body="Low [a link]"), live=False)
    discourse.add(post(1, "Low", at=long_ago))
    poller.poll()
    assert (bodies(store)["1"], stored(store)["1"].may_open_case) == ("Low", False)


def test_an_erased_member_does_not_return_under_a_new_name(store, discourse, poller, send):
    discourse.add(post(1, username="kit", user_id=8))
    poller.poll()
    erase_author(store, COMMAND_LINE, "kit")
    discourse.change(1, username="anon123")
    send("user_updated", {"id": 8, "username": "anon123"})
    poller.poll(times=2)
    assert [(row.author, row.body) for row in stored(store).values()] == [(None, None)]
    with store.read() as session:
        assert session.scalars(select(MemberIdRow)).all() == []
