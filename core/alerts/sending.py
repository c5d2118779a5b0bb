"""Sending one notice to one channel. Apprise reads every URL, and sends to most services."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

from core.alerts import chat, mail
from core.errors import InvalidInputError, UnavailableError

TIMEOUT_SECONDS = 20
LONGEST_TIMEOUT_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Notice:
    title: str
    body: str
    mentions: bool = False  # whether it must reach a phone that is set to mentions only


@dataclass(frozen=True, slots=True)
class Receipt:
    """The service took the notice, though perhaps not for every recipient."""

    missed: str | None = None  # who did not get it, in words for an admin
    skip: list[str] | None = None  # if another try could reach more: whom it must leave out


def service_of(url: str) -> str:
    """The name of the service that the URL is for. Nothing is sent."""
    return str(_notifier(url)[0].service_name)


def send(
    url: str, notice: Notice, timeout: float = TIMEOUT_SECONDS, skip: Collection[str] = ()
) -> Receipt:
    """Raises UnavailableError if nobody has it. The error never quotes the URL, a secret."""
    notifier = _notifier(url)
    service = notifier[0]
    if chat.is_webhook(service):
        chat.post(service, f"{notice.title}\n{notice.body}", notice.mentions, timeout)
        return Receipt()
    if mail.is_plain_email(service):
        outcome = mail.post(service, notice.title, notice.body, timeout, skip)
        missed = outcome.refused and f"The mail server refused {', '.join(outcome.refused)}."
        return Receipt(missed or None, outcome.settled if outcome.may_retry else None)
    return _notify(notifier, notice, timeout, skip)


@cache
def load_apprise() -> Any:
    """It takes a second or so, which the first alert should not have to wait for."""
    import apprise

    log = logging.getLogger("apprise")
    log.propagate = False
    log.addHandler(logging.NullHandler())
    apprise.Apprise.instantiate("json://localhost")  # loads every plugin
    return apprise


def _notify(notifier: Any, notice: Notice, timeout: float, skip: Collection[str]) -> Receipt:
    service, reached = notifier[0], list(skip)

    def mark_delivered(key: object, per_message: bool = False) -> None:
        if not per_message:  # such as an icon, which is not the alert
            reached.append(repr(key))

    # Apprise waits 4 seconds for an answer, and would call a slower service's success a failure.
    service.socket_read_timeout = timeout
    service.socket_connect_timeout = max(service.socket_connect_timeout, timeout / 2)
    # Its plugins tell these two of each recipient, but it remembers them within one call only.
    service.is_delivered = lambda key, per_message=False: repr(key) in reached
    service.mark_delivered = mark_delivered
    body = notice.body
    body_format: str | None = "text"
    if notice.mentions and chat.is_slack_bot(service):
        body, body_format = chat.slack_text(body, mentions=True), None  # so as not to be escaped
    result = notifier.notify(
        body, notice.title, notify_type="warning", body_format=body_format, timeout=timeout
    )
    if result:
        return Receipt()
    if reached:
        return Receipt("The service did not take it for every recipient.", reached)
    # Apprise's own explanations can quote the URL. Take the status alone.
    status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    raise UnavailableError(
        f"The service answered with HTTP status {status[1]}."
        if status
        else "The service could not be reached, did not answer, or refused the message."
    )


def _notifier(url: str) -> Any:
    apprise = load_apprise()
    # Without these blanks, each message asks the chat service to fetch an icon from GitHub.
    asset = apprise.AppriseAsset(
        app_id="Lightkeeper",
        app_desc="Lightkeeper",
        app_url="",
        image_url_mask="",
        image_url_logo="",
    )
    notifier = apprise.Apprise(asset=asset)
    if not notifier.add(chat.for_apprise(mail.for_apprise(url))) or len(notifier) != 1:
        raise InvalidInputError(
            "This is not one Apprise URL, such as a Slack or Discord webhook's address or "
            f"{mail.EXAMPLE}."
        )
    if mail.is_plain_email(notifier[0]) and not notifier[0].targets:
        raise InvalidInputError(f"This URL has no email address to send to, as in {mail.EXAMPLE}.")
    return notifier
