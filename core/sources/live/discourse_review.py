"""Discourse's review queue: posts held for approval, and flagged ones, which may be hidden."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from core import clock
from core.cases.reports import Report, ReportReason, gravest_reason, take_report
from core.message import HELD_KIND, Message
from core.sources.live.discourse_api import Refused
from core.sources.live.discourse_posts import PostJson, PostReceiver, checked_id, checked_posts
from core.sources.live.feed import Delivery, PollError
from core.sources.outcomes import BadRow, Skipped
from db.ingest.lookup import locate_messages
from db.sources import feeds

_HELD = "ReviewableQueuedPost"
_PENDING, _APPROVED = 0, 1  # any other status means that the post will never appear
_REVIEW_PAGE = 10
_ASK_AGAIN_SECONDS = 300  # after the forum has refused to show the queue
_REMEMBERED_FLAGS = 200
_FLAGS_A_POLL = 2
_FLAGGED = "ReviewableFlaggedPost"
# By a flag's type. Any other, such as "Something else" or one of the forum's own, is OTHER.
_REASONS = {
    3: ReportReason.OFF_TOPIC,
    4: ReportReason.INAPPROPRIATE,
    8: ReportReason.SPAM,
    10: ReportReason.ILLEGAL,
}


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
    _take_reports(posts, pending)
    _follow_decision(posts, {str(each["id"]) for each in pending})


def take_reviewable(posts: PostReceiver, reviewable: PostJson) -> Delivery:
    if reviewable.get("type") == _HELD:
        return _take_held(posts, [reviewable])
    if _is_flagged_post(reviewable):
        delivery = _take_flagged(posts, reviewable)
        _take_reports(posts, [_asked_about(posts, reviewable)])
        return delivery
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


def _take_reports(posts: PostReceiver, reviewables: list[PostJson]) -> None:
    """One on a post that is not stored yet is taken by a later poll, while it is still pending."""
    reports = {
        ("", str(each.get("post_id"))): report for each in reviewables if (report := _report(each))
    }
    if reports:
        source_id = posts.feed.intake.source_id
        with posts.feed.writing() as (session, _):
            for key, (message_id, _thread) in locate_messages(session, source_id, reports).items():
                if key in reports:
                    take_report(session, message_id, reports[key])


def _report(reviewable: PostJson) -> Report | None:
    """Its members' pending flags. The forum's own bots, whose ids are negative, flag posts too."""
    if reviewable.get("type") != _FLAGGED or reviewable.get("status", _PENDING) != _PENDING:
        return None
    flags = reviewable.get("flags") or [{}]  # where the forum would not say, one of no known type
    reasons = [
        _REASONS.get(flag.get("score_type_id"), ReportReason.OTHER)
        for flag in flags
        if flag.get("status", _PENDING) == _PENDING and (flag.get("user_id") or 0) >= 0
    ]
    if not reasons:
        return None
    count = len(reviewable.get("reviewable_score_ids") or flags)
    return Report(f"discourse {reviewable.get('id')}", gravest_reason(reasons), members=count)


def _asked_about(posts: PostReceiver, reviewable: PostJson) -> PostJson:
    """A webhook does not say what kind of flags a post has."""
    if posts.config.api_key_variable and _report(reviewable):
        with suppress(PollError):
            return _fetch_reviewable(posts, checked_id(reviewable.get("id")))
    return reviewable


def _fetch_reviewable(posts: PostReceiver, id_: int) -> PostJson:
    reply = posts.api.get(f"/review/{id_}.json")
    [reviewable] = checked_posts([reply.get("reviewable")])
    return _filled_in(reviewable, reply)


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
    return [_filled_in(each, reply) for each in checked_posts(reply.get("reviewables"))], total


def _filled_in(reviewable: PostJson, reply: Mapping[str, Any]) -> PostJson:
    """With its writer's name and its flags, which the reply lists apart."""
    names = {user["id"]: user.get("username") for user in checked_posts(reply.get("users", []))}
    own = reviewable.get("reviewable_score_ids") or ()
    flags = [
        each for each in checked_posts(reply.get("reviewable_scores", [])) if each["id"] in own
    ]
    return {**reviewable, "username": names.get(_writer_id(reviewable)), "flags": flags}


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
        reviewable = _fetch_reviewable(posts, id_)
    except Refused as refusal:
        if refusal.gone:
            feed.withdraw([str(id_)], HELD_KIND)
        return
    _take_held(posts, [reviewable])
