"""Alerts by email. Apprise reads the URL, but cannot say who was refused, or why."""

import re
import smtplib
import ssl
from collections.abc import Collection
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formataddr, formatdate, make_msgid
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from core.errors import UnavailableError

EXAMPLE = "mailtos://alerts@example.org:password@mail.example.org?to=team@example.org"
# The login ends at the first @ that a whole host follows, so a password needs no escaping.
_URL = re.compile(
    r"(?P<scheme>mailtos?)://(?P<user>[^:/?]+):(?!\d+(/|\?\w+=))(?P<password>((?![?&]to=).)+?)"
    r"@(?P<host>[\w.-]+)(?P<port>:\d+)?(?P<rest>(/|/[^?]*@[^?@]+\.\w+/?)?(\?[+\w-]+=.*)?)",
    re.IGNORECASE,
)
_SERVER_NAME = re.compile(r"(?:mail|smtp|mx|relay)[\w-]*\.(?P<domain>.+\..+)", re.IGNORECASE)
_TLS_PORT = 465  # encrypted from the first byte, where other ports begin with STARTTLS


class MailOutcome(NamedTuple):
    refused: list[str]
    settled: list[str]  # those who have it, or who never will
    may_retry: bool


def for_apprise(url: str) -> str:
    """The URL as people write it, with what Apprise would need to be told."""
    parts = _URL.fullmatch(url)
    if parts is None:
        return url
    user, password = (quote(parts[name], safe="%") for name in ("user", "password"))
    url = f"{parts['scheme']}://{user}:{password}@{parts['host']}{parts['port'] or ''}"
    url += parts["rest"]
    if not re.search(r"[?&]from=[^&]*(@|%40)", url) and (sender := _sender(parts)):
        url = re.sub(r"(?<=[?&])from=", "name=", url)  # one with no address in it is a name
        url += ("&" if "?" in url else "?") + urlencode({"from": sender}, safe="%")
    return url


def is_plain_email(service: Any) -> bool:
    return bool(service.service_name == "E-Mail" and service.pgp_mode == "no")


def post(
    service: Any, subject: str, body: str, timeout: float, skip: Collection[str]
) -> MailOutcome:
    """One message for all recipients but those in `skip`. Raises unless someone has it."""
    everyone = [*(address for _, address in service.targets), *service.cc, *service.bcc]
    recipients = [address for address in dict.fromkeys(everyone) if address not in skip]
    try:
        refusals = _submit(service, _message(service, subject, body), recipients, timeout)
    except smtplib.SMTPRecipientsRefused as error:
        if not skip:
            code = next(iter(error.recipients.values()))[0]
            raise UnavailableError(
                f"The mail server refused every recipient (code {code}). Check the addresses, "
                "and that from= is one that this login may send from."
            ) from None
        refusals = dict.fromkeys(recipients, (421, b"")) | error.recipients
    except OSError as error:  # smtplib's errors among them
        raise UnavailableError(_cause(error)) from None
    deferred = {address for address, (code, _) in refusals.items() if code < 500}
    settled = [address for address in everyone if address not in deferred]
    return MailOutcome([*refusals, *service.invalid_targets], settled, may_retry=bool(deferred))


def _sender(parts: re.Match[str]) -> str | None:
    """Apprise would put any login's name before the server's, as in alerts@mail.example.org."""
    user = parts["user"].replace("%40", "@")
    if "@" in user:
        return user
    if "smtp=" in parts["rest"]:  # the host is then the address's domain
        return None
    if server := _SERVER_NAME.fullmatch(parts["host"]):
        return f"{user}@{server['domain']}"
    has_no_domain = re.fullmatch(r"[\d.]+|[\w-]+", parts["host"])
    first_recipient = re.search(r"[?&]to=([^&,]+(@|%40)[^&,]+)", parts["rest"])
    return first_recipient[1] if has_no_domain and first_recipient else None


def _message(service: Any, subject: str, body: str) -> EmailMessage:
    name, sender = service.from_addr
    message = EmailMessage()
    headers = {
        **service.headers,
        "Subject": subject,
        "From": formataddr((name or service.app_id, sender)),
        "To": ", ".join(address for _, address in service.targets),
        "Cc": ", ".join(service.cc),
        "Reply-To": ", ".join(service.reply_to),
        "Date": formatdate(usegmt=True),
        "Message-ID": make_msgid(domain=sender.rpartition("@")[2]),
        "Auto-Submitted": "auto-generated",  # so that nobody's out-of-office answers it
    }
    for header, value in headers.items():
        if value:
            message[header] = value
    message.set_content(body)
    return message


def _submit(
    service: Any, message: EmailMessage, recipients: list[str], timeout: float
) -> dict[str, tuple[int, bytes]]:
    context = ssl.create_default_context()
    if not service.verify_certificate:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    server, is_encrypted = (service.smtp_host, service.port), service.secure_mode != "insecure"
    from_the_start = service.secure_mode == "ssl" or service.port == _TLS_PORT
    smtp = (
        smtplib.SMTP_SSL(*server, timeout=timeout, context=context)
        if from_the_start
        else smtplib.SMTP(*server, timeout=timeout)
    )
    with closing(smtp):
        if is_encrypted and not from_the_start:
            smtp.starttls(context=context)
        if service.user and service.password:
            smtp.login(service.user, service.password)
        refusals = smtp.send_message(message, service.from_addr[1], recipients)
        with suppress(OSError):  # the message has been taken, however the talk ends
            smtp.quit()
    return refusals


def _cause(error: OSError) -> str:
    """In words of our own, since a server's may quote the login."""
    match error:
        case smtplib.SMTPAuthenticationError():
            return "The mail server refused the user name or the password."
        case smtplib.SMTPSenderRefused():
            return (
                f"The mail server refused the sender {error.sender}. "
                "Add &from= to the URL, with an address that this login may send from."
            )
        case smtplib.SMTPNotSupportedError():
            return "The mail server offers no encryption or no sign-in on this port."
        case smtplib.SMTPResponseException():
            return f"The mail server refused the message (code {error.smtp_code})."
        case ssl.SSLCertVerificationError():
            return "The mail server's certificate is not trusted, or is for another name."
    return "The mail server could not be reached, or did not answer. Check its name and port."
