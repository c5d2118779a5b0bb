"""The lines above every page: trouble in the pipeline, and what should not be forgotten."""

from collections.abc import Iterator
from datetime import timedelta

import streamlit as st
from markupsafe import Markup

from core import clock
from core.accounts.access import Permission
from core.accounts.sessions import session_end
from core.cases.alerts.channels import needs_test
from core.errors import UnavailableError
from core.ingest.forgetting.register import last_forgetting
from core.service.health import health
from dashboard.components.times import span
from dashboard.context import current_actor, current_store, is_demo
from dashboard.errors import redraw_if_interrupted

_WARN_BEFORE_SIGN_OUT = timedelta(minutes=15)
_FORGETTING, _WHOLE_RUN = "last-forgetting", "banners-in-whole-run"
_SET_UP_ALERTS = Markup('<span class="lk"><a href="/alerts">Set up alerts</a></span>')


def show_banners(shows_members: bool) -> None:
    st.session_state[_WHOLE_RUN] = True
    _refresh(shows_members)


@st.fragment(run_every=5)
def _refresh(shows_members: bool) -> None:
    is_whole_run = st.session_state.pop(_WHOLE_RUN, False)
    try:
        banners = list(_banners())
        forgetting = last_forgetting(current_store(), current_actor())
    except UnavailableError as error:
        banners = [_banner("trouble", "Lightkeeper is not working.", str(error))]
    else:
        redraw_if_interrupted()
        drawn_after = st.session_state.get(_FORGETTING, forgetting)
        st.session_state[_FORGETTING] = forgetting
        if shows_members and forgetting != drawn_after and not is_whole_run:
            st.rerun()  # erased words must not stay on an open page
    # Always one element, so that a banner's arrival leaves the widgets below it as they are.
    st.html(Markup('<div class="lk-banners" role="status">{}</div>').format(Markup().join(banners)))


def _banners() -> Iterator[Markup]:
    store, actor = current_store(), current_actor()
    if problems := health(store).problems:
        yield _banner("trouble", "Lightkeeper needs attention.", " ".join(problems))
    if is_demo():
        yield _banner("demo", "Fictional forum.", "Every member and message here is invented.")
    if actor.can(Permission.WORK_CASES) and needs_test(store, actor):
        remedy = _SET_UP_ALERTS if actor.can(Permission.MANAGE_ALERTS) else "Tell your admin."
        yield _banner("reminder", "No alert channel has been tested.", remedy)
    end = session_end(store, actor)
    if end and (left := end - clock.now()) < _WARN_BEFORE_SIGN_OUT:
        yield _banner(
            "reminder", f"Your sign-in ends in {span(left)}.", "Save what you are typing."
        )


def _banner(kind: str, headline: str, detail: str) -> Markup:
    return Markup('<p class="lk-banner lk-banner-{}"><strong>{}</strong> {}</p>').format(
        kind, headline, detail
    )
