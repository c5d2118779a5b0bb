"""The reply coach. The moderator copies the draft to the forum; nothing is posted from here."""

import streamlit as st

from core.cases.settings import get_guidance
from core.cases.views import CaseDetail
from core.scoring.coach import coach_reply, prepare_coach
from dashboard.components import links
from dashboard.components.html import draw, literal
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals


def draw_coach(detail: CaseDetail) -> None:
    store, actor, row = current_store(), current_actor(), detail.row
    prepare_coach(store, actor)
    guidance = get_guidance(store, actor)
    field = f"draft-{row.id}"
    with st.container(key="autofocus-draft"):
        draft = st.text_area(
            "Your draft",
            key=field,
            height=150,
            placeholder="Write a reply, then press Ctrl+Enter to check it.",
            persist_state="session",
            label_visibility="collapsed",
        )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Check", key="check-draft", type="primary", size="medium")
        replies = [(reply.title, reply.text) for reply in guidance.saved_replies]
        helplines = [
            (
                f"{line.name} ({line.region})" if line.region else line.name,
                f"{line.name}: {line.contact}",
            )
            for line in guidance.helplines
        ]
        _offer_insertions("Saved reply", replies, field)
        _offer_insertions("Helpline", helplines, field)
        with st.container(width="content"):
            draw("queue/copy.html", url=links.forum(detail.url))
    if draft.strip():
        with showing_refusals():
            advice = coach_reply(store, actor, row.thread_id, draft, reply_to=row.message_id)
            draw("queue/advice.html", advice=advice)
    else:
        st.caption("Lightkeeper never posts. Copy your reply to the forum when it is ready.")


def _offer_insertions(label: str, choices: list[tuple[str, str]], field: str) -> None:
    key = f"insert-{label}"

    def insert() -> None:
        _, text = choices[st.session_state[key]]
        st.session_state[field] = f"{st.session_state[field]}\n\n{text}".strip()

    if choices:
        st.menu_button(
            label,
            range(len(choices)),
            format_func=lambda number: literal(choices[number][0]),
            key=key,
            size="medium",
            on_click=insert,
        )
