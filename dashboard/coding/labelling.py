"""One sample: labelling it a message at a time, and the agreement that comes of it."""

import time
from functools import partial

import streamlit as st

from core.accounts.read_log import Shown
from core.threads.agreement import measure_agreement
from core.threads.coding import (
    TASKS,
    CodingItem,
    Sample,
    code_message,
    delete_sample,
    get_sample,
    next_item,
)
from dashboard.components import links
from dashboard.components.html import draw
from dashboard.components.presses import PressGuard, confirmed, once
from dashboard.components.results import attempt_on_item, draw_result
from dashboard.context import current_actor, current_store, read_log

TASK_NAMES = {"triage": "Urgency", "reply": "Helpfulness of replies"}
_QUESTIONS = {
    "triage": "How soon should a moderator attend to this message?",
    "reply": "Does this reply help the thread's author?",
}
_MEANINGS = {
    "green": "Needs no moderator: support for others, thanks, good news, chat.",
    "amber": "Distress that is not urgent. Respond if the community does not.",
    "red": "Acute distress, such as present suicidal thoughts or self-harm, with no plan.",
    "crisis": "Someone is at imminent risk: an attempt, intent, a plan or a goodbye.",
    "specific": "Helps, and speaks to the particulars that the author gave.",
    "generic": "Helps, but would fit any post.",
    "unhelpful": "Superficial, off topic, hopeless, or only about the replier.",
    "harmful": "Insults or dismisses the author, or encourages harm.",
}


def show_sample(sample_id: int) -> None:
    store, actor = current_store(), current_actor()
    sample = get_sample(store, actor, sample_id)
    draw("coding/heading.html", sample=sample, tasks=TASK_NAMES)
    only_looks = "agreement" in st.query_params and not sample.done
    item = None if only_looks else next_item(store, actor, sample_id, links.id_in_address("again"))
    if item:
        _draw_item(sample, item)
        return
    draw("coding/agreement.html", sample=sample, found=measure_agreement(store, actor, sample_id))
    _offer_deletion(sample)


def _draw_item(sample: Sample, item: CodingItem) -> None:
    guard: PressGuard = st.session_state.setdefault("coding-guard", PressGuard())
    shown = (sample.id, item.message_id)
    guard.drawn(shown, time.monotonic())
    read_log().note(current_actor(), Shown.SAMPLE, messages=[item.message_id], sample=sample.id)

    def give(label: str) -> str:
        code_message(current_store(), current_actor(), sample.id, item.message_id, label)
        st.query_params.pop("again", None)
        return f"Saved as {label}."

    text, choices = st.columns([3, 2], gap="large")
    with text:
        draw("coding/item.html", item=item)
    with choices:
        draw("coding/question.html", question=_QUESTIONS[sample.task], sample=sample, item=item)
        for number, label in enumerate(TASKS[sample.task], 1):
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                st.button(
                    label.capitalize(),
                    key=f"code-{sample.id}-{item.message_id}-{label}",
                    type="primary" if label == item.own_label else "secondary",
                    shortcut=str(number),
                    on_click=attempt_on_item,
                    args=(guard, shown, partial(give, label)),
                    width=130,
                )
                st.caption(_MEANINGS[label])
        draw_result()
        if not sample.done:
            _offer_deletion(sample)


def _offer_deletion(sample: Sample) -> None:
    def delete() -> None:
        once(delete_sample, current_store(), current_actor(), sample.id)
        st.query_params.clear()

    if sample.may_delete:
        confirmed(
            "Delete this sample",
            "Everyone's labels for it go too. This cannot be undone.",
            "Delete it",
            key=f"delete-sample-{sample.id}",
            on_click=delete,
            type="tertiary",
        )
