"""A form for some fields of a group of settings, drawn from the fields' own types and titles."""

from collections.abc import Sequence
from typing import Any, get_args, get_origin

import streamlit as st
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from core.settings.editing import change_settings, read_settings
from core.settings.stored import StoredSettings
from dashboard.components.html import draw_notice
from dashboard.context import current_actor, current_store
from dashboard.errors import reporting

_LONGEST_LINE = 200  # a text that may be longer gets a box of several lines


def settings_form(
    key: str, group: type[StoredSettings], names: Sequence[str] = (), warning: str | None = None
) -> None:
    """Without `names`, all fields. A `warning` must be acknowledged before saving."""
    state, store, actor = st.session_state, current_store(), current_actor()
    saves = state.setdefault(f"{key}-saves", 0)
    form = f"{key}-{saves}"  # new widgets after a save, to show what was really stored
    if f"{form}-save" not in state:
        state[f"{key}-seen"] = read_settings(store, actor, group)
    seen = state[f"{key}-seen"]
    with st.form(form, border=False, enter_to_submit=False):
        values = {
            name: _input(f"{form}-{name}", group.model_fields[name], getattr(seen, name))
            for name in names or group.model_fields
        }
        agreed = warning is None or st.checkbox(warning, key=f"{form}-agreed")
        submitted = st.form_submit_button("Save", type="primary", key=f"{form}-save")
    if submitted and not agreed:
        draw_notice("Tick the box to confirm.", problem=True)
    elif submitted:
        with reporting():
            change_settings(store, actor, seen, values)
            state[f"{key}-saves"] += 1
            state[f"{key}-saved"] = True
            st.rerun()
    if state.pop(f"{key}-saved", False):
        draw_notice("Saved.")


def _input(key: str, field: FieldInfo, value: Any) -> Any:
    label, kind = field.title or "", field.annotation
    if get_origin(kind) in (list, tuple):
        item = get_args(kind)[0]
        if isinstance(item, type) and issubclass(item, BaseModel):
            return _entries(key, item, value)
        height = max(100, 23 * len(value) + 60)
        lines = st.text_area(f"{label}, one a line", "\n".join(value), height=height, key=key)
        value = list(dict.fromkeys(filter(None, map(str.strip, lines.splitlines()))))
    elif kind is str:
        value = st.text_area(label, value, height="content", key=key)
    elif kind is bool:
        value = st.checkbox(label, value, key=key)
    else:
        step = 0.5 if kind is float else 1
        value = st.number_input(label, value=value, step=step, format="%g", key=key, width=320)
    if field.description:
        st.caption(field.description)
    return value


def _entries(key: str, model: type[BaseModel], items: Sequence[BaseModel]) -> list[dict[str, str]]:
    """The entries and one blank, less any whose boxes are all empty."""
    entries = []
    for number, item in enumerate([*items, None]):
        with st.container(
            border=True, horizontal=not any(map(_is_long, model.model_fields.values()))
        ):
            entry = {
                name: _text(f"{key}-{number}-{name}", name, field, getattr(item, name, None))
                for name, field in model.model_fields.items()
            }
        if any(text.strip() for text in entry.values()):
            entries.append(entry)
    st.caption("To add one, fill in the last boxes. To remove one, empty its boxes.")
    return entries


def _text(key: str, name: str, field: FieldInfo, value: str | None) -> str:
    label = field.title or name.capitalize()
    if _is_long(field):
        return st.text_area(label, value or "", height="content", key=key)
    return st.text_input(label, value or "", key=key)


def _is_long(field: FieldInfo) -> bool:
    return any((getattr(rule, "max_length", 0) or 0) > _LONGEST_LINE for rule in field.metadata)
