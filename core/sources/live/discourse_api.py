"""Asking a Discourse forum for JSON."""

import json
import math
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from core import clock
from core.sources import limits
from core.sources.live.config import DiscourseConfig, is_local, read_secret
from core.sources.live.feed import PollError

_TIMEOUT = httpx.Timeout(20, connect=5)
_LONGEST_WAIT_SECONDS = 3600


class Refused(PollError):
    """The forum has no such thing, or will not show it."""

    def __init__(self, status: int) -> None:
        super().__init__(
            f"The forum answered {status}. Check the address, the API key and its username."
        )
        self.gone = status in (404, 410)


def open_client(config: DiscourseConfig) -> httpx.Client:
    headers = {b"Accept": b"application/json", b"User-Agent": b"Lightkeeper"}
    if config.api_key_variable:
        headers[b"Api-Key"] = read_secret(config.api_key_variable).encode()
        headers[b"Api-Username"] = config.api_username.encode()
    by_proxy = not is_local(httpx.URL(config.address).host)
    # No redirect is followed: it would carry the key to wherever it points.
    return httpx.Client(
        base_url=config.address, headers=headers, timeout=_TIMEOUT, trust_env=by_proxy
    )


def fetch(client: httpx.Client, path: str, **parameters: Any) -> dict[str, Any]:
    """Errors never repeat the reply, or httpx's own message, which can quote a header."""
    try:
        with client.stream("GET", path, params=parameters) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > limits.LINE_CHARACTERS:
                    raise PollError("The forum's reply is larger than the limit.")
    except httpx.HTTPError as error:
        raise PollError(f"The forum cannot be reached ({type(error).__name__}).") from None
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
