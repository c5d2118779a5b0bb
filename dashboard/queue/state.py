"""What one moderator has in front of them, and how a press becomes an action."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import NoReturn

import streamlit as st

from core.cases.views import CaseDetail, CaseSummary, CaseVersion, QueueFilter
from core.errors import LightkeeperError, UnavailableError
from core.logs import explain
from dashboard.components import links
from dashboard.components.forms import Draft
from dashboard.components.presses import PressGuard
from dashboard.context import current_actor
from dashboard.queue.offers import shared_offers

log = logging.getLogger(__name__)

CASE_FRAGMENT = "case"
LIST_FRAGMENT = "list"
PROBLEM_FRAGMENT = "problem"


@dataclass(slots=True)
class QueueState:
    view: QueueFilter = field(default_factory=QueueFilter)
    after: str | None = None  # the list's page
    listed: tuple[CaseSummary, ...] = ()
    collapsed: bool = False
    case_id: int | None = None
    person_id: int | None = None  # whose case that is, once it is drawn
    seen: CaseVersion | None = None  # the open case as last drawn
    thread_seen: tuple[int, int] | None = None  # its thread's id and length, as last drawn
    guard: PressGuard = field(default_factory=PressGuard)
    question: str | None = None  # a key of `questions.QUESTIONS`, asked in place of the buttons
    tab: str | None = None  # beside the thread; each case opens on the first
    bulk: tuple[CaseSummary, ...] = ()  # amber cases, shown in place of the case until confirmed
    together: tuple[CaseDetail, ...] = ()  # likewise one member's cases, as they were read
    done: str | None = None
    problem: str | None = None

    @property
    def open_row(self) -> CaseSummary | None:
        """The open case's row in the list, which may be that of another of the member's cases."""
        theirs = [row for row in self.listed if row.person_id == self.person_id]
        own = (row for row in self.listed if row.id == self.case_id)
        return next(own, theirs[0] if theirs else None)

    def open(self, case_id: int | None) -> None:
        self.together = ()
        if case_id != self.case_id:
            self.case_id, self.seen, self.question, self.tab = case_id, None, None, None
            self.person_id = None
        if case_id is None:
            st.query_params.pop("case", None)
        elif links.id_in_address("case") != case_id:
            st.query_params["case"] = str(case_id)

    def open_next(self) -> None:
        self.open(shared_offers().next_case(current_actor(), self.view, leaving=self.case_id))

    def step(self, by: int) -> None:
        """Open the case above or below in the list, leaving this one as it is."""
        place = self.listed.index(self.open_row) + by if self.open_row else 0
        if 0 <= place < len(self.listed):
            self.bulk, self.done, self.problem = (), None, None
            self.open(self.listed[place].id)
        redraw()

    def link(self, case_id: int | None, after: str | None) -> str:
        return links.to("queue", section=self.view.section, after=after, case=case_id)


def queue_state() -> QueueState:
    if "queue-state" not in st.session_state:
        st.session_state["queue-state"] = QueueState(collapsed=collapsed_last_time())
    state: QueueState = st.session_state["queue-state"]
    return state


def collapsed_last_time() -> bool:
    """`pages.js` keeps the choice, so that an alert's link does not open on the words."""
    return st.context.cookies.get("lightkeeper_collapsed") == "1"


def press(
    seen: CaseVersion | None,
    question: str | None,
    action: Callable[[], object],
    done: str | None,
    onward: bool,
) -> NoReturn:
    """The callback of a button that a key can press, given the case and question it was for."""
    state = queue_state()
    if state.guard.allows(seen, monotonic()) and question == state.question:
        state.seen = None  # the action checks the version, so the next one is this moderator's own
        perform(action, done, onward)
    redraw()


def ask(seen: CaseVersion, question: str) -> NoReturn:
    """Asking decides nothing, so it needs no pause and its answer may follow at once."""
    state = queue_state()
    if seen.case_id == state.case_id:
        state.question, state.problem = question, None
    redraw()


def save_draft(draft: Draft, action: Callable[[], object], done: str) -> NoReturn:
    def save() -> object:
        result = action()
        draft.saved()
        return result

    if draft.is_saved:
        redraw()
    perform(save, done)


def perform(
    action: Callable[[], object], done: str | None = None, onward: bool = False
) -> NoReturn:
    """Act, and go on to the next case if asked. An action may return its own words for `done`."""
    state = queue_state()
    try:
        result = _save(state, action)
        state.done = result if isinstance(result, str) else done
        state.problem = None
        if state.seen and result == replace(state.seen, version=state.seen.version + 1):
            state.seen = None
        if done:
            state.question = None
        if onward:
            state.open_next()
    except LightkeeperError as refusal:
        state.done, state.problem = None, str(refusal)
    redraw()


def _save(state: QueueState, action: Callable[[], object]) -> object:
    try:
        return action()
    except UnavailableError as error:
        _say_not_saved(state, str(error))
    except LightkeeperError:
        raise
    except Exception as error:
        log.exception("An action on case %s failed.", state.case_id)
        _say_not_saved(state, explain(error) or "Something went wrong.")


def _say_not_saved(state: QueueState, cause: str) -> NoReturn:
    state.done, state.problem = None, f"Not saved. {cause} What you typed is kept. Tell your admin."
    if state.bulk or state.together or not isinstance(state.guard.shown, CaseVersion):
        redraw()
    # The case may be unreadable too, so it stays on screen as it is, for another try.
    state.seen = state.guard.shown
    st.rerun(PROBLEM_FRAGMENT)


def redraw() -> NoReturn:
    st.rerun([CASE_FRAGMENT, LIST_FRAGMENT])
