import io
import logging
import threading

import pytest

from core.cases.actions import claim_case, resolve_case
from core.cases.alerts.channels import (
    Audience,
    add_channel,
    change_channel,
    channel_problems,
    list_channels,
    needs_test,
    recent_alerts,
    remove_channel,
    send_test,
)
from core.cases.alerts.delivery import AlertSender
from core.cases.alerts.outbox import report_trouble
from core.errors import InvalidInputError, UnavailableError
from core.ingest.intake import begin_import
from core.ingest.storing import ingest
from core.message import Message
from db.tables.accounts import AuditRow
from db.tables.alerts import ChannelRow
from db.tables.forum import MessageRow
from tests.support.receiver import running_receiver
from tests.support.shift import OUTCOME

SITE = "https://triage.example.org"


@pytest.fixture(autouse=True)
def public_url(monkeypatch):
    monkeypatch.setenv("LIGHTKEEPER_PUBLIC_URL", SITE)


@pytest.fixture
def team():
    with running_receiver() as receiver:
        yield receiver


@pytest.fixture
def lead():
    with running_receiver() as receiver:
        yield receiver


@pytest.fixture
def log():
    """What a process would print. `caplog` also listens to loggers that never reach that."""
    handler = logging.StreamHandler(io.StringIO())
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


def connect(shift, receiver, **options):
    return add_channel(shift.store, shift.admin, str(receiver.server_port), receiver.url, **options)


def deliver(shift, seconds=2):
    shift.wait(seconds=seconds)
    return AlertSender(shift.store).deliver_due(wait=True)


def let_through(receiver):
    receiver.awake.set()
    for thread in threading.enumerate():
        if thread.name == "alert":
            thread.join()


def import_file(shift, count):
    intake = begin_import(shift.store, "forum", queue=False)
    with shift.store.write() as session:
        ingest(session, intake, [Message(id=f"f{n}", body="Words.") for n in range(count)])
    return [row.id for row in shift.rows(MessageRow) if row.import_id == intake.import_id]


def test_an_alert_holds_the_level_and_a_link_and_nothing_of_the_member(any_shift, team):
    shift = any_shift
    connect(shift, team)
    case = shift.case(
        shift.post("Rumpelstiltskin", "crisis", title="@everyone", community="lagoon")
    )
    shift.post("bo", "amber")
    assert (deliver(shift), deliver(shift)) == (1, 0)
    (payload,) = team.received
    assert payload["title"] == "Lightkeeper: crisis"
    assert payload["message"] == f"Crisis: a new case. {SITE}/queue?case={case.id}"
    for private in ("Rumpel", "everyone", "lagoon", "Private"):
        assert private not in str(payload)
    (alert,) = recent_alerts(shift.store, shift.admin)
    assert (alert.case_id, alert.channels, alert.delivered) == (case.id, 1, 1)


def test_repeats_are_folded_but_a_rise_or_a_reopening_is_not(shift):
    post = shift.post("ash", "red")
    for label in ("red", "red", "crisis", "crisis"):
        shift.post("ash", label, post)
    resolve_case(shift.store, shift.mo, shift.seen(post), OUTCOME)
    shift.post("ash", "red", post)
    assert shift.alerts() == ["open", "rise", "reopen"]
    shift.wait(minutes=30)
    shift.post("ash", "red", post)
    assert shift.alerts()[3:] == ["repeat"]


def test_a_burst_goes_as_one_short_message_with_the_crisis_first(shift, team):
    connect(shift, team)
    for n in range(12):
        shift.post(f"p{n}", "crisis" if n == 11 else "red")
    deliver(shift)
    lines = team.messages[0].splitlines()
    assert (len(team.messages), len(lines)) == (1, 11)
    assert lines[0].startswith("Crisis") and lines[-1].startswith("And 2 more")


def test_a_crisis_past_its_deadline_goes_to_the_second_contact_though_claimed(
    any_shift, team, lead
):
    shift = any_shift
    connect(shift, team)
    connect(shift, lead, second_contact=True)
    late = claim_case(shift.store, shift.mo, shift.seen(shift.post("ash", "crisis")))
    resolve_case(shift.store, shift.mo, shift.seen(shift.post("bo", "crisis")), OUTCOME)
    shift.post("cy", "red")
    deliver(shift, 14 * 60)
    assert lead.messages == []
    deliver(shift, 2 * 3600)
    deliver(shift)
    assert lead.messages == [
        f"Crisis: still open past its deadline. {SITE}/queue?case={late.case_id}"
    ]
    assert (len(team.messages), shift.trail(late.case_id)[-1]) == (1, "case.overdue")


@pytest.mark.parametrize("second_contact", [False, True])
def test_a_lone_channel_gets_everything(shift, team, second_contact):
    connect(shift, team, second_contact=second_contact)
    shift.post("ash", "crisis")
    deliver(shift)
    deliver(shift, 15 * 60)
    assert ["deadline" in message for message in team.messages] == [False, True]


def test_a_crisis_only_channel_hears_of_no_red_case(shift, team):
    connect(shift, team, crisis_only=True)
    post = shift.post("ash", "red")
    assert deliver(shift) == 0
    shift.post("ash", "crisis", post)
    assert deliver(shift) == 1


def test_an_import_sends_one_summary_and_one_escalation(any_shift, team, lead):
    shift = any_shift
    connect(shift, team)
    connect(shift, lead, second_contact=True)
    first, *rest = import_file(shift, 4)
    shift.score(first, "red")
    assert deliver(shift) == 0  # a crisis may be among the rest
    for message in rest:
        shift.score(message, "crisis")
    deliver(shift)
    deliver(shift, 15 * 60)
    deliver(shift, 3600)
    assert team.messages == [
        f"Crisis: an import has brought one or more urgent cases. {SITE}/queue"
    ]
    assert lead.messages == [f"Crisis: still open past its deadline. {SITE}/queue"]


def test_a_crisis_found_after_a_red_summary_alerts_at_once(any_shift, team):
    shift = any_shift
    connect(shift, team)
    red, crisis, later_red = import_file(shift, 3)
    shift.score(red, "red")
    deliver(shift, 60)
    for message, label in ((crisis, "crisis"), (later_red, "red")):
        shift.score(message, label)
        deliver(shift)
    deliver(shift, 10 * 60)
    assert [message.split(":")[0] for message in team.messages] == ["Red", "Crisis"]


def test_a_crisis_found_while_the_summary_is_on_its_way_is_not_lost(shift, team):
    connect(shift, team)
    red, crisis = import_file(shift, 2)
    shift.score(red, "red")
    shift.wait(minutes=1)
    team.awake.clear()
    AlertSender(shift.store).deliver_due()
    shift.score(crisis, "crisis")
    let_through(team)
    deliver(shift)
    assert [message.split(":")[0] for message in team.messages] == ["Red", "Crisis"]


def test_an_archive_full_of_crises_neither_floods_nor_falls_silent(shift, team, lead):
    connect(shift, team)
    connect(shift, lead, second_contact=True)
    sent_in = []
    for minute, message in enumerate(import_file(shift, 12)):
        shift.score(message, "crisis")
        if deliver(shift, 0):
            sent_in.append(minute)
        shift.wait(minutes=1)
    assert sent_in == [0, 5, 10]
    deliver(shift, 3 * 60)
    assert len(team.messages) == 4 and "more cases" in team.messages[-1]


def test_every_overdue_crisis_of_a_rescore_reaches_the_second_contact(shift, team, lead):
    connect(shift, team)
    connect(shift, lead, second_contact=True)
    posts = [shift.post(name, "green") for name in ("ash", "bo")]
    for post in posts:
        shift.score(post, "crisis", rescore=True)
        shift.wait(minutes=5)
    assert [deliver(shift, 5 * 60) for _ in range(5)] == [1, 0, 0, 1, 0]
    linked = [int(message.rpartition("=")[2]) for message in lead.messages]
    assert (team.messages, linked) == ([], [shift.case(post).id for post in posts])


def test_an_alert_at_red_does_not_cover_a_crisis_after_a_silent_rise(shift):
    post = shift.post("ash", "red")
    shift.score(post, "crisis", rescore=True)
    shift.post("ash", "crisis", post)
    assert shift.alerts() == ["open", "repeat"]


def test_a_clock_that_is_set_back_holds_up_no_alert(shift, team):
    connect(shift, team)
    shift.post("ash", "red")
    deliver(shift)
    shift.wait(hours=-1)
    shift.post("bo", "crisis")
    assert deliver(shift) == 1


def test_a_long_import_does_not_hold_its_summary_back(shift, team):
    connect(shift, team)
    shift.score(import_file(shift, 2)[0], "red")
    assert (deliver(shift), deliver(shift, 60)) == (0, 1)


def test_a_live_message_alerts_even_when_its_case_came_from_an_import(shift):
    post = shift.post("ash", "red", intake={"live": False})
    shift.post("ash", "red", post)
    assert shift.alerts() == ["import", "repeat"]


def test_a_failed_delivery_is_retried_until_it_arrives(any_shift, team, log):
    shift = any_shift
    connect(shift, team)
    team.status = 503
    shift.post("ash", "red")
    assert [deliver(shift, seconds) for seconds in (1, 1, 1, 120)] == [1, 0, 1, 1]
    (channel,) = list_channels(shift.store, shift.admin)
    assert (channel.waiting, channel.problem) == (1, "The service answered with HTTP status 503.")
    with shift.store.read() as session:
        assert channel_problems(session)
    team.status = 200
    assert (deliver(shift, 120), deliver(shift), len(team.messages)) == (1, 0, 1)
    with shift.store.read() as session:
        assert not channel_problems(session)
    assert "s3cret" not in log.getvalue() + repr(channel) + str(
        [row.details for row in shift.rows(AuditRow)]
    )


def test_a_sender_that_died_is_replaced_when_its_lease_ends(shift, team, monkeypatch):
    connect(shift, team)
    shift.post("ash", "red")
    with monkeypatch.context() as patch:
        patch.setattr("core.cases.alerts.delivery.AlertSender._deliver", lambda *_: None)
        deliver(shift)
    assert (deliver(shift), deliver(shift, 28)) == (0, 1)
    assert len(team.messages) == 1


def test_a_hanging_channel_delays_no_other(shift, team, lead):
    connect(shift, lead)
    connect(shift, team)
    lead.awake.clear()
    shift.post("ash", "crisis")
    AlertSender(shift.store).deliver_due()
    assert team.arrival.wait(3) and not lead.messages
    let_through(lead)


def test_trouble_goes_to_everyone_once_in_a_while(shift, team, lead):
    connect(shift, team)
    connect(shift, lead, second_contact=True)
    for seconds in (60, 30 * 60, 2):
        with shift.store.write() as session:
            report_trouble(session, "scorer")
        deliver(shift, seconds)
    assert len(team.messages) == len(lead.messages) == 2
    assert "scorer" in team.messages[0]


def test_the_reminder_stays_until_a_test_has_arrived(shift, team, lead):
    channel = connect(shift, team)
    team.status = 404
    with pytest.raises(UnavailableError, match="404"):
        send_test(shift.store, shift.admin, channel)
    assert needs_test(shift.store, shift.mo)
    change_channel(shift.store, shift.admin, channel, url=lead.url)
    send_test(shift.store, shift.admin, channel)
    assert f"{SITE}/queue" in lead.messages[0]
    assert not needs_test(shift.store, shift.mo)
    shift.post("ash", "red")
    remove_channel(shift.store, shift.admin, channel)
    assert needs_test(shift.store, shift.mo) and deliver(shift) == 0


@pytest.mark.parametrize(
    ("url", "service"),
    [
        ("https://hooks.slack.com/services/T00000000/B00000000/" + "X" * 24, "Slack"),
        ("https://discord.com/api/webhooks/123456789012345678/" + "x" * 68, "Discord"),
        ("mailtos://user:password@mail.example.org?to=a@example.org,b@example.org", "E-Mail"),
    ],
)
def test_the_usual_addresses_are_understood_as_pasted(shift, url, service):
    add_channel(shift.store, shift.admin, "Team", f" {url}\n")  # nothing is sent
    assert list_channels(shift.store, shift.admin)[0].service == service


@pytest.mark.parametrize(
    "url", ["s3cret", "https://example.org/s3cret", "slack://s3cret", "json://["]
)
def test_a_bad_address_is_refused_without_being_repeated(shift, url, log):
    with pytest.raises(InvalidInputError) as refusal:
        add_channel(shift.store, shift.admin, "Team", url)
    assert "s3cret" not in str(refusal.value) + log.getvalue()
    assert shift.rows(ChannelRow) == []


def test_an_unread_case_alerts_the_team_once_it_is_overdue(any_shift, team, lead):
    shift = any_shift
    connect(shift, team)
    connect(shift, lead, second_contact=True)
    post = shift.post("ash", "unread")
    resolve_case(shift.store, shift.mo, shift.seen(shift.post("bo", "unread")), OUTCOME)
    assert [deliver(shift, minutes * 60) for minutes in (119, 1, 600)] == [0, 1, 0]
    (message,) = team.messages
    assert message.startswith("Unread: past") and message.endswith(f"={shift.case(post).id}")
    assert lead.messages == []

    shift.post("ash", "crisis", post)
    deliver(shift, 15 * 60)
    assert lead.messages[0].startswith("Crisis: still open")


def test_a_run_of_overdue_unread_cases_neither_floods_nor_falls_silent(shift, team):
    connect(shift, team, crisis_only=True)  # there is nobody else to tell
    for n in range(8):
        shift.post(f"p{n}", "unread")
        shift.wait(minutes=10)
    shift.wait(minutes=30)
    sent_at = [minute for minute in range(0, 150, 10) if deliver(shift, 10 * 60 + 1)]
    assert sent_at == [0, 30, 60, 90]


def test_a_red_case_that_rescoring_found_alerts_when_it_is_overdue(shift, team):
    connect(shift, team)
    shift.score(shift.post("ash", "green"), "red", rescore=True)
    assert [deliver(shift, minutes * 60) for minutes in (59, 1, 600)] == [0, 1, 0]
    assert team.messages[0].startswith("Red: still open past its deadline.")


def test_a_red_case_found_after_its_imports_summary_alerts_when_it_is_overdue(shift, team):
    connect(shift, team)
    early, late = import_file(shift, 2)
    shift.score(early, "red")
    deliver(shift, 60)
    resolve_case(shift.store, shift.mo, shift.seen(early), OUTCOME)
    shift.score(late, "red")
    assert (deliver(shift), deliver(shift, 3600)) == (0, 1)
    assert team.messages[-1].endswith(f"={shift.case(late).id}")


def test_a_receiver_that_answers_after_five_seconds_gets_one_alert(shift, team):
    connect(shift, team)
    team.delay = 5
    shift.post("ash", "crisis")
    assert (deliver(shift), deliver(shift, 600), len(team.messages)) == (1, 0, 1)


def test_a_receiver_that_is_slower_than_the_timeout_is_given_longer(shift, team, monkeypatch):
    monkeypatch.setattr("core.cases.alerts.sending.TIMEOUT_SECONDS", 0.1)
    connect(shift, team)
    team.delay = 0.25
    shift.post("ash", "crisis")
    tries = [deliver(shift, 200) for _ in range(8)]
    assert tries[:2] == [1, 1] and tries[-1] == 0


def test_a_removed_channel_passes_on_what_waits_and_its_past_stays_true(any_shift, team, lead):
    shift = any_shift
    channel = connect(shift, team)
    connect(shift, lead, crisis_only=True)
    shift.post("ash", "red")
    deliver(shift)
    shift.post("bo", "red")
    shift.post("cy", "crisis")
    team.status = 500
    deliver(shift)
    remove_channel(shift.store, shift.admin, channel)
    deliver(shift)
    assert [message.split(":")[0] for message in lead.messages] == ["Crisis", "Red"]
    past = recent_alerts(shift.store, shift.admin)
    assert [(alert.delivered, alert.channels) for alert in past] == [(1, 1)] * 3


def test_a_crisis_outlives_the_only_channel(any_shift, team, lead):
    shift = any_shift
    channel = connect(shift, team)
    waiting, handled = shift.post("ash", "crisis"), shift.post("bo", "crisis")
    remove_channel(shift.store, shift.admin, channel)
    assert all(alert.awaits_channel for alert in recent_alerts(shift.store, shift.admin))
    resolve_case(shift.store, shift.mo, shift.seen(handled), OUTCOME)
    connect(shift, lead)
    deliver(shift)
    connect(shift, team)
    assert lead.messages == [f"Crisis: a new case. {SITE}/queue?case={shift.case(waiting).id}"]
    assert deliver(shift) == 0


def test_a_failed_test_takes_back_an_earlier_pass(shift, team):
    channel_id = connect(shift, team)
    send_test(shift.store, shift.admin, channel_id)
    team.status = 403
    with pytest.raises(UnavailableError):
        send_test(shift.store, shift.admin, channel_id)
    (channel,) = list_channels(shift.store, shift.admin)
    assert channel.tested_at is None and "403" in channel.problem
    assert needs_test(shift.store, shift.mo)


def test_a_change_to_a_channel_leaves_the_rest_of_it(any_shift, team, lead):
    store, admin = any_shift.store, any_shift.admin
    channel_id = connect(any_shift, team)
    add_channel(store, admin, "Lead", lead.url, second_contact=True)
    send_test(store, admin, channel_id)
    change_channel(store, admin, channel_id, audience=Audience(crisis_only=True))
    change_channel(store, admin, channel_id, name="Nights")
    with pytest.raises(InvalidInputError, match="has this name"):
        change_channel(store, admin, channel_id, name="Lead", url=lead.url)
    changed, other = list_channels(store, admin)
    assert (changed.name, changed.audience.crisis_only) == ("Nights", True)
    assert changed.tested_at and not (changed.hears_of_red or other.hears_of_red)
