"""What a moderator can do from the Thread page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.cases.actions import open_case, resolve_case
from core.cases.detail import get_case
from core.cases.labels import label_message, label_reply
from core.cases.views import CaseSummary
from core.threads.views import ThreadMessage
from dashboard.components.html import draw, literal
from dashboard.components.labels import LEVELS, REPLY_KINDS, label_text
from dashboard.components.results import attempt
from dashboard.context import current_actor, current_store
from dashboard.queue.actions import button_row, what_resolving_does


def draw_labelling(message: ThreadMessage) -> None:
    store, actor = current_store(), current_actor()
    number = f"#{message.position + 1}"

    def offer(label: str, action: Callable[[], object], done: str, current: bool = False) -> None:
        st.button(
            label,
            key=f"{label}-{message.id}-{message.revision}-{message.triage}",
            type="primary" if current else "secondary",
            size="medium",
            on_click=attempt,
            args=(action, done),
        )

    with button_row("label", f"Label {number}"):
        for level in LEVELS:
            label = partial(label_message, store, actor, message.id, level)
            offer(
                label_text(level),
                partial(label, shown=message.triage, revision=message.revision),
                f"Labelled {number} {level}.",
                current=level == message.triage_human,
            )
        offer("Open a case", partial(open_case, store, actor, message.id), f"{number} has a case.")
    if message.reply:
        with button_row("reply", "As a reply"):
            for kind, words in REPLY_KINDS.items():
                label = partial(label_reply, store, actor, message.id, kind)
                offer(
                    words,
                    label,
                    f"Marked {number}: {words.lower()}.",
                    current=kind == message.reply_human,
                )


def draw_cases(cases: tuple[CaseSummary, ...]) -> None:
    store, actor = current_store(), current_actor()
    draw("threads/cases_heading.html", cases=cases)
    outcomes = get_case(store, actor, cases[0].id).outcomes if cases else ()

    def resolve(case: CaseSummary, key: str) -> None:
        action = partial(resolve_case, store, actor, case.seen, st.session_state[key])
        attempt(action, f"{what_resolving_does(case)[1]}.")

    for case in cases:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            draw("threads/case.html", row=case, me=actor.id)
            if case.closed_at is None:
                key = f"resolve-{case.id}-{case.version}"
                st.menu_button(
                    "Resolve",
                    outcomes,
                    format_func=literal,
                    key=key,
                    size="medium",
                    on_click=resolve,
                    args=(case, key),
                )
