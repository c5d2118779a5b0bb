"""Polling Discourse: the newest posts first, then what was missed, then what may have changed.

The list of posts announces no deletion, and no change to an older post. So each poll also looks
back over earlier pages, and asks one by one for the posts on which a page and the store disagree.
"""

from contextlib import closing, suppress
from typing import Any

from core import clock
from core.message import Message
from core.sources.formats.discourse import posts_of_topic
from core.sources.live.config import DiscourseConfig
from core.sources.live.discourse_api import DiscourseApi, Refused
from core.sources.live.discourse_posts import PostJson, PostReceiver, checked_posts
from core.sources.live.discourse_review import poll_review_queue
from core.sources.live.feed import Feed, PollError
from db.sources import feeds

_PAGE = 50
_OVERLAP = 20  # ids: a post can show up after later ones have
# Requests in one poll. With one poll in 20 seconds, about 20 of the forum's 60 a minute.
_CATCH_UP_PAGES = 4
_TOPICS = 2
_REREADS = {"urgent": 3, "other": 1}
_DOUBTS = 3
_EMPTY_PAGES = 4  # in a row, after which a first poll takes the forum to have no older posts
_WIDEST_PAGE = 2_000  # ids, of which most may be of private messages


def poll_discourse(feed: Feed, config: DiscourseConfig) -> bool:
    """Returns whether there is more to read."""
    with closing(DiscourseApi(config, feed.store.environment)) as api:
        posts = PostReceiver(feed, config, api)
        poll = _DiscoursePoll(posts)
        posts.categories.refresh()
        latest = poll.read_latest()
        poll_review_queue(posts)
        behind = bool(feed.cursor["gaps"])
        poll.catch_up()
        poll.fetch_openers(latest)
        poll.reread_open_cases()
        if not behind:
            poll.look_back()
            poll.settle_doubts()
    return bool(feed.cursor["gaps"])


class _DiscoursePoll:
    def __init__(self, posts: PostReceiver) -> None:
        self._posts = posts
        self._feed = posts.feed
        self._below_latest = 0
        self._reread: set[str] = set()

    def read_latest(self) -> list[Message]:
        """The API pages backwards only, so what lies below the first page is noted as a gap."""
        posts = self._page()
        ids = [post["id"] for post in posts]
        newest, gaps = self._feed.cursor.get("newest"), self._feed.cursor.get("gaps", [])
        floor = None if newest is None else max(newest - _OVERLAP, 0)
        if ids and max(ids) > (newest or 0) and min(ids) > (floor or 0) + 1:
            gaps = [{"before": min(ids), "floor": floor, "empty": 0}, *gaps]
        newest = max([*ids, newest or 0])
        messages = self._posts.deliver(posts, {"newest": newest or None, "gaps": gaps}).messages
        self._below_latest = min(ids, default=0)
        self._compare(posts, messages, newest + _PAGE)  # a webhook may be ahead of the list
        return messages

    def catch_up(self) -> None:
        for _ in range(_CATCH_UP_PAGES):
            if not self._feed.cursor["gaps"]:
                return
            gap, *older = self._feed.cursor["gaps"]
            posts = self._page(before=gap["before"])
            # Older versions serve a window of ids, so an empty page is not the end.
            before = min((post["id"] for post in posts), default=gap["before"] - _PAGE)
            gap = {**gap, "before": min(before, gap["before"] - 1)}
            gap["empty"] = 0 if posts else gap["empty"] + 1
            closed = gap["before"] <= (gap["floor"] or 0) + 1
            if gap["floor"] is None:  # the first poll goes back as far as posts open cases
                closed = closed or gap["empty"] >= _EMPTY_PAGES or self._all_old(posts)
            self._posts.deliver(posts, {"gaps": older if closed else [gap, *older]})

    def fetch_openers(self, latest: list[Message]) -> None:
        """A reply in a topic from before the first poll needs that topic's beginning."""
        tried = self._feed.cursor.get("topics", [])
        topics = {message.thread_id for message in latest if message.thread_id} - set(tried)
        source_id = self._feed.intake.source_id
        with self._feed.store.read() as session:
            headless = feeds.threads_without_opener(session, source_id, topics)
        for topic_id in [each for each in headless if each.isdecimal()][:_TOPICS]:
            posts: list[Any] = []
            with suppress(Refused):
                topic = self._posts.api.get(f"/t/{topic_id}.json", include_raw="true")
                if isinstance(topic.get("post_stream"), dict):
                    posts = list(posts_of_topic(topic))
            tried = [*tried, topic_id][-2 * _PAGE :]
            self._posts.deliver(checked_posts(posts), {"topics": tried})

    def reread_open_cases(self) -> None:
        source_id = self._feed.intake.source_id
        for group, limit in _REREADS.items():
            mark = f"reread_{group}"
            with self._feed.store.read() as session:
                rows = feeds.flagged_in_open_cases(
                    session,
                    source_id,
                    urgent=group == "urgent",
                    after=self._feed.cursor.get(mark, 0),
                    limit=limit + 1,
                )
            for row in rows[:limit]:
                self._feed.note(**{mark: row.id})  # first, so that one bad post blocks no other
                self._ask_for(row.external_id)
            if len(rows) <= limit:
                self._feed.note(**{mark: 0})

    def look_back(self) -> None:
        """One page of the posts that are not yet old, and one of the others, each in a round."""
        cursor = self._feed.cursor
        before = cursor.get("recent_before") or self._below_latest
        posts = self._review_page(before)
        lowest = min((post["id"] for post in posts), default=before)
        if posts and not self._all_old(posts):
            self._feed.note(recent_before=lowest)
        else:
            self._feed.note(recent_before=None, old_below=lowest)
        before = cursor.get("old_before") or cursor.get("old_below", 0)
        lowest = min((post["id"] for post in self._review_page(before)), default=before - _PAGE)
        self._feed.note(old_before=lowest if lowest > 1 else None)

    def settle_doubts(self) -> None:
        if first := self._feed.cursor.get("doubts", [])[:_DOUBTS]:
            # First, so that one bad post blocks no other.
            self._feed.change_list("doubts", lambda ids: [id_ for id_ in ids if id_ not in first])
        for done, post_id in enumerate(first):
            try:
                self._ask_for(post_id)
            except PollError:  # no list shows an unlisted post, so nothing else would bring it
                self._posts.doubt([*first[done + 1 :], post_id])
                raise

    def _review_page(self, before: int) -> list[PostJson]:
        if before <= 1:
            return []
        posts = self._page(before=before)
        stored = self._feed.stored([str(post["id"]) for post in posts])
        # An old post that was never read matters only if it has been edited lately.
        wanted = [p for p in posts if str(p["id"]) in stored or not self._is_old(p, "updated_at")]
        self._compare(posts, self._posts.deliver(wanted).messages if wanted else [], before)
        return posts

    def _compare(self, page: list[PostJson], messages: list[Message], before: int) -> None:
        """Doubt the posts that the page lacks, and those that it has though they were deleted."""
        listed = {post["id"] for post in page}
        lowest = min(listed, default=before - _PAGE) - (0 if len(page) >= _PAGE else _PAGE)
        ids = range(max(lowest, before - _WIDEST_PAGE, 1), before)
        standing = {message.id for message in messages if not message.deleted}
        stored = self._feed.stored([*map(str, {*ids, *listed})])
        gone = [id_ for id_, row in stored.items() if not row.deleted and int(id_) not in listed]
        back = [id_ for id_, row in stored.items() if row.restorable and id_ in standing]
        self._posts.doubt([*back, *gone])

    def _ask_for(self, post_id: str) -> None:
        if post_id.isdecimal() and post_id not in self._reread:
            self._reread.add(post_id)
            self._posts.reread(post_id)

    def _page(self, **parameters: Any) -> list[PostJson]:
        return checked_posts(self._posts.api.get("/posts.json", **parameters).get("latest_posts"))

    def _all_old(self, posts: list[PostJson]) -> bool:
        return bool(posts) and all(self._is_old(post, "created_at") for post in posts)

    def _is_old(self, post: PostJson, time: str) -> bool:
        return str(post.get(time)) < (clock.now() - self._feed.intake.old_after).isoformat()
