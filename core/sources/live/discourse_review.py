"""Discourse's review queue: posts held for approval, and flagged ones, which may be hidden."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from core import clock
from core.message import HELD_KIND, Message
from core.sources.live.discourse_api import Refused
from core.sources.live.discourse_posts import Post, Posts, checked
from core.sources.live.feed import Delivery, PollError
from core.sources.outcomes import BadRow, Skipped
from db.sources import queries

_HELD = "ReviewableQueuedPost"
_PENDING, _APPROVED = 0, 1  # any other status means that the post will never appear
_PAGE = 10
_ASK_AGAIN_SECONDS = 300  # after the forum has refused to show the queue
_REMEMBERED_FLAGS = 200
_FLAGS_A_POLL = 2


def poll_review_queue(posts: Posts) -> None:
    """The newest ten each time, the others in turn, and one that may have been decided."""
    feed, now = posts.feed, clock.now().timestamp()
    refused_at = feed.cursor.get("review_refused_at") or 0
    if not posts.config.api_key_variable or abs(now - refused_at) < _ASK_AGAIN_SECONDS:
        return
    try:
        pending, total = _page(posts, 0)
        offset = feed.cursor.get("review_offset", 0) + _PAGE
        offset = offset if offset < total else _PAGE
        if offset < total:
            pending += _page(posts, offset)[0]
    except Refused:  # only staff may see it
        feed.note(review_refused_at=now, sees_review=False)
        return
    feed.note(review_offset=offset, sees_review=True)
    done = feed.cursor.get("flags", [])
    flagged = [each for each in pending if _is_flagged_post(each) and each["id"] not in done]
    take_held(posts, [each for each in pending if each.get("type") == _HELD])
    for reviewable in flagged[:_FLAGS_A_POLL]:
        take_flagged(posts, reviewable)
        done = [*done, reviewable["id"]][-_REMEMBERED_FLAGS:]
        feed.note(flags=done)
    _follow_decision(posts, {str(each["id"]) for each in pending})


def take_reviewable(posts: Posts, reviewable: Post) -> Delivery:
    if reviewable.get("type") == _HELD:
        return take_held(posts, [reviewable])
    if _is_flagged_post(reviewable):
        return take_flagged(posts, reviewable)
    return Delivery(left_out=["not about a post"])


def take_held(posts: Posts, reviewables: list[Post]) -> Delivery:
    delivery = Delivery()
    for reviewable in reviewables:
        delivery.read(f"held {reviewable.get('id')}", partial(_read_held, posts, reviewable))
    return posts.feed.deliver(delivery) if reviewables else delivery


def take_flagged(posts: Posts, reviewable: Post) -> Delivery:
    """A post that was hidden before a poll came round is in no list but this."""
    post_id = str(reviewable["post_id"])
    if reason := posts.leaves_out({"category_id": reviewable.get("category_id")}):
        return Delivery(left_out=[reason.reason])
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


def _is_flagged_post(reviewable: Post) -> bool:
    return reviewable.get("type") != _HELD and isinstance(reviewable.get("post_id"), int)


def _read_held(posts: Posts, reviewable: Post) -> Message | Skipped:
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


def _writer_id(reviewable: Post) -> Any:
    """Older versions name the writer of a held post as the one who made the reviewable."""
    return reviewable.get("target_created_by_id") or (
        reviewable.get("created_by_id") if reviewable.get("type") == _HELD else None
    )


def _known_name(posts: Posts, user_id: Any) -> str | None:
    """A webhook gives only the writer's id."""
    source_id = posts.feed.intake.source_id
    with posts.feed.store.read() as session:
        found = queries.members(session, source_id, [user_id] if isinstance(user_id, int) else [])
    return found[0].name if found else None


def _page(posts: Posts, offset: int) -> tuple[list[Post], int]:
    reply = posts.api.get(
        "/review.json", status="pending", priority="low", sort_order="created_at", offset=offset
    )
    total = (reply.get("meta") or {}).get("total_rows_reviewables") or 0
    return [_with_name(each, reply) for each in checked(reply.get("reviewables"))], total


def _with_name(reviewable: Post, reply: Mapping[str, Any]) -> Post:
    names = {user["id"]: user.get("username") for user in checked(reply.get("users", []))}
    return {**reviewable, "username": names.get(_writer_id(reviewable))}


def _follow_decision(posts: Posts, pending: set[str]) -> None:
    feed = posts.feed
    source_id = feed.intake.source_id
    with feed.store.read() as session:
        held = queries.held_ids(session, source_id, HELD_KIND)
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
    take_held(posts, [_with_name(each, reply) for each in checked([reply.get("reviewable")])])
