"""Asking a Discourse forum for JSON.

Which of a Discourse forum's categories are watched: the public ones, and those chosen.
"""

import json
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum
from functools import cache, cached_property
from typing import Any

import httpx

from core import clock
from core.errors import InvalidInputError
from core.settings import Environment
from core.sources import limits
from core.sources.formats.discourse import walk_categories
from core.sources.live.config import DiscourseConfig, is_local, read_secret
from core.sources.live.feed import Feed, PollError

_CONNECT_SECONDS = 5
_LONGEST_WAIT_SECONDS = 3600
_TOO_SLOW = "The forum did not answer in time."

_tls_context = cache(httpx.create_ssl_context)  # loading the certificates takes longer than a poll


class Refused(PollError):
    """The forum has no such thing, or will not show it."""

    def __init__(self, status: int) -> None:
        super().__init__(
            f"The forum answered {status}. Check the address, the API key and its username."
        )
        self.gone = status in (404, 410)


class DiscourseApi:
    """Errors never repeat the reply, or httpx's own message, which can quote a header."""

    def __init__(
        self, config: DiscourseConfig, environment: Environment, patience_seconds: float = 20
    ) -> None:
        self._config = config
        self._environment = environment
        self._patience = patience_seconds

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def get(self, path: str, *, as_visitor: bool = False, **parameters: Any) -> dict[str, Any]:
        headers = {} if as_visitor else self._credentials()
        deadline = time.monotonic() + self._patience  # httpx's limit is for each piece of a reply
        try:
            with self._client.stream("GET", path, params=parameters, headers=headers) as response:
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > limits.LINE_CHARACTERS:
                        raise PollError("The forum's reply is larger than the limit.")
                    if time.monotonic() > deadline:
                        raise PollError(_TOO_SLOW)
        except httpx.TimeoutException:
            raise PollError(_TOO_SLOW) from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise PollError("The forum's certificate has expired or is not trusted.") from None
            raise PollError("The forum cannot be reached. Check its address.") from None
        return _reply_in(response, body)

    @cached_property
    def _client(self) -> httpx.Client:
        """Made when first needed: most calls of a webhook ask the forum nothing."""
        # No redirect is followed: it would carry the key to wherever it points.
        return httpx.Client(
            base_url=self._config.address,
            headers={"Accept": "application/json", "User-Agent": "Lightkeeper"},
            timeout=httpx.Timeout(self._patience, connect=_CONNECT_SECONDS),
            verify=_tls_context(),
            trust_env=not is_local(httpx.URL(self._config.address).host),
        )

    def _credentials(self) -> dict[bytes, bytes]:
        if not self._config.api_key_variable:
            return {}
        try:
            key = read_secret(self._environment, self._config.api_key_variable)
        except InvalidInputError as error:
            raise PollError(str(error)) from None
        return {b"Api-Key": key.encode(), b"Api-Username": self._config.api_username.encode()}


def _reply_in(response: httpx.Response, body: bytearray) -> dict[str, Any]:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    status = response.status_code
    if status == 429:
        raise PollError("The forum asks for fewer requests.", _wait_asked(response, reply))
    if status in (401, 403, 404, 410):
        raise Refused(status)
    if response.is_redirect:
        raise PollError("The forum redirects. Give its final address, and a key if it needs one.")
    if status != 200:
        raise PollError(f"The forum answered {status}.")
    if not isinstance(reply, dict):
        raise PollError("The reply is not Discourse's JSON. Check the forum's address.")
    return reply


def _wait_asked(response: httpx.Response, reply: Any) -> float | None:
    """From the header, else the body. A proxy's refusal may give neither."""
    header = response.headers.get("Retry-After", "")
    hints = (
        lambda: float(header),
        lambda: (parsedate_to_datetime(header) - clock.now()).total_seconds(),
        lambda: float(reply["extras"]["wait_seconds"]),
    )
    for hint in hints:
        with suppress(ValueError, TypeError, KeyError):
            if math.isfinite(seconds := hint()):
                return min(max(seconds, 1), _LONGEST_WAIT_SECONDS)
    return None


_FRESH_SECONDS = 300


class _CategoryAccess(StrEnum):
    PUBLIC = "public"
    RESTRICTED = "restricted"
    UNSEEN = "unseen"  # the forum does not show it to the API key's user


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

    def refresh(self) -> None:
        if abs(clock.now().timestamp() - self._feed.cursor.get("listed_at", 0)) >= _FRESH_SECONDS:
            self._list()

    def watches(self, post: Mapping[str, Any]) -> bool:
        """Raises PollError if the forum must be asked, and cannot be."""
        if (category_id := post.get("category_id")) is None:
            return True
        id_ = str(category_id)
        if self._feed.polling and not self._config.api_key_variable:
            return True  # anyone can read it
        if self._config.chooses(id_, post.get("category_slug") or self.slugs.get(id_)):
            return True
        access = self._access(id_, post.get("category_slug"))
        # A forum that has never listed its categories gives nothing to go by, and to drop all its
        # posts would be the worse mistake.
        if access in (_CategoryAccess.PUBLIC, None) or self._config.chooses(
            id_, self.slugs.get(id_)
        ):
            return True
        return access == _CategoryAccess.UNSEEN and self._feed.polling

    def only_by_webhook(self, community: str | None) -> bool:
        """Whether a poll cannot see such posts, so that not finding one proves nothing."""
        if community is None:
            return self._config.private_messages
        return community.casefold() in chosen_but_unseen(self._config, self._feed.cursor)

    def _access(self, id_: str, slug: Any) -> _CategoryAccess | None:
        if id_ not in self._feed.cursor.get("access", {}) and not self._asked:
            try:
                self._list()
            except PollError:
                if self._feed.polling or "access" in self._feed.cursor:
                    raise
        if (known := self._feed.cursor.get("access")) is None:
            return None
        if id_ not in known:  # the list leaves some out, such as muted ones
            slugs, access = {id_: str(slug)} if slug else {}, {id_: _CategoryAccess.UNSEEN}
            with suppress(Refused):
                if id_.isdecimal():
                    found = self._api.get(f"/c/{id_}/show.json").get("category")
                    for each_id, each_slug, each_access in _walk([found]):
                        slugs[each_id], access[each_id] = each_slug, each_access
            self._feed.note(categories={**self.slugs, **slugs}, access={**known, **access})
        return _CategoryAccess(self._feed.cursor["access"][id_])

    def _list(self) -> None:
        self._asked = True
        learned: dict[str, Any] = {}
        # A key may be limited to posts. What a visitor is shown is public at least.
        for as_visitor in (False, True) if self._config.api_key_variable else (True,):
            with suppress(Refused):
                reply = self._api.get(
                    "/categories.json", as_visitor=as_visitor, include_subcategories="true"
                )
                listing = reply.get("category_list")
                if not isinstance(listing, dict):
                    raise PollError("The reply is not Discourse's. Check the forum's address.")
                found = list(_walk(listing.get("categories")))
                learned["categories"] = self.slugs | {id_: slug for id_, slug, _ in found}
                learned["access"] = {id_: access for id_, _, access in found}
                break
        self._feed.note(listed_at=clock.now().timestamp(), **learned)


def left_out(config: DiscourseConfig, cursor: Mapping[str, Any]) -> list[str]:
    """The restricted categories that are known of, and not chosen."""
    slugs = cursor.get("categories", {})
    return sorted(
        slugs.get(id_, f"category {id_}")
        for id_, access in cursor.get("access", {}).items()
        if access != _CategoryAccess.PUBLIC and not config.chooses(id_, slugs.get(id_))
    )


def chosen_but_unseen(config: DiscourseConfig, cursor: Mapping[str, Any]) -> list[str]:
    if "access" not in cursor:
        return []
    seen = {id_ for id_, access in cursor["access"].items() if access != _CategoryAccess.UNSEEN}
    seen |= {cursor["categories"].get(id_, "").casefold() for id_ in seen}
    return sorted(config.chosen_categories - seen)


def _walk(categories: Any) -> Iterator[tuple[str, str, _CategoryAccess]]:
    for id_, (slug, restricted) in walk_categories(categories).items():
        yield id_, slug, _CategoryAccess.RESTRICTED if restricted else _CategoryAccess.PUBLIC
