"""Email through a real SMTP server, and stand-ins for Slack and Discord, all on loopback."""

import email
import email.policy
import json
import logging
import re
import ssl
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from core.cases.alerts import mail
from core.cases.alerts.channels import add_channel, list_channels, send_test
from core.cases.alerts.delivery import AlertSender
from core.cases.alerts.sending import load_apprise
from core.errors import InvalidInputError, UnavailableError
from tests.support.browser import free_port
from tests.support.nginx import write_certificate

PASSWORD = "p@ss/w#rd?+&:1"
SLACK = "https://hooks.slack.com/services/T0000/B0000/" + "X" * 24
DISCORD = "https://discord.com/api/webhooks/123456789012345678/" + "x" * 68
LOUD = "@everyone @here <!channel> <@U1> <@&7>"


def deliver(shift, seconds=2):
    shift.wait(seconds=seconds)
    return AlertSender(shift.store).deliver_due(wait=True)


def connect(shift, url):
    return add_channel(shift.store, shift.admin, "Team", url)


def channel(shift):
    return list_channels(shift.store, shift.admin)[0]


class Mailbox:
    """Like a provider's server, it wants TLS, a login, and a sender of its own domain."""

    def __init__(self):
        self.refusals = {}  # its answer, by recipient
        self.received = []  # (recipients, message)

    def authenticate(self, _server, _session, _envelope, _mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_MAIL(self, _server, _session, envelope, address, _options):
        if not address.endswith("@example.org"):
            return "553 Not your address"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received.append((envelope.rcpt_tos, message))
        return "250 OK"

    def url(self, to="team@example.org", user="alerts@example.org", password=PASSWORD):
        """The documented URL, pointed at this server."""
        url = mail.EXAMPLE.replace("mail.example.org", f"localhost:{self.port}")
        url = url.replace("alerts@example.org:password", f"{user}:{password}")
        return url.replace("team@example.org", to)


@pytest.fixture
def mailbox(request, tmp_path, monkeypatch):
    write_certificate(pem := tmp_path / "localhost.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    box = Mailbox()
    box.port = free_port()
    tls = {"tls_context": context, "require_starttls": True}
    if getattr(request, "param", None) == "port 465":
        monkeypatch.setattr(mail, "_TLS_PORT", box.port)
        tls = {"ssl_context": context, "auth_require_tls": False}
    server = Controller(box, "127.0.0.1", box.port, authenticator=box.authenticate, **tls)
    server.start()
    yield box
    server.stop()


@pytest.mark.parametrize("mailbox", ["port 587", "port 465"], indirect=True)
def test_the_documented_email_url_works_as_written(shift, mailbox):
    connect(shift, mailbox.url())
    shift.post("ash", "crisis")
    assert (deliver(shift), deliver(shift, 600)) == (1, 0)
    [(recipients, message)] = mailbox.received
    assert (recipients, message["Subject"]) == (["team@example.org"], "Lightkeeper: crisis")
    assert message["From"] == "Lightkeeper <alerts@example.org>"
    assert message.get_content().startswith("Crisis: a new case. http")


@pytest.mark.parametrize(
    ("url", "server", "password", "sender"),
    [
        ("bo:pw@mail.example.org?to=t@example.net", "mail.example.org", "pw", "bo@example.org"),
        (
            "bo:pw@example.org?smtp=m.example.net&to=t@x.org",
            "m.example.net",
            "pw",
            "bo@example.org",
        ),
        (
            "bo%40example.org:p%40w@m.example.net?to=t@x.org",
            "m.example.net",
            "p@w",
            "bo@example.org",
        ),
        ("key:pw@smtp.example.net?from=a@x.org&to=t@x.org", "smtp.example.net", "pw", "a@x.org"),
        ("bo:pw@smtp.example.net/t@x.org?from=Forum", "smtp.example.net", "pw", "bo@example.net"),
        ("bo+f@example.org:12345@m.example.net", "m.example.net", "12345", "bo+f@example.org"),
        ("bo:pw@localhost?to=t@example.org", "localhost", "pw", "t@example.org"),
        ("bo:pw@gmail.com?to=t@x.org", "smtp.gmail.com", "pw", "bo@gmail.com"),
        ("m.example.net:587?from=a@x.org&to=t@x.org", "m.example.net", None, "a@x.org"),
    ],
)
def test_other_ways_to_write_an_email_url_are_read(url, server, password, sender):
    read = load_apprise().Apprise.instantiate(mail.for_apprise(f"mailtos://{url}"))  # not sent
    assert (read.smtp_host, read.password, read.from_addr[1]) == (server, password, sender)


def test_a_dead_recipient_is_shown_and_nobody_else_hears_twice(any_shift, mailbox):
    shift = any_shift
    mailbox.refusals["left@example.org"] = "550 No such user"
    connect(shift, mailbox.url("left@example.org,team@example.org"))
    shift.post("ash", "crisis")
    assert (deliver(shift), deliver(shift, 600)) == (1, 0)
    assert [recipients for recipients, _ in mailbox.received] == [["team@example.org"]]
    assert channel(shift).missed == "The mail server refused left@example.org."
    assert channel(shift).waiting == 0


def test_a_recipient_who_is_put_off_gets_it_later_and_holds_nobody_up(any_shift, mailbox):
    shift = any_shift
    mailbox.refusals["full@example.org"] = "452 Try later"
    connect(shift, mailbox.url("full@example.org,team@example.org"))
    shift.post("ash", "red")
    assert (deliver(shift), deliver(shift), deliver(shift, 120)) == (1, 0, 1)
    shift.post("bo", "red")
    assert deliver(shift) == 1
    mailbox.refusals.clear()
    assert (deliver(shift, 120), deliver(shift, 120)) == (1, 0)
    got = [(to, len(message.get_content().splitlines())) for to, message in mailbox.received]
    assert got == [(["team@example.org"], 1), (["team@example.org"], 1), (["full@example.org"], 2)]


def test_a_recipient_who_is_always_put_off_is_given_up_after_an_hour(shift, mailbox):
    mailbox.refusals["full@example.org"] = "452 Try later"
    connect(shift, mailbox.url("full@example.org,team@example.org"))
    shift.post("ash", "red")
    assert [deliver(shift, 1800) for _ in range(4)] == [1, 1, 1, 0]
    assert len(mailbox.received) == 1


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"password": "hunter2"}, "the user name or the password"),
        ({"user": "alerts@example.net"}, "sender alerts@example.net. Add &from="),
        ({"to": "left@example.org"}, "every recipient"),
    ],
)
def test_a_refused_email_says_why_and_stays_waiting(shift, mailbox, written, cause, caplog):
    mailbox.refusals["left@example.org"] = "550 No such user"
    connect(shift, mailbox.url(**written))
    shift.post("ash", "crisis")
    with caplog.at_level(logging.CRITICAL, "mail.log"):  # the server's own
        deliver(shift)
    assert cause in channel(shift).problem and channel(shift).waiting == 1
    assert "hunter2" not in caplog.text and PASSWORD not in caplog.text


def test_a_mail_server_that_is_not_trusted_is_not_given_the_password(shift, mailbox, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(UnavailableError, match="certificate"):
        send_test(shift.store, shift.admin, connect(shift, mailbox.url()))


def test_an_email_url_with_nobody_to_send_to_is_refused(shift):
    with pytest.raises(InvalidInputError, match="no email address"):
        connect(shift, "mailtos://alerts@example.org:password@localhost?to=team")


def as_slack(_query, payload):
    """The status, the body, and who is mentioned."""
    if not payload.get("text") or {"link_names", "parse"} & payload.keys():
        return 400, "invalid_payload", None
    return 200, "ok", re.findall(r"<[!@]([^>]+)>", payload["text"])


def as_slack_api(_query, payload):
    if payload["channel"] == "#gone":
        return 200, '{"ok": false, "error": "channel_not_found"}', None
    return 200, '{"ok": true}', re.findall(r"<[!@]([^>]+)>", json.dumps(payload))


def as_discord(query, payload):
    content, allowed = payload.get("content", ""), payload.get("allowed_mentions")
    if query.get("wait") != ["true"] or not 0 < len(content) <= 2000 or allowed is None:
        return 400, '{"code": 50035}', None
    everyone = re.findall("@(everyone|here)", content) if "everyone" in allowed["parse"] else []
    roles = [role for role in allowed.get("roles", []) if f"<@&{role}>" in content]
    return 200, '{"id": "1"}', everyone + roles


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        service = {"services": as_slack, "api": as_slack_api, "webhooks": as_discord}
        status, body, mentioned = self.server.refusal or service[address.path.split("/")[1]](
            parse_qs(address.query), payload
        )
        if mentioned is not None:
            self.server.posts.append((self.path, payload))
            self.server.mentions.append(mentioned)
        self.send_response(status)
        self.send_header("Retry-After", "45")
        self.send_header("Location", "/help")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def chat(monkeypatch):
    """Slack's and Discord's addresses lead here."""
    slack, discord = (type(load_apprise().Apprise.instantiate(url)) for url in (SLACK, DISCORD))
    with ExitStack() as stack:
        server = stack.enter_context(HTTPServer(("127.0.0.1", 0), ChatHandler))
        server.posts, server.mentions, server.refusal = [], [], None
        here = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(slack, "webhook_url", f"{here}/services")
        monkeypatch.setattr(slack, "api_url", f"{here}/api/{{}}")
        monkeypatch.setattr(slack, "request_rate_per_sec", 0)
        monkeypatch.setattr(discord, "notify_url", f"{here}/webhooks")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        yield server


@pytest.mark.parametrize(
    ("url", "mention"),
    [
        (SLACK, "channel"),
        ("slack://T0000/B0000/XXXX?blocks=yes", "channel"),
        ("slack://xoxb-1234-1234-abc124/#team", "channel"),
        (DISCORD, "everyone"),
        (DISCORD.replace("discord.com/api", "ptb.discord.com/api/v10"), "everyone"),
        ("discord://1234/token?format=markdown", "everyone"),
    ],
)
def test_a_crisis_mentions_the_channel_and_no_member_can(shift, chat, url, mention):
    connect(shift, url)
    for label in ("red", "crisis"):
        shift.post(f"{LOUD} {label}", label, title=LOUD, body=LOUD, community=LOUD)
        deliver(shift)
    deliver(shift, 15 * 60)  # the crisis is overdue
    assert chat.mentions == [[], [mention], [mention]]
    assert "/queue?case=2" in str(chat.posts[1])
    assert not re.search("here|U1|&7", str(chat.posts))


def test_discord_keeps_the_thread_and_the_role_that_its_url_names(shift, chat):
    send_test(shift.store, shift.admin, connect(shift, f"{DISCORD}?thread_id=9&ping=<@%2642>"))
    assert chat.mentions == [["42"]] and "thread_id=9" in chat.posts[0][0]


def test_one_dead_target_of_any_service_makes_no_repeats(shift, chat):
    connect(shift, "slack://xoxb-1234-1234-abc124/#gone/#team")
    shift.post("ash", "red")
    assert [deliver(shift, 1800) for _ in range(4)] == [1, 1, 1, 0]
    assert [payload["channel"] for _, payload in chat.posts] == ["#team"]
    assert "every recipient" in channel(shift).missed


@pytest.mark.parametrize("url", [SLACK, DISCORD])
def test_a_request_to_slow_down_is_heeded(shift, chat, url):
    connect(shift, url)
    shift.post("ash", "crisis")
    chat.refusal = (429, "", None)
    deliver(shift)
    chat.refusal = None
    assert (deliver(shift, 44), deliver(shift, 1), len(chat.posts)) == (0, 1, 1)


@pytest.mark.parametrize(
    ("status", "body", "cause"), [(410, "channel_is_archived", "archived"), (302, "", "302")]
)
def test_what_slack_does_not_take_is_not_called_sent(shift, chat, status, body, cause):
    chat.refusal = (status, body, None)
    with pytest.raises(UnavailableError, match=cause):
        send_test(shift.store, shift.admin, connect(shift, SLACK))


def test_a_deleted_discord_webhook_is_left_alone_until_it_passes_a_test(any_shift, chat):
    shift = any_shift
    channel_id = connect(shift, DISCORD)
    shift.post("ash", "red")
    chat.refusal = (404, '{"message": "Unknown Webhook", "code": 10015}', None)
    assert (deliver(shift), deliver(shift, 600)) == (1, 0)
    assert "new URL" in channel(shift).problem
    chat.refusal = None
    send_test(shift.store, shift.admin, channel_id)
    assert (deliver(shift), channel(shift).waiting) == (1, 0)
