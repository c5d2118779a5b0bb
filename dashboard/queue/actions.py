"""The buttons under the open case, each with its key."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core import clock
from core.cases.actions import (
    claim_cases,
    release_case,
    reopen_case,
    resolve_case,
    skip_case,
    wake_case,
)
from core.cases.decisions import undo, undoable
from core.cases.detail import get_case
from core.cases.labels import label_message
from core.cases.views import CaseDetail, CaseSummary, CaseVersion
from dashboard.components.html import draw, literal
from dashboard.components.labels import LEVELS, label_text
from dashboard.context import current_actor, current_store
from dashboard.queue.state import ask, press, queue_state

# No letters: a stray word must not resolve a case.
OUTCOME_KEYS = [*"567890", *(f"Shift+{digit}" for digit in "567890")]


def decision(
    label: str,
    shortcut: str | None,
    seen: CaseVersion | None,
    action: Callable[[], object],
    *,
    name: str,
    done: str | None = None,
    onward: bool = False,
    **look: Any,
) -> None:
    """A button whose key and callback name the case, so a late press cannot land on another."""
    case = f"{seen.case_id}-{seen.version}" if seen else "none"
    st.button(
        label,
        key=f"{name}-{case}",
        shortcut=shortcut,
        on_click=press,
        args=(seen, queue_state().question, action, done, onward),
        **{"size": "medium", **look},
    )


def on_case(
    action: Callable[..., object], row: CaseSummary, *more: object
) -> Callable[..., object]:
    return partial(action, current_store(), current_actor(), row.seen, *more)


def button_row(name: str, caption: str | None = None, **layout: Any) -> DeltaGenerator:
    row = st.container(
        key=f"row-{name}", horizontal=True, vertical_alignment="center", gap="xsmall", **layout
    )
    if caption:
        row.caption(caption, width="content")
    return row


def draw_actions(detail: CaseDetail, done: str | None) -> None:
    row = detail.row
    with st.container(horizontal=True, horizontal_alignment="distribute", gap="xsmall"):
        with button_row("handle", width="content"):
            _draw_handling(detail)
        with button_row("label", "Label", width="content"):
            _draw_labels(row)
    caption, resolved = what_resolving_does(row)
    with button_row("resolve", caption):
        outcomes = detail.outcomes if caption else ()
        draw_outcomes(row.seen, outcomes, on_case(resolve_case, row), resolved, name="resolve")
        _offer_together(detail)
        with button_row("undo", width="content"):
            draw_undo(row.seen, done)


def what_resolving_does(row: CaseSummary) -> tuple[str | None, str]:
    """The words before the outcomes, if any can be given, and those said afterwards."""
    is_due = row.follow_up_at is not None and row.follow_up_at <= clock.now()
    if row.closed_at:
        return "Follow-up done" if is_due else None, f"Finished the follow-up on case {row.id}"
    if is_due:
        return "Resolve, with follow-up done", f"Resolved case {row.id} and its follow-up"
    kept = ", keeping its follow-up" if row.follow_up_at else ""
    return "Resolve", f"Resolved case {row.id}{kept}"


def draw_outcomes(
    seen: CaseVersion,
    outcomes: tuple[str, ...],
    resolve: Callable[[str], object],
    done: str,
    name: str,
    keys: bool = True,
) -> None:
    for number, outcome in enumerate(outcomes):
        decision(
            literal(outcome),
            OUTCOME_KEYS[number] if keys and number < len(OUTCOME_KEYS) else None,
            seen,
            partial(resolve, outcome),
            name=f"{name}-{number}",
            done=f"{done}: {outcome}",
            onward=True,
        )


def draw_undo(seen: CaseVersion | None, done: str | None) -> None:
    store, actor = current_store(), current_actor()
    last = undoable(store, actor)

    def take_back() -> None:
        queue_state().open(undo(store, actor, last) or (seen.case_id if seen else None))

    with st.container(key="last-action", width="content"):
        draw("queue/done.html", text=done or last)
    if last:
        # Claims, notes and skips have no undo, so say which earlier action it would reach.
        label = "Undo" if not done or done.startswith(last) else f"Undo “{literal(last)}”"
        done = f"Undone: {last}"
        decision(label, "U", seen, take_back, name="undo", done=done, type="tertiary", size="small")


def _draw_handling(detail: CaseDetail) -> None:
    row = detail.row
    act = partial(decision, seen=row.seen)
    case = f"case {row.id}"

    def offer(label: str, shortcut: str, question: str) -> None:
        key, args = f"ask-{question}-{row.id}", (row.seen, question)
        st.button(label, key=key, shortcut=shortcut, size="medium", on_click=ask, args=args)

    if row.closed_at:
        act("Reopen", "O", action=on_case(reopen_case, row), name="reopen", done=f"Reopened {case}")
    else:
        _draw_claim(detail)
    offer("Escalate…", "E", "escalate")
    if row.snoozed_until:
        act("Wake", "W", action=on_case(wake_case, row), name="wake", done=f"Woke {case}")
    elif not row.closed_at:
        offer("Snooze…", "Z", "snooze")
    offer("Follow up…", "F", "follow_up")
    if not row.closed_at:
        cases = [row, *(other for other in detail.other_cases if other.queued_at)]
        skip = partial(_on_each, skip_case, cases)
        act("Skip", "S", action=skip, name="skip", done=f"Skipped {_name(cases)}", onward=True)


def _draw_claim(detail: CaseDetail) -> None:
    """A member is one row, so a claim covers their other cases too, but never a colleague's."""
    row, store, actor = detail.row, current_store(), current_actor()
    if row.holder_id == actor.id:
        mine = detail.cases_held_by(actor.id)
        release = partial(_on_each, release_case, mine)
        decision("Release", "X", row.seen, release, name="release", done=f"Released {_name(mine)}")
        return
    taken = row.holder_id is not None
    cases = detail.cases_held_by(None, actor.id, row.holder_id)
    verb, key, past = ("Take over", "T", "Took over") if taken else ("Claim", "A", "Claimed")
    decision(
        f"{verb} all {len(cases)}" if len(cases) > 1 else verb,
        key,
        row.seen,
        partial(claim_cases, store, actor, [case.seen for case in cases], taken),
        name="claim",
        done=f"{past} {_name(cases)}",
        type="secondary" if taken else "primary",
    )


def _offer_together(detail: CaseDetail) -> None:
    store, actor = current_store(), current_actor()
    cases = detail.cases_held_by(None, actor.id)

    def show() -> None:
        read = (get_case(store, actor, case.id) for case in cases)
        queue_state().together = tuple(each for each in read if not each.row.closed_at)

    if len(cases) > 1 and cases[0] is detail.row:
        decision(f"Resolve all {len(cases)}…", "M", detail.row.seen, show, name="together")


def _on_each(action: Callable[..., object], cases: list[CaseSummary]) -> None:
    for case in cases:
        on_case(action, case)()


def _name(cases: list[CaseSummary]) -> str:
    return f"case {cases[0].id}" if len(cases) == 1 else f"{len(cases)} cases"


def _draw_labels(row: CaseSummary) -> None:
    store, actor = current_store(), current_actor()

    def label_as(level: str) -> None:
        label_message(store, actor, row.message_id, level, seen=row.seen)
        if not row.closed_at and get_case(store, actor, row.id).row.closed_at:
            queue_state().open_next()

    for key, level in enumerate(LEVELS, 1):
        decision(
            label_text(level),
            str(key),
            row.seen,
            partial(label_as, level),
            name=f"label-{level}",
            done=f"Labelled a message {level} in case {row.id}",
        )
