"""Actions that need an answer first. They take the buttons' place, so the case stays in view."""

from collections.abc import Callable
from datetime import UTC, timedelta

import streamlit as st

from core import clock
from core.cases.actions import LONGEST_CRISIS_SNOOZE, follow_up_case, snooze_case
from core.cases.notes import escalate_case
from core.cases.views import CaseSummary, CaseVersion
from dashboard.components import links
from dashboard.components.forms import Draft
from dashboard.context import current_actor, current_store, viewer_zone
from dashboard.queue.actions import button_row, decision, on_case
from dashboard.queue.state import queue_state, redraw, save_draft

SNOOZES = {
    "15 minutes": timedelta(minutes=15),
    "1 hour": timedelta(hours=1),
    "4 hours": timedelta(hours=4),
    "1 day": timedelta(days=1),
}
FOLLOW_UPS = {
    "In 4 hours": timedelta(hours=4),
    "Tomorrow": timedelta(days=1),
    "In 3 days": timedelta(days=3),
    "In a week": timedelta(weeks=1),
}


def ask_snooze(row: CaseSummary) -> None:
    delays = {
        words: delay
        for words, delay in SNOOZES.items()
        if row.level != "crisis" or delay <= LONGEST_CRISIS_SNOOZE
    }
    with button_row("question", "Snooze for"):
        _offer_delays(row, delays, snooze_case, f"Snoozed case {row.id}", onward=True)
        _draw_cancel()
    st.caption("A new red or crisis message ends the snooze at once.")


def ask_follow_up(row: CaseSummary) -> None:
    with button_row("question", "Check on them"):
        done = f"Set a follow-up on case {row.id}"
        _offer_delays(row, FOLLOW_UPS, follow_up_case, done, onward=False)
        if row.follow_up_at:
            clear = on_case(follow_up_case, row, None)
            decision(
                "No follow-up", "0", row.seen, clear, name="clear", done="Cleared the follow-up"
            )
        _draw_cancel()
    st.caption("It comes back under Follow-ups when it is due, even if the case is resolved.")


def ask_escalation(row: CaseSummary) -> None:
    link = links.to("queue", case=row.id, draft="escalation")
    draft = Draft(f"escalation-{row.id}", f"your escalation of case {row.id}", link)
    zone, when = viewer_zone(), f"when-{draft.field('when')}"

    def record() -> CaseVersion:
        entered = st.session_state[when]
        told_at = entered and entered.replace(tzinfo=zone).astimezone(UTC)
        told, result = draft.typed("told"), draft.typed("result")
        return escalate_case(current_store(), current_actor(), row.seen, told, result, told_at)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        # Outside the form, which would forget it: a draft keeps only text.
        st.datetime_input(
            "When, if not just now", None, key=when, step=300, width=200, persist_state="session"
        )
        with (
            draft.form(border=False),
            st.container(horizontal=True, vertical_alignment="bottom", key="autofocus"),
        ):
            st.text_input("Who was told", key=draft.field("told"), width=180)
            st.text_input("What happened (you can add this later)", key=draft.field("result"))
            saving = (draft, record, f"Escalated case {row.id}")
            st.form_submit_button("Record", type="primary", on_click=save_draft, args=saving)
    with button_row("question"):
        _draw_cancel()
        st.caption("This records whom you told. Lightkeeper does not contact them.")


QUESTIONS: dict[str, Callable[[CaseSummary], None]] = {
    "snooze": ask_snooze,
    "follow_up": ask_follow_up,
    "escalate": ask_escalation,
}


def _offer_delays(
    row: CaseSummary,
    delays: dict[str, timedelta],
    action: Callable[..., object],
    done: str,
    *,
    onward: bool,
) -> None:
    def after(delay: timedelta) -> Callable[[], object]:
        return lambda: action(current_store(), current_actor(), row.seen, clock.now() + delay)

    for key, (label, delay) in enumerate(delays.items(), 1):
        decision(
            label, str(key), row.seen, after(delay), name=f"delay-{key}", done=done, onward=onward
        )


def _draw_cancel() -> None:
    def cancel() -> None:
        state = queue_state()
        state.question = state.problem = None
        redraw()

    st.button("Cancel", key="cancel", shortcut="Esc", size="medium", on_click=cancel)
