"""Asking a Discourse forum for JSON."""

import json
import math
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from typing import Any

import httpx

from core import clock
from core.errors import InvalidInputError
from core.settings import Environment
from core.sources import limits
from core.sources.live.config import DiscourseConfig, is_local, read_secret
from core.sources.live.feed import PollError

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
