"""The store fails under a running `serve`, with a moderator at work and a forum posting."""

import re
from contextlib import contextmanager
from datetime import timedelta

import psutil
import pytest
from playwright.sync_api import expect
from sqlalchemy import text

from core.accounts.access import COMMAND_LINE
from core.cases.alerts.channels import add_channel
from core.cases.alerts.delivery import BACK, DOWN
from core.cases.detail import get_case
from core.sources.live.tokens import create_token
from tests.support.accounts import add_team
from tests.support.browser import Site
from tests.support.commands import free_port
from tests.support.exports import column
from tests.support.faults.faults import PostgresDown
from tests.support.faults.forum import CRISIS, NAME, WORD, assert_discreet
from tests.support.faults.processes import command, forked, setting
from tests.support.moderating import button, look, open_case, open_queue, press
from tests.support.receiver import running_receiver
from tests.support.scoring import wait_until

NOTE = "Rang the duty nurse, who is on her way."


class Service:
    def __init__(self, site, running, team):
        self.site, self.running, self.team = site, running, team
        self.token = create_token(site.store, COMMAND_LINE, "live")
        self.answers = []

    def ask(self, method, path, **options):
        with self.site.client(timeout=30) as client:
            self.answers.append(client.request(method, path, **options))
        return self.answers[-1]

    def send(self, name):
        message = {"id": name, "author": f"{NAME} {name}", "body": CRISIS}
        bearer = {"Authorization": f"Bearer {self.token}"}
        return self.ask("POST", "/api/messages", json=message, headers=bearer)

    def heard(self, words):
        lines = (line for message in self.team.messages for line in message.splitlines())
        return [line for line in lines if line.startswith(words)]

    def processes(self):
        return {child.pid for child in psutil.Process(self.running.pid).children()}


@contextmanager
def serving(store, *steps):
    port = free_port()
    site = Site(f"http://127.0.0.1:{port}", store, None, add_team(store))
    eager = setting("core.service.supervisor.CHECK_SECONDS", 0.2)
    with running_receiver() as team:
        add_channel(store, COMMAND_LINE, "Team", team.url)
        with forked(store.url, eager, *steps, command("serve", "--port", port)) as running:
            wait_until(lambda: "is running" in running.output)
            service = Service(site, running, team)
            yield service
    answers = (answer.text for answer in service.answers)
    assert_discreet("".join([running.output, *answers, *team.messages]), service.token)


def problem_box(page):
    return page.locator(".st-key-case-problem").get_by_role("alert")


@pytest.mark.parametrize("fault", ["postgres down", "file limit"], indirect=True)
def test_all_are_told_and_nothing_is_lost(fault, new_page):
    store, page = fault.store, new_page()
    # A store that can be read but not written shows in heartbeats that stop.
    quick_to_miss = setting("core.service.health.SILENT_AFTER", timedelta(seconds=4))
    with serving(store, quick_to_miss) as service:
        service.send("first").raise_for_status()
        open_queue(page, service.site)
        wait_until(lambda: service.heard("Crisis"))
        expect(open_case(page)).to_be_visible()
        press(page, "n")
        note = page.get_by_label("Note, for moderators only")
        note.fill(NOTE)
        if isinstance(fault, PostgresDown):
            handover = page.context.new_page()
            handover.goto(f"{service.site.url}/handover")
            handover.get_by_label("What they should know").fill(NOTE)
        processes = service.processes()

        fault.strike(service.running.pid)
        button(page, "Add to the case").click()
        expect(problem_box(page)).to_contain_text(re.compile(f"Not saved.*{fault.words}"))
        expect(note).to_have_value(NOTE)
        look(page)
        button(page, "No action needed").click()
        refused = service.send("second")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
        service.ask("GET", "/sign-in")
        wait_until(lambda: service.heard(DOWN))
        assert re.search(fault.words, service.running.output)
        expect(problem_box(page)).to_contain_text("Not saved")
        assert_discreet("".join(page.locator("[role=alert], .lk-banners").all_inner_texts()))
        if isinstance(fault, PostgresDown):
            assert service.ask("GET", "/healthz").status_code == 503
            button(handover, "Offer the hand-over").click()
            expect(handover.get_by_text("cannot be reached").first).to_be_visible()
            expect(handover.get_by_label("What they should know")).to_have_value(NOTE)
            page.keyboard.press("j")  # which takes the case off the screen
            expect(note).to_have_count(0)

        fault.mend()
        service.send("second").raise_for_status()
        expect(note).to_have_value(NOTE)
        button(page, "Add to the case").click()
        expect(page.locator(".lk-note")).to_contain_text(NOTE)
        expect(problem_box(page)).to_have_count(0)
        wait_until(lambda: service.heard(BACK) and len(service.heard("Crisis")) > 1)
        wait_until(lambda: service.ask("GET", "/healthz").status_code == 200, pause=0.2)
        assert service.processes() == processes

        if not isinstance(fault, PostgresDown):
            meet_unforeseen_errors(service, page)

    case = get_case(store, service.site.actors.moderator, 1)
    assert (case.row.closed_at, len(case.notes)) == (None, 1)
    assert column(store, "triage") == {"first": "crisis", "second": "crisis"}
    assert len(service.heard("Crisis")) == len(set(service.heard("Crisis"))) == 2
    assert (len(service.heard(DOWN)), len(service.heard(BACK))) == (1, 1)


def meet_unforeseen_errors(service, page):
    """Errors whose messages quote a member, in a route and in a page."""
    with service.site.store.write() as session:
        for table in ("texts", "notes"):
            refuse = f"BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, '{WORD}'); END"
            session.execute(text(f"CREATE TRIGGER refuse_{table} {refuse}"))
    assert service.send("third").status_code == 500
    press(page, "n")
    page.get_by_label("Note, for moderators only").fill(NOTE)
    button(page, "Add to the case").click()
    expect(problem_box(page)).to_contain_text("Not saved. Something went wrong")
    expect(page.get_by_label("Note, for moderators only")).to_have_value(NOTE)
    assert_discreet(problem_box(page).inner_text())
    wait_until(lambda: service.running.output.count("\nIntegrityError") >= 4)  # the driver's too
