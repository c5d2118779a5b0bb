"""A Discourse post, from the API, a webhook, Data Explorer or the forum's database."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from core.message import Message
from core.sources import values
from core.sources.options import Markup, ReadOptions
from core.sources.outcomes import BadRow, Skipped
from core.sources.text.convert import to_text
from core.sources.times import TimeReader

PRIVATE = Skipped("a private message")
WHISPER = Skipped("a staff whisper or an automatic notice")
HIDDEN = Skipped("hidden by flags, and sent without its text")

_PUBLIC_POST_TYPES = (None, 1, 2)  # regular, and a moderator's


def is_post(record: Mapping[str, Any]) -> bool:
    return "topic_id" in record and "post_number" in record


def posts_of_topic(topic: Mapping[str, Any]) -> Iterator[Any]:
    """A topic's posts, each with the fields that only the topic has."""
    shared = {
        "topic_title": topic.get("title"),
        "topic_archetype": topic.get("archetype"),
        "category_id": topic.get("category_id"),
    }
    posts = topic["post_stream"].get("posts")
    for post in posts if isinstance(posts, list) else ():
        yield {**shared, **post} if isinstance(post, dict) else post


def category_slugs(document: Any) -> dict[str, str]:
    """From /categories.json or /site.json."""
    listing = document.get("category_list", document) if isinstance(document, dict) else None
    categories = listing.get("categories") if isinstance(listing, dict) else None
    waiting = list(categories) if isinstance(categories, list) else []
    slugs = {}
    while waiting:
        category = waiting.pop()
        if isinstance(category, dict) and category.get("slug"):
            slugs[str(category.get("id"))] = str(category["slug"])
            waiting.extend(category.get("subcategory_list") or ())
    return slugs


@dataclass(frozen=True)
class DiscourseReader:
    options: ReadOptions
    times: TimeReader
    categories: Mapping[str, str] = field(default_factory=dict)
    site: str | None = None

    def read(self, post: Mapping[str, Any], line: int | None = None) -> Message | Skipped:
        if "private_message" in (post.get("topic_archetype"), post.get("archetype")):
            return PRIVATE
        if values.read_number(post.get("post_type"), "post_type") not in _PUBLIC_POST_TYPES:
            return WHISPER
        deleted_at = self.times.read(post.get("deleted_at"), "deleted_at")
        deleted = deleted_at is not None or any(
            values.read_flag(post.get(name), name) for name in ("user_deleted", "deleted")
        )
        if post.get("cooked_hidden") and not deleted:
            return HIDDEN

        topic_id = values.read_id(post.get("topic_id"), "topic_id")
        number = values.read_number(post.get("post_number"), "post_number")
        if topic_id is None or number is None:
            raise BadRow("topic_id or post_number is missing")
        created_at = self.times.read(post.get("created_at"), "created_at")
        updated_at = self.times.read(post.get("updated_at"), "updated_at")
        title = values.read_text(post.get("topic_title"), "title") if number == 1 else ""
        return Message(
            id=values.read_id(post.get("id"), "id") or f"{topic_id}/{number}",
            thread_id=topic_id,
            number=number,
            parent_number=values.read_number(
                post.get("reply_to_post_number"), "reply_to_post_number"
            )
            or (None if number == 1 else 1),
            opens=number == 1,
            community=self._community(post),
            author=values.read_author(post.get("username")),
            author_role=_role(post),
            created_at=created_at,
            edited_at=deleted_at or (None if updated_at == created_at else updated_at),
            title="" if deleted else title,
            body="" if deleted else self._body(post),
            url=values.read_url(
                f"{self.site}/t/{topic_id}/{number}" if self.site else post.get("url")
            ),
            deleted=deleted,
            label=values.read_label(post.get("label")) if self.options.labels else None,
            line=line,
        )

    def _body(self, post: Mapping[str, Any]) -> str:
        # Every reply of the API has `cooked`, so a post reads the same whichever way it came.
        if cooked := values.read_text(post.get("cooked"), "cooked"):
            return to_text(cooked, Markup.HTML)
        raw = values.read_text(post.get("raw"), "raw")
        return to_text(raw, self.options.markup or Markup.MARKDOWN, raw_html=True)

    def _community(self, post: Mapping[str, Any]) -> str | None:
        category = values.read_id(post.get("category_id"), "category_id")
        slug = post.get("category_slug") or self.categories.get(category or "")
        return values.read_name(slug, "category") or (category and f"category {category}")


def _role(post: Mapping[str, Any]) -> str | None:
    for role in ("admin", "moderator", "staff"):
        if values.read_flag(post.get(role), role):
            return role
    return values.read_name(post.get("author_role"), "author_role")
