"""Polling Discourse: the newest posts first, then what was missed, then open cases' posts."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import httpx

from core import clock
from core.message import Message
from core.sources.formats.discourse import DiscourseReader, category_slugs, posts_of_topic
from core.sources.live.config import DiscourseConfig
from core.sources.live.discourse_api import Refused, fetch, open_client
from core.sources.live.feed import Feed, PollError
from core.sources.options import ReadOptions
from core.sources.times import TimeReader
from db.sources import queries

_PAGE = 50
_OVERLAP = 20  # ids: a post can show up after later ones have
# Requests in one poll. With one poll in 20 seconds, at most 36 of the forum's 60 a minute.
_CATCH_UP_PAGES = 4
_TOPICS = 2
_REREADS = {"urgent": 3, "other": 1}
_CATEGORY_SECONDS = 3600
_EMPTY_PAGES = 4  # in a row, after which a first poll takes the forum to have no older posts


def poll_discourse(feed: Feed, config: DiscourseConfig) -> bool:
    """Returns whether there is more to read."""
    with open_client(config) as client:
        poll = _Poll(feed, config, client)
        poll.learn_categories()
        latest = poll.read_latest()
        poll.catch_up()
        poll.fetch_openers(latest)
        poll.reread_open_cases()
    return bool(feed.cursor["gaps"])


def reader_for(feed: Feed, config: DiscourseConfig) -> DiscourseReader:
    options = ReadOptions()
    categories = feed.cursor.get("categories", {})
    return DiscourseReader(options, TimeReader(options), categories, config.address)


class _Poll:
    def __init__(self, feed: Feed, config: DiscourseConfig, client: httpx.Client) -> None:
        self._feed = feed
        self._config = config
        self._client = client

    def learn_categories(self) -> None:
        now = clock.now().timestamp()
        if now - self._feed.cursor.get("categories_at", 0) < _CATEGORY_SECONDS:
            return
        slugs = self._feed.cursor.get("categories", {})
        try:
            listing = fetch(self._client, "/categories.json", include_subcategories="true")
            slugs = {**slugs, **category_slugs(listing)}
        except Refused:
            pass  # a key may be limited to posts; categories then go by their numbers
        self._deliver([], {"categories": slugs, "categories_at": now})

    def read_latest(self) -> list[Message]:
        """The API pages backwards only, so what lies below the first page is noted as a gap."""
        posts = self._page()
        ids = [post["id"] for post in posts]
        newest, gaps = self._feed.cursor.get("newest"), self._feed.cursor.get("gaps", [])
        floor = None if newest is None else max(newest - _OVERLAP, 0)
        if ids and max(ids) > (newest or 0) and min(ids) > (floor or 0) + 1:
            gaps = [{"before": min(ids), "floor": floor, "empty": 0}, *gaps]
        return self._deliver(posts, {"newest": max([*ids, newest or 0]) or None, "gaps": gaps})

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
            self._deliver(posts, {"gaps": older if closed else [gap, *older]})

    def fetch_openers(self, latest: list[Message]) -> None:
        """A reply in a topic from before the first poll needs that topic's beginning."""
        tried = self._feed.cursor.get("topics", [])
        topics = {message.thread_id for message in latest if message.thread_id} - set(tried)
        source_id = self._feed.intake.source_id
        with self._feed.store.read() as session:
            headless = queries.threads_without_opener(session, source_id, topics)
        for topic_id in [each for each in headless if each.isdecimal()][:_TOPICS]:
            posts: list[Any] = []
            with suppress(Refused):
                topic = fetch(self._client, f"/t/{topic_id}.json")
                if isinstance(topic.get("post_stream"), dict):
                    posts = list(posts_of_topic(topic))
            tried = [*tried, topic_id][-2 * _PAGE :]
            self._deliver(_checked(posts), {"topics": tried})

    def reread_open_cases(self) -> None:
        """The list of latest posts announces no deletion, and no edit to an older post."""
        source_id = self._feed.intake.source_id
        for group, limit in _REREADS.items():
            mark = f"reread_{group}"
            with self._feed.store.read() as session:
                rows = queries.flagged_in_open_cases(
                    session,
                    source_id,
                    urgent=group == "urgent",
                    after=self._feed.cursor.get(mark, 0),
                    limit=limit + 1,
                )
            for row in rows[:limit]:
                self._deliver([], {mark: row.id})  # first, so that one bad post blocks no other
                if row.external_id.isdecimal():
                    self._reread(row.external_id, row.title)
            if len(rows) <= limit and self._feed.cursor.get(mark):
                self._deliver([], {mark: 0})

    def _reread(self, post_id: str, title: str) -> None:
        try:
            post = fetch(self._client, f"/posts/{post_id}.json")
        except Refused as refusal:
            if refusal.gone:
                deletion = Message(id=post_id, deleted=True, edited_at=clock.now())
                self._feed.deliver([(post_id, deletion)], lambda message: message)
            return
        self._deliver(_checked([{"topic_title": title, **post}]), None)

    def _page(self, **parameters: int) -> list[Mapping[str, Any]]:
        return _checked(fetch(self._client, "/posts.json", **parameters).get("latest_posts"))

    def _deliver(
        self, posts: Iterable[Mapping[str, Any]], cursor: Mapping[str, Any] | None
    ) -> list[Message]:
        reader = reader_for(self._feed, self._config)
        return self._feed.deliver(((post["id"], post) for post in posts), reader.read, cursor)

    def _all_old(self, posts: list[Mapping[str, Any]]) -> bool:
        horizon = (clock.now() - self._feed.intake.old_after).isoformat()
        return bool(posts) and all(str(post.get("created_at")) < horizon for post in posts)


def _checked(posts: Any) -> list[Mapping[str, Any]]:
    if not isinstance(posts, list) or not all(
        isinstance(post, dict) and isinstance(post.get("id"), int) for post in posts
    ):
        raise PollError("The reply is not Discourse's list of posts. Check the forum's address.")
    return posts
