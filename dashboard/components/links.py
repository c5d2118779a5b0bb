"""Addresses of pages, and the ids that they carry."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from core.typed_input import LARGEST_ID


def to(path: str, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value is not None}
    query = urlencode(given, doseq=True)
    return f"/{path}?{query}" if query else f"/{path}"


def case(case_id: int) -> str:
    return to("queue", case=case_id)


def member(person_id: int) -> str:
    return to("member", id=person_id)


def thread(thread_id: int, message_id: int | None = None) -> str:
    return to("thread", id=thread_id, message=message_id)


def forum(url: str | None) -> str | None:
    """A post's address as its source gave it, if that is a web address."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    return url if parts.scheme in ("http", "https") and parts.netloc else None


def id_in_address(name: str) -> int | None:
    text = st.query_params.get(name)
    return id_of(text) if text else None


def id_of(text: str) -> int:
    """0, which nothing has, if it is garbled."""
    return int(text) if text.isdecimal() and len(text) <= 10 and int(text) <= LARGEST_ID else 0
