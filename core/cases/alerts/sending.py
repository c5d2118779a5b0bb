"""Sending one alert to one channel. Apprise reads every URL, and sends to most services.

Slack's and Discord's webhooks get the payloads that their documentation asks for. Apprise gives
Slack no top-level `text`, which a phone's notification shows, and gives Discord no
`allowed_mentions`, without which `@everyone` alerts nobody.
"""

import html
import logging
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import requests  # as Apprise does, so that one proxy or certificate setting serves every channel

from core.cases.alerts import mail
from core.errors import InvalidInputError, UnavailableError

TIMEOUT_SECONDS = 20
LONGEST_TIMEOUT_SECONDS = 120

_SLACK_WEBHOOKS = {"hook": "webhook_url", "gov-hook": "webhook_gov_url"}  # by Apprise's mode
_DISCORD_ADDRESS = re.compile(r"^https://(\w+\.)?discord(app)?\.com/api(/v\d+)?/webhooks/")
_NO_PREVIEWS = 4  # Discord's SUPPRESS_EMBEDS
_UNKNOWN_WEBHOOK = 10015  # Discord's error code
_SLACK_ERRORS = {
    "action_prohibited": "A Slack admin has forbidden it to post there.",
    "channel_is_archived": "Its Slack channel is archived.",
    "channel_not_found": "Its Slack channel is gone.",
}


class SlowDownError(UnavailableError):
    def __init__(self, seconds: float) -> None:
        super().__init__("The service asked Lightkeeper to slow down (HTTP status 429).")
        self.seconds = seconds


class WebhookGoneError(UnavailableError):
    """Discord bans the address of a sender that keeps trying a deleted webhook."""


@dataclass(frozen=True, slots=True)
class AlertText:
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
    url: str, notice: AlertText, timeout: float = TIMEOUT_SECONDS, skip: Collection[str] = ()
) -> Receipt:
    """Raises UnavailableError if nobody has it. The error never quotes the URL, a secret."""
    notifier = _notifier(url)
    service = notifier[0]
    if _is_webhook(service):
        _post_to_webhook(service, f"{notice.title}\n{notice.body}", notice.mentions, timeout)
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


def _discord_for_apprise(url: str) -> str:
    """Discord's address in any of the forms that Discord itself gives out."""
    url, is_discord = _DISCORD_ADDRESS.subn("https://discord.com/api/webhooks/", url)
    return re.sub(r"(?<=[?&])thread_id=", "thread=", url) if is_discord else url


def _is_webhook(service: Any) -> bool:
    if service.service_name == "Slack":
        return service.mode in _SLACK_WEBHOOKS
    return bool(service.service_name == "Discord")


def _is_slack_bot(service: Any) -> bool:
    return bool(service.service_name == "Slack" and service.mode == "bot")


def _slack_text(text: str, mentions: bool) -> str:
    # Not <!here>, which passes over anyone who is away.
    return ("<!channel> " if mentions else "") + html.escape(text, quote=False)


def _post_to_webhook(service: Any, text: str, mentions: bool, timeout: float) -> None:
    build = _to_slack if service.service_name == "Slack" else _to_discord
    url, query, payload = build(service, text, mentions)
    if service.user:
        payload["username"] = service.user
    try:
        answer = requests.post(
            url,
            params=query,
            json=payload,
            timeout=(timeout / 2, timeout),
            verify=service.verify_certificate,
            allow_redirects=False,  # Slack sends a mistyped webhook to a page that answers 200
        )
    except requests.ReadTimeout:
        raise UnavailableError("The service did not answer in time.") from None
    except requests.RequestException:
        raise UnavailableError("The service could not be reached.") from None
    if not 200 <= answer.status_code < 300:
        raise _refusal(answer)


def _to_slack(slack: Any, text: str, mentions: bool) -> tuple[str, dict[str, str], dict[str, Any]]:
    base = getattr(slack, _SLACK_WEBHOOKS[slack.mode])
    payload = {"text": _slack_text(text, mentions), "unfurl_links": False}
    if channel := slack.channels[0]:  # only Slack's legacy webhooks heed it
        payload["channel"] = channel.lstrip("+") if channel[0] in "+@#" else f"#{channel}"
    return f"{base}/{slack.token_a}/{slack.token_b}/{slack.token_c}", {}, payload


def _to_discord(
    discord: Any, text: str, mentions: bool
) -> tuple[str, dict[str, str], dict[str, Any]]:
    """A URL that names people or roles with `ping=` mentions them instead, in every alert."""
    pings = discord.ping or (["@everyone"] if mentions else [])
    allowed = {
        "parse": ["everyone"] if {"@everyone", "@here"} & set(pings) else [],
        "roles": re.findall(r"<@&(\d+)>", " ".join(pings)),
        "users": re.findall(r"<@(\d+)>", " ".join(pings)),
    }
    payload = {
        "content": " ".join([*pings, text]),
        "allowed_mentions": {kind: who for kind, who in allowed.items() if who or kind == "parse"},
        "flags": _NO_PREVIEWS,
    }
    query = {"wait": "true"}  # or else a message that was not saved gives no error
    if discord.thread_id:
        query["thread_id"] = discord.thread_id
    return f"{discord.notify_url}/{discord.webhook_id}/{discord.webhook_token}", query, payload


def _refusal(answer: requests.Response) -> UnavailableError:
    if answer.status_code == 429:
        seconds = answer.headers.get("Retry-After", "")
        return SlowDownError(float(seconds) if re.fullmatch(r"\d{1,6}(\.\d+)?", seconds) else 0)
    if answer.status_code == 404 and re.search(rf'"code":\s*{_UNKNOWN_WEBHOOK}\b', answer.text):
        return WebhookGoneError("Discord has deleted this webhook. Give the channel a new URL.")
    cause = _SLACK_ERRORS.get(answer.text, "")
    status = f"The service answered with HTTP status {answer.status_code}."
    return UnavailableError(f"{status} {cause}".strip())


def _notify(notifier: Any, notice: AlertText, timeout: float, skip: Collection[str]) -> Receipt:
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
    if notice.mentions and _is_slack_bot(service):
        body, body_format = _slack_text(body, mentions=True), None  # so as not to be escaped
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
    if not notifier.add(_discord_for_apprise(mail.for_apprise(url))) or len(notifier) != 1:
        raise InvalidInputError(
            "This is not one Apprise URL, such as a Slack or Discord webhook's address or "
            f"{mail.EXAMPLE}."
        )
    if mail.is_plain_email(notifier[0]) and not notifier[0].targets:
        raise InvalidInputError(f"This URL has no email address to send to, as in {mail.EXAMPLE}.")
    return notifier
