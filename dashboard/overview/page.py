"""The Overview page."""

from time import monotonic

import streamlit as st

from core.accounts.permissions import Permission
from core.overview.figures import get_overview, unanswered_posts
from core.overview.spot_checks import check_spot, list_spot_checks
from dashboard.components.charts import draw_chart
from dashboard.components.html import draw, draw_notice
from dashboard.components.labels import LEVELS, label_text
from dashboard.components.presses import TOO_SOON, PressGuard
from dashboard.context import current_actor, current_store, viewer_zone
from dashboard.errors import reporting
from dashboard.overview.volume import volume_figure

PERIODS = {1: "24 hours", 7: "7 days", 30: "30 days"}


def show() -> None:
    store, actor = current_store(), current_actor()
    moderates = actor.can(Permission.WORK_CASES)
    collapsed = st.session_state.get("collapsed", False)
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
    post = next(iter(list_spot_checks(store, actor, limit=1)), None)
    with st.container(border=True, key="spot-check"):
        draw("overview/spot_check.html", post=post, collapsed=collapsed)
        if post is None:
            return
        with st.container(horizontal=True, gap="xsmall"):
            pressed = [
                level
                for key, level in enumerate(LEVELS, 1)
                if st.button(
                    label_text(level),
                    key=f"spot-{post.message_id}-{level}",
                    shortcut=str(key),
                    size="medium",
                )
            ]
        guard.drawn(post.message_id, monotonic())
        if pressed and not guard.allows(post.message_id, monotonic()):
            draw_notice(TOO_SOON, problem=True)
        elif pressed:
            with reporting():
                check_spot(store, actor, post.message_id, pressed[0])
                st.rerun()
