"""Which of Discourse's posts come in, which stay out, and what the source's card says of it."""

import json
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import make_url

from core.accounts.access import COMMAND_LINE
from core.sources.live.admin import list_feeds, source_problems
from core.sources.live.feed import PollError
from core.store import Store
from tests.support.discourse import APPROVED, FORBIDDEN, REJECTED, flag, held, post
from tests.support.forum import judge
from tests.support.kept_stores import unpack_sqlite
from tests.support.reading import bodies, stored

sqlite_only = pytest.mark.parametrize("backend", ["sqlite"])


def standing(store):
    return {id_: (row.author, row.body, row.held) for id_, row in stored(store).items()}


@pytest.mark.parametrize("approval_first", [False, True])
def test_a_held_post_comes_by_webhook_and_is_published_once(store, discourse, send, approval_first):
    send("reviewable_created", held(70, "I am *so* tired"))
    before = stored(store)["70"]
    assert (before.title, before.held, before.may_open_case) == ("Held", True, True)
    assert (before.url, before.community) == (f"{discourse.url}/review/70", "low-days")
    published = post(
        3, "I am <em>so</em> tired", username="newcomer", user_id=900, topic_title="Held"
    )
    approved = held(70, "I am *so* tired", status=APPROVED) | {"topic_id": 3, "post_id": 3}
    events = [("post_created", published), ("reviewable_transitioned_to", approved)]
    for event, payload in events[:: -1 if approval_first else 1]:
        send(event, payload)
    assert standing(store) == {"3": ("newcomer", "I am so tired", False)}
    assert (stored(store)["3"].id, stored(store)["3"].url) == (before.id, f"{discourse.url}/t/3/1")


def test_a_held_reply_joins_its_thread_and_goes_if_rejected(store, send):
    send("post_created", post(1, username="kit", user_id=8))
    reply = held(70, "Goodbye", writer=8, topic_id=1)
    send("reviewable_created", reply)
    assert standing(store)["70"] == ("kit", "Goodbye", True)
    assert stored(store)["70"].parent_id == stored(store)["1"].id
    send("reviewable_transitioned_to", reply | {"status": REJECTED})
    send("reviewable_created", reply)
    assert bodies(store)["70"] is None


def test_a_moderators_key_reads_the_whole_review_queue(store, discourse, configure, poller):
    configure("mod")
    discourse.review(*(held(n, f"Held {n}", writer=n) for n in range(101, 126)))
    discourse.review({"id": 1, "type": "ReviewableUser", "status": 0, "target_created_by_id": 1})
    poller.poll(times=2)
    assert standing(store) == {str(n): (f"user{n}", f"Held {n}", True) for n in range(101, 126)}


def test_decisions_on_held_posts_are_followed(store, discourse, configure, poller):
    configure("mod")
    discourse.review(*(held(n, f"Held {n}", writer=n) for n in range(101, 105)))
    poller.poll()
    judge(store, {stored(store)["101"].id: "crisis"})  # whose id is no post's
    del discourse.reviewables[104]
    discourse.reviewables[102]["status"] = REJECTED
    discourse.reviewables[103]["status"] = APPROVED
    discourse.add(post(1, "Held 103", username="user103", topic_title="Held"))
    poller.poll(times=2)
    assert standing(store)["101"] == ("user101", "Held 101", True)
    assert standing(store)["1"] == ("user103", "Held 103", False)
    assert (bodies(store)["102"], bodies(store)["104"], "103" in stored(store)) == (
        None,
        None,
        False,
    )


@sqlite_only
def test_a_post_hidden_before_a_poll_comes_from_the_review_queue(
    store, discourse, configure, poller
):
    discourse.add(post(1), post(2, "Flagged", topic=1, number=3, hidden=True))
    discourse.review(flag(2))
    poller.poll()
    assert "2" not in stored(store)
    configure("mod")
    poller.poll()
    assert standing(store)["2"] == ("member2", "Flagged", False)


@sqlite_only
def test_hidden_and_unlisted_posts_come_by_webhook_and_stay(store, discourse, poller, send):
    discourse.add(post(1), post(2, topic=1, number=3, hidden=True), post(3, "Unlisted"))
    discourse.unlisted.add(3)
    send("reviewable_created", flag(2, raw="Flagged"))
    send("post_created", discourse.posts[3])
    poller.poll(times=2)
    assert bodies(store) == {"1": "Hello", "2": "Flagged", "3": "Unlisted"}
    assert stored(store)["2"].number == 3


@sqlite_only
@pytest.mark.parametrize("as_user", [None, "reader", "mod"])
@pytest.mark.parametrize("way", ["poll", "webhook"])
def test_restricted_categories_stay_out_unless_chosen(
    store, discourse, configure, poller, send, as_user, way
):
    discourse.add(*(post(n, category_id=n) for n in (4, 5, 6)))
    discourse.review(held(70, "Held", category_id=6), flag(6, category_id=6, raw="Flagged"))

    def arrive():
        if way == "poll":
            poller.poll()
        else:
            for each in discourse.posts.values():
                send("post_created", each | {"category_slug": discourse.categories[each["id"]][0]})
            for each in discourse.reviewables.values():
                send("reviewable_created", each)
        return sorted(stored(store))

    configure(as_user)
    assert arrive() == ["4"]
    configure(restricted_categories="Members, other")
    assert arrive() == (["4", "5"] if as_user or way == "webhook" else ["4"])


@sqlite_only
def test_a_category_is_judged_as_the_forum_has_it_now(store, discourse, poller, send):
    poller.poll()
    discourse.categories |= {7: ("new", None), 8: ("muted", None)}
    discourse.muted.add(8)
    send("post_created", post(1, category_id=7))
    send("post_created", post(2, category_id=8))
    discourse.categories[4] = ("low-days", "member")
    poller.poll(after=300)
    assert send("post_created", post(3)).left_out == ["in a restricted category"]
    assert {id_: row.community for id_, row in stored(store).items()} == {"1": "new", "2": "muted"}


@sqlite_only
def test_a_post_of_an_unknown_category_waits_for_the_forum(store, discourse, poller, send):
    poller.poll()
    discourse.categories[7] = ("new", None)
    discourse.unlisted.add(1)
    discourse.add(post(1, category_id=7))
    discourse.replies = [(502, {}, "")]
    with pytest.raises(PollError):
        send("post_created", discourse.posts[1])
    assert stored(store) == {}
    poller.poll()
    assert bodies(store) == {"1": "Hello"}


@sqlite_only
def test_a_key_that_is_limited_to_posts_lets_nothing_restricted_in(
    store, discourse, configure, send
):
    configure("reader")
    discourse.replies = [FORBIDDEN]
    send("post_created", post(1, category_id=6))
    send("post_created", post(2))
    assert list(stored(store)) == ["2"]


@sqlite_only
def test_polling_with_a_key_that_is_limited_to_posts_reads_only_what_is_public_or_chosen(
    store, discourse, configure, poller
):
    configure("mod")
    discourse.categories[8] = ("muted", None)
    discourse.muted.add(8)
    discourse.add(*(post(n, category_id=n) for n in (4, 5, 6, 8)))
    answer = discourse.answer
    discourse.answer = lambda path, query, username: (
        FORBIDDEN if username and path[:2] == "/c" else answer(path, query, username)
    )
    assert "category 5, category 6" in " ".join(poller.poll().unseen)
    assert sorted(stored(store)) == ["4", "8"]
    configure(restricted_categories="5")
    poller.poll()
    assert sorted(stored(store)) == ["4", "5", "8"]


@sqlite_only
def test_private_messages_come_in_once_chosen(store, configure, poller, send):
    configure(private_messages=True)
    send("post_created", post(1, topic_archetype="private_message", category_id=None))
    send("post_created", post(2, topic_archetype="regular", post_type=4))
    poller.poll()  # which cannot see it
    assert bodies(store) == {"1": "Hello"}


@sqlite_only
def test_the_card_says_what_is_not_read(configure, poller, send):
    def says(*parts):
        said = " ".join(poller.poll().unseen)
        return [part in said for part in parts]

    parts = ("unlisted topics", "held for approval", "Private messages", "members, staff")
    assert says(*parts) == [True, True, True, False]
    configure("reader", restricted_categories="staff")
    assert says("held for approval", "not found: staff") == [True, True]
    configure("mod", restricted_categories="")
    assert says(*parts) == [True, False, True, True]
    send("ping", "OK")
    assert says("unlisted topics") == [False]


@sqlite_only
@pytest.mark.parametrize("answer", [FORBIDDEN, (502, {}, "")])
def test_before_the_first_listing_posts_are_refused_aloud_and_fetched_later(
    store, discourse, poller, send, answer
):
    discourse.add(post(1, "Unlisted"), post(2, "Staff only", category_id=6))
    discourse.add(post(3, "Flagged"))
    discourse.unlisted |= {1, 3}
    discourse.replies = [answer] * 4
    deliveries = [
        send("post_created", discourse.posts[1]),
        send("post_created", discourse.posts[2]),
        send("reviewable_created", flag(3, raw="Flagged")),
        send("reviewable_created", held(70, "Held", category_id=6)),
    ]
    assert stored(store) == {}
    assert all("Read it on the forum" in each.refused[0] for each in deliveries)
    [state] = list_feeds(store, COMMAND_LINE)
    assert (state.categories_unknown, len(state.refusals)) == (True, 4)
    with store.read() as session:
        assert "could not be read" in source_problems(session)[0]
    assert not poller.poll(after=300).categories_unknown
    assert bodies(store) == {"1": "Unlisted", "3": "Flagged"}


@sqlite_only
def test_an_awaited_post_outlasts_a_corrected_address_and_a_failed_request(
    store, discourse, configure, poller, send
):
    discourse.add(post(1, "Unlisted"))
    discourse.unlisted.add(1)
    configure(address=f"{discourse.url}/wrong")
    assert send("post_created", discourse.posts[1]).refused
    configure(address=discourse.url)
    answer = discourse.answer
    discourse.answer = lambda path, *rest: (
        (502, {}, "") if path == "/posts/1.json" else answer(path, *rest)
    )
    assert "502" in poller.poll().error
    discourse.answer = answer
    poller.poll()
    assert bodies(store) == {"1": "Unlisted"}


@sqlite_only
@pytest.mark.parametrize("way", ["poll", "webhook"])
def test_a_forum_that_never_lists_its_categories_gives_the_chosen_ones(
    store, discourse, configure, poller, send, way
):
    configure("mod", restricted_categories="4")
    discourse.add(post(1), post(2, category_id=6))
    answer = discourse.answer
    discourse.answer = lambda path, *rest: FORBIDDEN if path[:2] == "/c" else answer(path, *rest)
    for each in discourse.posts.values() if way == "webhook" else ():
        send("post_created", each)
    [state] = [poller.poll(times=2)] if way == "poll" else list_feeds(store, COMMAND_LINE)
    assert list(stored(store)) == ["1"]
    assert [line[:9] for line in state.refusals] == ["Message 2"]


def test_an_upgrade_keeps_the_categories_that_a_key_was_made_for(tmp_path):
    url = unpack_sqlite("0002", tmp_path)
    config = {"kind": "discourse", "address": "https://forum.example.org", "api_username": "a"}
    config["api_key_variable"] = "LIGHTKEEPER_SECRET_KEY"
    stored_as = [json.dumps(config), json.dumps({"categories": {"5": "members"}})]
    with closing(sqlite3.connect(make_url(url).database)) as old, old:
        old.execute("UPDATE feeds SET config = ?, cursor = ?", stored_as)
    with Store.open(url) as store:
        assert list_feeds(store, COMMAND_LINE)[0].config.restricted_categories == "members"
