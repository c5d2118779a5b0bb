"""The one place where Apprise is called."""

import logging
import re
from functools import cache
from typing import Any

from core.errors import InvalidInputError, UnavailableError

TIMEOUT_SECONDS = 20


def service_of(url: str) -> str:
    """The name of the service that the URL is for. Nothing is sent."""
    return str(_notifier(url)[0].service_name)


def send(url: str, title: str, body: str) -> None:
    result = _notifier(url).notify(
        body, title, notify_type="warning", body_format="text", timeout=TIMEOUT_SECONDS
    )
    if result:
        return
    # Apprise's own explanations can quote the URL, which is a secret. Take the status alone.
    status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    raise UnavailableError(
        f"The service answered with HTTP status {status[1]}."
        if status
        else "The service could not be reached, or refused the message."
    )


@cache
def load_apprise() -> Any:
    """It takes a second or so, which the first alert should not have to wait for."""
    import apprise

    log = logging.getLogger("apprise")
    log.propagate = False
    log.addHandler(logging.NullHandler())
    apprise.Apprise.instantiate("json://localhost")  # loads every plugin
    return apprise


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
    if not notifier.add(url) or len(notifier) != 1:
        raise InvalidInputError(
            "This is not one Apprise URL, such as a Slack or Discord webhook's address or "
            "mailtos://user:password@mail.example.org?to=team@example.org."
        )
    return notifier
