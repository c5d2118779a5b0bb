"""Taking in Discourse's posts, whether a poll found them or a webhook brought them.

That includes the review queue: posts held for approval, and flagged ones, which may be hidden.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from core import clock
from core.ingest.authors import rename_member
from core.message import HELD_KIND, Message
from core.sources.formats.discourse import Category, DiscourseReader
from core.sources.live.config import DiscourseConfig
from core.sources.live.discourse_api import DiscourseApi, Refused
from core.sources.live.discourse_categories import Categories
from core.sources.live.feed import Delivery, Feed, PollError
from core.sources.options import ReadOptions
from core.sources.outcomes import PRIVATE, RESTRICTED, BadRow, Skipped
from core.sources.times import TimeReader
from core.sources.values import lenient_id
from db.ingest.lookup import former_names
from db.sources import feeds

PostJson = Mapping[str, Any]

_MOST_DOUBTS = 500  # any beyond these are noticed again when a poll next looks back
_HELD = "ReviewableQueuedPost"
_PENDING, _APPROVED = 0, 1  # any other status means that the post will never appear
_REVIEW_PAGE = 10
_ASK_AGAIN_SECONDS = 300  # after the forum has refused to show the queue
_REMEMBERED_FLAGS = 200
_FLAGS_A_POLL = 2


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
        topic = self.api.get(f"/t/{_number(post.get('topic_id'))}.json")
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
        _number(post.get("id") if isinstance(post, dict) else None)
    return posts


def poll_review_queue(posts: PostReceiver) -> None:
    """The newest ten each time, the others in turn, and one that may have been decided."""
    feed, now = posts.feed, clock.now().timestamp()
    refused_at = feed.cursor.get("review_refused_at") or 0
    if not posts.config.api_key_variable or abs(now - refused_at) < _ASK_AGAIN_SECONDS:
        return
    try:
        pending, total = _review_page(posts, 0)
        offset = feed.cursor.get("review_offset", 0) + _REVIEW_PAGE
        offset = offset if offset < total else _REVIEW_PAGE
        if offset < total:
            pending += _review_page(posts, offset)[0]
    except Refused:  # only staff may see it
        feed.note(review_refused_at=now, sees_review=False)
        return
    feed.note(review_offset=offset, sees_review=True)
    done = feed.cursor.get("flags", [])
    flagged = [each for each in pending if _is_flagged_post(each) and each["id"] not in done]
    _take_held(posts, [each for each in pending if each.get("type") == _HELD])
    for reviewable in flagged[:_FLAGS_A_POLL]:
        _take_flagged(posts, reviewable)
        done = [*done, reviewable["id"]][-_REMEMBERED_FLAGS:]
        feed.note(flags=done)
    _follow_decision(posts, {str(each["id"]) for each in pending})


def take_reviewable(posts: PostReceiver, reviewable: PostJson) -> Delivery:
    if reviewable.get("type") == _HELD:
        return _take_held(posts, [reviewable])
    if _is_flagged_post(reviewable):
        return _take_flagged(posts, reviewable)
    return Delivery(left_out=["not about a post"])


def _take_held(posts: PostReceiver, reviewables: list[PostJson]) -> Delivery:
    delivery = Delivery()
    for reviewable in reviewables:
        delivery.read(f"held {reviewable.get('id')}", partial(_read_held, posts, reviewable))
    return posts.feed.deliver(delivery) if reviewables else delivery


def _take_flagged(posts: PostReceiver, reviewable: PostJson) -> Delivery:
    """A post that was hidden before a poll came round is in no list but this."""
    post_id = str(reviewable["post_id"])
    try:
        if reason := posts.leaves_out({"category_id": reviewable.get("category_id")}):
            return Delivery(left_out=[reason.reason])
    except BadRow as error:
        posts.doubt([post_id])
        delivery = Delivery()
        delivery.refuse(post_id, str(error))
        return posts.feed.deliver(delivery)
    if not posts.feed.stored([post_id]):
        with suppress(PollError):
            if posts.reread(post_id):
                return Delivery()
    if posts.feed.stored([post_id]) or not (reviewable.get("raw") or reviewable.get("cooked")):
        return Delivery()
    number = str(reviewable.get("target_url")).rpartition(f"/{reviewable.get('topic_id')}/")[2]
    said = ("raw", "cooked", "topic_id", "category_id", "username")
    post = {"id": post_id, "post_number": number if number.isdecimal() else 1}
    return posts.deliver([post | {name: reviewable.get(name) for name in said}])


def _is_flagged_post(reviewable: PostJson) -> bool:
    return reviewable.get("type") != _HELD and isinstance(reviewable.get("post_id"), int)


def _read_held(posts: PostReceiver, reviewable: PostJson) -> Message | Skipped:
    """It has no post's id or number until it is approved, and a new topic has no topic's id."""
    id_, payload = reviewable.get("id"), reviewable.get("payload")
    if not (isinstance(id_, int) and isinstance(payload, dict) and payload.get("raw")):
        raise BadRow("is held for approval, and came without its id or its text")
    opens = bool(payload.get("title")) or not reviewable.get("topic_id")
    post = {
        "id": id_,
        "topic_id": f"held-{id_}" if opens else reviewable["topic_id"],
        "post_number": 1 if opens else 2,
        "reply_to_post_number": reviewable.get("reply_to_post_number"),
        "topic_title": payload.get("title"),
        "topic_archetype": payload.get("archetype") or "regular",
        "category_id": reviewable.get("category_id"),
        "username": reviewable.get("username") or _known_name(posts, _writer_id(reviewable)),
        "created_at": reviewable.get("created_at"),
        "updated_at": reviewable.get("created_at"),
        "raw": payload["raw"],
        "cooked": reviewable.get("cooked"),
    }
    if not isinstance(message := posts.read(post, current=posts.feed.polling), Message):
        return message
    status = reviewable.get("status", _PENDING)
    url = f"{posts.config.address}/review/{id_}"
    message = replace(message, kind=HELD_KIND, number=None, url=url, held=status != _APPROVED)
    if status in (_PENDING, _APPROVED):
        return message
    return replace(message, deleted=True, edited_at=clock.now())


def _writer_id(reviewable: PostJson) -> Any:
    """Older versions name the writer of a held post as the one who made the reviewable."""
    return reviewable.get("target_created_by_id") or (
        reviewable.get("created_by_id") if reviewable.get("type") == _HELD else None
    )


def _known_name(posts: PostReceiver, user_id: Any) -> str | None:
    """A webhook gives only the writer's id."""
    source_id = posts.feed.intake.source_id
    with posts.feed.store.read() as session:
        found = feeds.members(session, source_id, [user_id] if isinstance(user_id, int) else [])
    return found[0].name if found else None


def _review_page(posts: PostReceiver, offset: int) -> tuple[list[PostJson], int]:
    reply = posts.api.get(
        "/review.json", status="pending", priority="low", sort_order="created_at", offset=offset
    )
    total = (reply.get("meta") or {}).get("total_rows_reviewables") or 0
    return [_with_name(each, reply) for each in checked_posts(reply.get("reviewables"))], total


def _with_name(reviewable: PostJson, reply: Mapping[str, Any]) -> PostJson:
    names = {user["id"]: user.get("username") for user in checked_posts(reply.get("users", []))}
    return {**reviewable, "username": names.get(_writer_id(reviewable))}


def _follow_decision(posts: PostReceiver, pending: set[str]) -> None:
    feed = posts.feed
    source_id = feed.intake.source_id
    with feed.store.read() as session:
        held = feeds.held_ids(session, source_id, HELD_KIND)
    missing = sorted(int(id_) for id_ in held if id_ not in pending)
    if not missing:
        return
    id_ = next((each for each in missing if each > feed.cursor.get("review_after", 0)), missing[0])
    feed.note(review_after=id_)
    try:
        reply = posts.api.get(f"/review/{id_}.json")
    except Refused as refusal:
        if refusal.gone:
            feed.withdraw([str(id_)], HELD_KIND)
        return
    _take_held(
        posts, [_with_name(each, reply) for each in checked_posts([reply.get("reviewable")])]
    )


def _number(value: Any) -> int:
    if not isinstance(value, int):
        raise PollError("The reply is not Discourse's list of posts. Check the forum's address.")
    return value
