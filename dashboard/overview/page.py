"""The Overview page."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

import streamlit as st

from core.accounts.access import Permission
from core.accounts.read_log import Shown
from core.cases.decisions import undo, undoable
from core.reporting.overview import (
    SPOT_CHECKED,
    check_spot,
    get_overview,
    list_spot_checks,
    unanswered_posts,
)
from dashboard.components.charts import draw_chart
from dashboard.components.html import draw
from dashboard.components.labels import LEVELS, label_text
from dashboard.components.presses import PressGuard
from dashboard.components.results import attempt_on_item, draw_result
from dashboard.context import current_actor, current_store, read_log, viewer_zone
from dashboard.overview.volume import volume_figure
from dashboard.queue.state import queue_state

PERIODS = {1: "24 hours", 7: "7 days", 30: "30 days"}


def show() -> None:
    store, actor = current_store(), current_actor()
    moderates = actor.can(Permission.WORK_CASES)
    collapsed = queue_state().collapsed
    with st.container(horizontal=True, vertical_alignment="center"):
        text = "What came in, how fast it was met, and what the model may have missed."
        draw("components/heading.html", heading="Overview", text=text)
        days = st.segmented_control(
            "Period",
            PERIODS,
            default=7,
            required=True,
            format_func=PERIODS.__getitem__,
            label_visibility="collapsed",
        )
    overview = get_overview(store, actor, days)
    figures, checks = st.columns([3, 2], gap="large")
    with figures:
        draw("overview/figures.html", overview=overview, moderates=moderates)
        draw_chart(
            *volume_figure(overview, viewer_zone()),
            height=340,
            key="volume",
            alt="Messages in each hour, for each label",
        )
    with checks:
        draw("overview/misses.html", misses=overview.misses)
        if moderates:
            _draw_spot_check(collapsed)
            posts = unanswered_posts(store, actor, days)
            draw(
                "overview/unanswered.html",
                posts=posts,
                total=overview.unanswered_posts,
                collapsed=collapsed,
            )


def _draw_spot_check(collapsed: bool) -> None:
    store, actor = current_store(), current_actor()
    guard: PressGuard = st.session_state.setdefault("spot-check-guard", PressGuard())

    def check(message_id: int, level: str) -> str:
        check_spot(store, actor, message_id, level)
        return "Checked." if level == "green" else f"Labelled {level}. It now has a case."

    def take_back(last: str) -> str:
        undo(store, actor, last)
        return "Undone. Label it again."

    post, last = next(iter(list_spot_checks(store, actor, limit=1)), None), undoable(store, actor)
    shown = post and post.message_id
    read_log().note(actor, Shown.SPOT_CHECK, messages=[post.message_id] if post else [])

    def offer(label: str, shortcut: str, action: Callable[[], str], **look: Any) -> None:
        st.button(
            label,
            key=f"spot-{shown}-{shortcut}",
            shortcut=shortcut,
            size="medium",
            on_click=attempt_on_item,
            args=(guard, shown, action),
            **look,
        )

    with st.container(border=True, key="spot-check"):
        draw("overview/spot_check.html", post=post, collapsed=collapsed)
        with st.container(horizontal=True, gap="xsmall"):
            if post:
                for key, level in enumerate(LEVELS, 1):
                    offer(label_text(level), str(key), partial(check, post.message_id, level))
            if last and last.startswith(SPOT_CHECKED):
                offer("Undo", "U", partial(take_back, last), type="tertiary")
        guard.drawn(shown, monotonic())
        draw_result()
