"""What every page and route needs to know: the store, who is asking, and where they are."""

from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from core import demo_marker
from core.accounts.access import Actor
from core.accounts.read_log import ReadLog
from core.accounts.sessions import find_actor
from core.errors import SignedOutError
from core.settings import LOOPBACK_NAMES
from core.store import Store

# The guard sets this on the WebSocket's handshake, over anything that the browser sent.
SESSION_HEADER = "X-Lightkeeper-Session"


@cache
def current_store() -> Store:
    return Store.open()


@cache
def read_log() -> ReadLog:
    """Every page that shows members' words tells it so."""
    return ReadLog(current_store())


@cache
def is_demo() -> bool:
    return demo_marker.is_demo(current_store())


def current_actor() -> Actor:
    """The person whose page this is. Routes have `request.state.actor` instead."""
    # Safe to keep: a change of role ends the session, and each action asks the store again.
    actor: Actor | None = st.session_state.get("actor")
    if actor is None:
        actor = find_actor(current_store(), str(st.user.get("session")))
        if actor is None:
            raise SignedOutError
        st.session_state["actor"] = actor
    return actor


def viewer_zone() -> tzinfo:
    try:
        return ZoneInfo(st.context.timezone or "")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        minutes_behind = st.context.timezone_offset
        return timezone(timedelta(minutes=-minutes_behind)) if minutes_behind else UTC


def base_url() -> str:
    """The address to put in a link for a colleague."""
    configured = current_store().environment.public_url or ""
    if urlsplit(configured).hostname in (None, *LOOPBACK_NAMES):
        return st.context.headers.get("origin", configured)
    return configured
