"""Taking in Discourse's posts, whether a poll found them or a webhook brought them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from core.ingest.authors import rename_member
from core.message import Message
from core.sources.formats.discourse import Category, DiscourseReader
from core.sources.live.config import DiscourseConfig
from core.sources.live.discourse_api import DiscourseApi, Refused
from core.sources.live.discourse_categories import Categories
from core.sources.live.feed import Delivery, Feed, PollError
from core.sources.options import ReadOptions
from core.sources.outcomes import PRIVATE, RESTRICTED, Skipped
from core.sources.times import TimeReader
from core.sources.values import lenient_id
from db.ingest.lookup import former_names
from db.sources import feeds

PostJson = Mapping[str, Any]

_MOST_DOUBTS = 500  # any beyond these are noticed again when a poll next looks back


class PostReceiver:
    def __init__(self, feed: Feed, config: DiscourseConfig, api: DiscourseApi) -> None:
        self.feed = feed
        self.config = config
        self.api = api
        self.categories = Categories(feed, config, api)
        some_chosen = config.private_messages or bool(config.chosen_categories)
        self._options = ReadOptions(private=some_chosen, last_words=True)

    def leaves_out(self, post: PostJson) -> Skipped | None:
        archetype = post.get("topic_archetype")
        # Old versions name no archetype. Every topic but a private message has a category.
        no_category = not archetype and post.get("category_id", "unsaid") is None
        if archetype == "private_message" or no_category:
            return None if self.config.private_messages else PRIVATE
        return None if self.categories.watches(post) else RESTRICTED

    def read(self, post: PostJson, *, current: bool = False) -> Message | Skipped:
        if reason := self.leaves_out(post):
            return reason
        named = {id_: Category(slug) for id_, slug in self.categories.slugs.items()}
        times = TimeReader(self._options)
        outcome = DiscourseReader(self._options, times, named, self.config.address).read(post)
        if isinstance(outcome, Message):
            return replace(outcome, current=current, dates_edits=True)
        return outcome

    def deliver(
        self, posts: Iterable[PostJson], cursor: PostJson | None = None, *, current: bool = False
    ) -> Delivery:
        """`current` is for a post asked for by its id: lists are cached, and webhooks are late."""
        delivery, names, refused_ids = Delivery(), {}, []
        for post in posts:
            refusals = len(delivery.refused)
            message = delivery.read(post.get("id"), partial(self.read, post, current=current))
            if message and message.author and isinstance(post.get("user_id"), int):
                names[post["user_id"]] = message.author
            if len(delivery.refused) > refusals:
                refused_ids.append(lenient_id(post.get("id")))
        if not self.categories.are_listed:  # once they are, these may be readable
            self.doubt(refused_ids)
        source_id = self.feed.intake.source_id
        self.follow_names(names, current=current)
        link = partial(feeds.link_members, source_id=source_id, names=names)
        return self.feed.deliver(delivery, cursor, link)

    def follow_names(self, names: Mapping[int, str], *, current: bool) -> None:
        """Discourse never says what a member was called before, so they are known by their id."""
        source_id = self.feed.intake.source_id
        with self.feed.store.read() as session:
            renamed = [
                (member.name, names[member.user_id])
                for member in feeds.members(session, source_id, names)
                if member.name != names[member.user_id]
                and (current or names[member.user_id] not in former_names(session, member.id))
            ]
        for old, new in renamed:
            with self.feed.writing() as (session, _):
                rename_member(session, source_id, old, new)

    def reread(self, post_id: str) -> bool:
        """Ask the forum how one post stands now. Returns whether it showed the post."""
        stored = self.feed.stored([post_id]).get(post_id)
        try:
            [post] = checked_posts([self.api.get(f"/posts/{post_id}.json")])
            if stored and not stored.deleted and stored.thread == str(post.get("topic_id")):
                topic = {"topic_title": stored.title}
            else:
                topic = self._topic_of(post)
        except Refused as refusal:
            if refusal.gone and stored and not self.categories.only_by_webhook(stored.community):
                self.feed.withdraw([post_id])
            return False
        post = {**post, **topic}
        shown = bool(self.deliver([post], current=True).messages)
        if post.get("deleted_at") and post.get("post_number") == 1:
            self.feed.withdraw(self.ids_in_topic(post.get("topic_id")))
        return shown

    def ids_in_topic(self, topic_id: Any) -> list[str]:
        source_id = self.feed.intake.source_id
        with self.feed.store.read() as session:
            return list(feeds.ids_in_thread(session, source_id, str(topic_id)))

    def doubt(self, post_ids: Collection[str]) -> None:
        """Have the next polls ask for these posts."""
        if new := [id_ for id_ in post_ids if id_.isdecimal()]:
            self.feed.change_list("doubts", lambda ids: [*dict.fromkeys(ids + new)][:_MOST_DOUBTS])

    def _topic_of(self, post: PostJson) -> dict[str, Any]:
        """A post by itself does not say where it stands, nor whether that is private."""
        topic = self.api.get(f"/t/{checked_id(post.get('topic_id'))}.json")
        names = {
            "title": "topic_title",
            "archetype": "topic_archetype",
            "category_id": "category_id",
            "deleted_at": "deleted_at",  # staff are still shown a deleted topic
        }
        return {name: topic[key] for key, name in names.items() if topic.get(key) is not None}


def checked_posts(posts: Any) -> list[PostJson]:
    if not isinstance(posts, list):
        raise PollError("The reply is not Discourse's list of posts. Check the forum's address.")
    for post in posts:
        checked_id(post.get("id") if isinstance(post, dict) else None)
    return posts


def checked_id(value: Any) -> int:
    if not isinstance(value, int):
        raise PollError("The reply is not Discourse's list of posts. Check the forum's address.")
    return value
