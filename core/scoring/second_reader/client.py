"""Speaking to the second reader's server, and the consent that one on another machine needs."""

import asyncio
import json
import ssl
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import httpx
from sqlalchemy.orm import Session

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.errors import ConflictError
from core.scoring.second_reader.questions import (
    Question,
    SecondReaderError,
    parse_answer,
    request_body,
)
from core.settings import Environment
from core.sources.live.config import is_local
from core.store import Store
from core.stored_settings import StoredSettings
from db.scoring.second_opinions import SecondOpinion, SentMessage

LARGEST_ANSWER = 2**18  # bytes
NO_CONSENT = (
    "The second reader is on another machine, and gets nothing until an admin consents under "
    "Settings → Second reader."
)
# Invented, so that a server can be tried without any member's words.
TEST_QUESTION = Question(SentMessage("", "I slept well, and went for a walk by the sea.", True))
_HINTS = {
    401: "Check LIGHTKEEPER_READER_SECRET.",
    403: "Check LIGHTKEEPER_READER_SECRET.",
    404: "Check LIGHTKEEPER_READER_MODEL, and that LIGHTKEEPER_READER_URL ends in /v1.",
    400: "It must accept a JSON schema, and a context of 8,192 tokens.",
}


class SecondReaderConsent(StoredSettings):
    key = "second_reader_consent"

    address: str | None = None  # it holds for no other
    withdrawn: str | None = None  # the address that an admin has chosen to stop


class OpinionGiver(Protocol):
    """A `SecondReader`, or answers that were recorded earlier."""

    def ask(self, question: Question) -> SecondOpinion: ...


@dataclass(frozen=True)
class SecondReader:
    """Any server that speaks OpenAI's chat-completions protocol."""

    environment: Environment
    address: str
    model: str

    @property
    def is_local(self) -> bool:
        return is_local(httpx.URL(self.address).host)

    @property
    def is_unencrypted(self) -> bool:
        return not (self.is_local or self.address.startswith("https:"))

    def may_be_asked(self, session: Session) -> bool:
        return self.is_local or SecondReaderConsent.load(session).address == self.address

    def ask(self, question: Question) -> SecondOpinion:
        """The caller checks `may_be_asked`. Whatever goes wrong is a SecondReaderError."""
        seconds = self.environment.reader_timeout
        try:
            # httpx limits only each pause, so a server that trickles would never time out.
            post = asyncio.wait_for(self._post(request_body(question, self.model)), seconds)
            content = _content_of(asyncio.run(post))
        except TimeoutError:
            raise SecondReaderError(f"It did not answer within {seconds:g} seconds.") from None
        except (httpx.HTTPError, OSError) as error:
            raise SecondReaderError(f"It cannot be reached ({type(error).__name__}).") from None
        return parse_answer(question, content, self.model)

    async def _post(self, body: dict[str, Any]) -> bytes:
        headers = {"Accept-Encoding": "identity"}  # a small answer cannot unpack to a huge one
        if secret := self.environment.reader_secret:
            headers["Authorization"] = f"Bearer {secret.get_secret_value()}"
        url, received = f"{self.address}/chat/completions", b""
        # The words go to this address alone: to no proxy, and after no redirect.
        async with (
            httpx.AsyncClient(
                trust_env=False, follow_redirects=False, verify=self._certificates, timeout=None
            ) as client,
            client.stream("POST", url, json=body, headers=headers) as response,
        ):
            if (status := response.status_code) != httpx.codes.OK:
                hint = "Redirects are not followed." if 300 <= status < 400 else _HINTS.get(status)
                raise SecondReaderError(f"It answered with status {status}. {hint or ''}".strip())
            async for chunk in response.aiter_raw():
                if len(received := received + chunk) > LARGEST_ANSWER:
                    raise SecondReaderError("Its answer was far too long.")
        return received

    @cached_property
    def _certificates(self) -> ssl.SSLContext:
        """The machine's own, so that a team's private authority can be trusted."""
        return ssl.create_default_context()


def configured_reader(environment: Environment) -> SecondReader | None:
    address, model = environment.reader_url, environment.reader_model
    return SecondReader(environment, address, model) if address and model else None


def set_consent(store: Store, actor: Actor, address: str, *, given: bool) -> None:
    """`address` is the one that the admin was shown."""
    require(store, actor, Permission.MANAGE_SETTINGS)
    if given and address != store.environment.reader_url:
        raise ConflictError("The second reader's address has changed, so nothing was done.")
    with store.write() as session:
        old, new = SecondReaderConsent.load(session).address, address if given else None
        if old != new:
            SecondReaderConsent(address=new, withdrawn=None if given else old).save(session)
            action = "second_reader.consent" if given else "second_reader.withdraw"
            record(session, actor, action, address=new or old, model=store.environment.reader_model)


def _content_of(received: bytes) -> str:
    try:
        content = json.loads(received)["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        content = None
    if not isinstance(content, str):
        raise SecondReaderError("Its answer was not a chat completion.")
    return content
