"""A forum on the shared site, and a moderator's hands on the Queue page."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete, select

from core import clock
from core.cases.actions import claim_case, follow_up_case, resolve_case
from core.cases.detail import get_case, thread_cases
from core.cases.notes import dismiss_notices, list_notices
from core.cases.queue import list_cases
from core.cases.views import CaseVersion, QueueFilter, QueueSection
from core.message import Message
from core.sources.live.tokens import create_token
from dashboard.components.presses import PAUSE_SECONDS
from db.cases.rows import IS_OPEN
from db.tables.cases import CaseRow
from db.tables.forum import MessageRow
from db.tables.scoring import WorkRow
from tests.support.accounts import add_team, session_token
from tests.support.browser import COOKIE, Site
from tests.support.commands import first_link, free_port, started
from tests.support.forum import add, judge, judgement

_NUMBERS = count()


class Forum:
    def __init__(self, site, community):
        self.store, self.actors, self.community = site.store, site.actors, community
        self.sent = {}
        self.logged = len(site.log.read_text())  # any error past here fails the test

    def add(self, message, **intake):
        # A source of its own, or a member would bring a history from other tests.
        return add(self.store, message, source=self.community, **intake)

    def post(self, author, triage, body="Some words.", to=None, score=None, **fields):
        """A new thread, or a reply `to` a message. Returns its id."""
        name, parent = f"moderated-{next(_NUMBERS)}", self.sent.get(to)
        given = {
            "id": name,
            "thread_id": parent.thread_id if parent else name,
            "parent_id": parent and parent.id,
            "community": self.community,
            "created_at": clock.now(),
        }
        message = Message(author=author, body=body, **given | fields)
        message_id = self.add(message)[name]
        self.sent[message_id] = message
        if triage:
            judge(self.store, {message_id: judgement(triage, **score or {})})
        return message_id

    def delete(self, message_id):
        gone = replace(self.sent[message_id], body="", deleted=True, edited_at=clock.now())
        self.add(gone)

    def message(self, message_id):
        with self.store.read() as session:
            return session.get_one(MessageRow, message_id)

    def detail(self, message_id):
        """The case of the message's writer in its thread."""
        message, actor = self.message(message_id), self.actors.moderator
        cases = thread_cases(self.store, actor, message.thread_id)
        [case] = [case for case in cases if case.person_id == message.person_id]
        return get_case(self.store, actor, case.id)

    def case(self, message_id):
        return self.detail(message_id).row

    def clear_queue(self):
        admin = self.actors.admin
        with self.store.write() as session:  # no scorer runs here, so these would wait for ever
            session.execute(delete(WorkRow))
        with self.store.read() as session:
            still_open = session.execute(select(CaseRow.id, CaseRow.version).where(IS_OPEN)).all()
        for case in still_open:
            seen = claim_case(self.store, admin, CaseVersion(*case), take_over=True)
            resolve_case(self.store, admin, seen, "No action needed")
        for section in (QueueSection.FOLLOW_UP, QueueSection.UPCOMING):
            for row in list_cases(self.store, admin, QueueFilter(section), limit=200).rows:
                seen = claim_case(self.store, admin, row.seen, take_over=True)
                follow_up_case(self.store, admin, seen, None)
        for actor in (self.actors.moderator, self.actors.second_moderator):
            dismiss_notices(self.store, actor, [n.id for n in list_notices(self.store, actor)])


@pytest.fixture
def forum(site, request):
    """A forum of the test's own. The queue is empty before it and after it."""
    forum = Forum(site, request.node.name[:60])
    forum.clear_queue()
    yield forum
    forum.clear_queue()
    assert "Error" not in site.log.read_text()[forum.logged :]


def open_case(page):
    return page.locator("[data-open-case]")


def expect_open(page, case):
    expect(open_case(page)).to_have_attribute("data-open-case", str(case.id))


def button(page, name):
    return page.get_by_role("button", name=name)


def look(page):
    """Take as long over the screen as a press needs in order to count."""
    page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for()
    page.wait_for_timeout(PAUSE_SECONDS * 1000 + 50)


def press(page, key):
    look(page)
    page.keyboard.press(key)


@contextmanager
def running_serve(store):
    """`lightkeeper serve`, with its scorer and its alerts, on a store that has no accounts yet."""
    port = free_port()
    with started(store.url, "serve", "--port", port) as process:
        first_link(process)
        yield Site(f"http://127.0.0.1:{port}", store, None, add_team(store))


def open_queue(page, site):
    cookie = {"name": COOKIE, "value": session_token(site.store, "moderator"), "url": site.url}
    page.context.add_cookies([cookie])
    page.goto(f"{site.url}/queue")


def send_live(site, **message):
    token = create_token(site.store, site.actors.admin, "live")
    with site.client(headers={"Authorization": f"Bearer {token}"}) as client:
        client.post("/api/messages", json=message).raise_for_status()


def double_click(target):
    """The first click reaches the server twice, as Streamlit's sometimes do. The second comes as
    a hand's does, and lands on whatever has been drawn there meanwhile."""
    page = target.page
    target.wait_for()
    look(page)
    target.hover()
    target.evaluate(
        "it => it.addEventListener('click', () => setTimeout(() => it.click(), 5), {once: true})"
    )
    page.mouse.down()
    page.mouse.up()
    page.wait_for_timeout(120)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
