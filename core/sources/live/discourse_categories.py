"""Which of a Discourse forum's categories are watched: the public ones, and those chosen."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from typing import Any

from core import clock
from core.sources.formats.discourse import walk_categories
from core.sources.live.config import DiscourseConfig
from core.sources.live.discourse_api import DiscourseApi, Refused
from core.sources.live.feed import Feed, PollError
from core.sources.outcomes import BadRow

_FRESH_SECONDS = 300
_NEVER_LISTED = (
    "was not read when it came, as the forum had not said which categories are restricted. Read "
    "it on the forum now. Lightkeeper asks for it again once the forum answers"
)


class _Access(StrEnum):
    PUBLIC = "public"
    RESTRICTED = "restricted"
    UNSEEN = "unseen"  # the forum shows it neither to the API key nor to a visitor


class Categories:
    """The cursor's "categories" has each id's slug, and "access" its access as last listed."""

    def __init__(self, feed: Feed, config: DiscourseConfig, api: DiscourseApi) -> None:
        self._feed = feed
        self._config = config
        self._api = api
        self._asked = False

    @property
    def slugs(self) -> dict[str, str]:
        return dict(self._feed.cursor.get("categories", {}))

    @property
    def are_listed(self) -> bool:
        return "access" in self._feed.cursor

    def refresh(self) -> None:
        if abs(clock.now().timestamp() - self._feed.cursor.get("listed_at", 0)) >= _FRESH_SECONDS:
            self._list()

    def watches(self, post: Mapping[str, Any]) -> bool:
        """Raises PollError if the forum must be asked, and cannot be.

        Raises BadRow if it has never listed its categories. That may last, so a person must hear.
        """
        if (category_id := post.get("category_id")) is None:
            return True
        id_ = str(category_id)
        if self._feed.polling and not self._config.api_key_variable:
            return True  # anyone can read it
        if self._config.chooses(id_, post.get("category_slug") or self.slugs.get(id_)):
            return True
        access = self._access(id_, post.get("category_slug"))
        if access is None:
            raise BadRow(_NEVER_LISTED)
        return access == _Access.PUBLIC or self._config.chooses(id_, self.slugs.get(id_))

    def only_by_webhook(self, community: str | None) -> bool:
        """Whether a poll cannot see such posts, so that not finding one proves nothing."""
        if community is None:
            return self._config.private_messages
        return community.casefold() in chosen_but_unseen(self._config, self._feed.cursor)

    def _access(self, id_: str, slug: Any) -> _Access | None:
        if id_ not in self._feed.cursor.get("access", {}) and not self._asked:
            try:
                self._list()
            except PollError:
                if self._feed.polling or self.are_listed:
                    raise
        if (known := self._feed.cursor.get("access")) is None:
            return None
        if id_ not in known:  # the list leaves some out, such as muted ones
            slugs, access = {id_: str(slug)} if slug else {}, {id_: _Access.UNSEEN}
            if id_.isdecimal() and (reply := self._ask(f"/c/{id_}/show.json")):
                for each_id, each_slug, each_access in _walk([reply.get("category")]):
                    slugs[each_id], access[each_id] = each_slug, each_access
            self._feed.note(categories={**self.slugs, **slugs}, access={**known, **access})
        return _Access(self._feed.cursor["access"][id_])

    def _list(self) -> None:
        self._asked = True
        learned: dict[str, Any] = {}
        if (reply := self._ask("/categories.json", include_subcategories="true")) is not None:
            listing = reply.get("category_list")
            if not isinstance(listing, dict):
                raise PollError("The reply is not Discourse's. Check the forum's address.")
            found = list(_walk(listing.get("categories")))
            learned["categories"] = self.slugs | {id_: slug for id_, slug, _ in found}
            learned["access"] = {id_: access for id_, _, access in found}
        self._feed.note(listed_at=clock.now().timestamp(), **learned)

    def _ask(self, path: str, **parameters: Any) -> dict[str, Any] | None:
        """A key may be limited to posts. What a visitor is shown is public at least."""
        for as_visitor in (False, True) if self._config.api_key_variable else (True,):
            with suppress(Refused):
                return self._api.get(path, as_visitor=as_visitor, **parameters)
        return None


def left_out(config: DiscourseConfig, cursor: Mapping[str, Any]) -> list[str]:
    """The restricted categories that are known of, and not chosen."""
    slugs = cursor.get("categories", {})
    return sorted(
        slugs.get(id_, f"category {id_}")
        for id_, access in cursor.get("access", {}).items()
        if access != _Access.PUBLIC and not config.chooses(id_, slugs.get(id_))
    )


def chosen_but_unseen(config: DiscourseConfig, cursor: Mapping[str, Any]) -> list[str]:
    if "access" not in cursor:
        return []
    seen = {id_ for id_, access in cursor["access"].items() if access != _Access.UNSEEN}
    seen |= {cursor["categories"].get(id_, "").casefold() for id_ in seen}
    return sorted(config.chosen_categories - seen)


def _walk(categories: Any) -> Iterator[tuple[str, str, _Access]]:
    for id_, (slug, restricted) in walk_categories(categories).items():
        yield id_, slug, _Access.RESTRICTED if restricted else _Access.PUBLIC
