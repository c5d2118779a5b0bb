"""A form for some fields of a group of settings, drawn from the fields' own types and titles.

It is no `st.form`, whose text the server never sees until it is saved: each field keeps its own,
so that it is still there after a look at another section or page.
"""

import dataclasses
import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, get_args, get_origin

import streamlit as st
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from core.accounts.admin_settings import change_settings, read_settings
from core.stored_settings import StoredSettings
from dashboard.components.html import draw_notice
from dashboard.components.presses import confirmed, once
from dashboard.context import current_actor, current_store
from dashboard.errors import showing_refusals

_LONGEST_LINE = 200  # a text that may be longer gets a box of several lines
_FORMS = "settings-forms"


@dataclasses.dataclass(slots=True)
class _Form:
    seen: StoredSettings  # what the fields started from; only what differs from it is saved
    is_saved: bool = False
    is_edited: bool = False
    name: str = dataclasses.field(default_factory=lambda: secrets.token_hex(4))

    def field(self, name: str) -> dict[str, Any]:
        """The options that make a widget one of its fields."""
        # With such a key, `drafts.js` also keeps text that a page was left too quickly to send.
        key = f"draft-{self.name}--0--{name}"
        return {"key": key, "persist_state": "session", "on_change": self._edit}

    def _edit(self) -> None:
        self.is_edited, self.is_saved = True, False


def unsaved_titles() -> list[str]:
    return [title for title, form in st.session_state.get(_FORMS, {}).items() if form.is_edited]


def settings_form(
    title: str,
    group: type[StoredSettings],
    names: Sequence[str] = (),
    question: str | None = None,
    *,
    choices: Mapping[str, Sequence[str]] | None = None,
    change: Callable[..., StoredSettings] = change_settings,
) -> None:
    """Without `names`, all fields. A `question` is asked before saving.

    A list that has `choices` offers them, and takes others too.
    """
    store, actor, key = current_store(), current_actor(), f"settings-{title}"
    forms: dict[str, _Form] = st.session_state.setdefault(_FORMS, {})
    stored = read_settings(store, actor, group)
    form = forms.setdefault(title, _Form(stored))
    # Streamlit forgets a button that is no longer drawn, so this is a form newly opened.
    if f"{key}-discard-yes" not in st.session_state:
        form.is_saved = False
        if not form.is_edited and form.seen != stored:
            form = forms[title] = _Form(stored)
    with st.container(key="settings-form"):
        values = {
            name: _input(form, name, group.model_fields[name], (choices or {}).get(name))
            for name in names or group.model_fields
        }
    # What came of a save is said beside its button, since below it may be off the screen.
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        submitted = (
            confirmed("Save", question, "Yes, save", key=f"{key}-save", type="primary")
            if question
            else st.button("Save", type="primary", key=f"{key}-save")
        )
        confirmed(
            "Discard changes",
            "Go back to what is saved? What you typed here will be lost.",
            "Discard them",
            key=f"{key}-discard",
            on_click=partial(forms.pop, title, None),
        )
    if submitted:
        with row, showing_refusals():
            stored = once(change, store, actor, form.seen, values)
            forms[title] = _Form(stored, is_saved=True)
            st.rerun()
    elif form.is_saved:
        with row:
            draw_notice("Saved.")


def _input(form: _Form, name: str, field: FieldInfo, choices: Sequence[str] | None) -> Any:
    label, kind, options = field.title or "", field.annotation, form.field(name)
    value = getattr(form.seen, name)
    if choices is not None:
        offered = list(dict.fromkeys([*value, *choices]))
        value = st.multiselect(label, offered, value, accept_new_options=True, **options)
    elif get_origin(kind) in (list, tuple):
        item = get_args(kind)[0]
        if isinstance(item, type) and issubclass(item, BaseModel):
            return _entries(form, name, item, value)
        height = max(100, 23 * len(value) + 60)
        lines = st.text_area(f"{label}, one a line", "\n".join(value), height=height, **options)
        value = list(dict.fromkeys(filter(None, map(str.strip, lines.splitlines()))))
    elif kind is str:
        value = st.text_area(label, value, height="content", **options)
    elif kind is bool:
        value = st.checkbox(label, value, **options)
    else:
        # Even for whole numbers: Streamlit's own box for those would silently cut 7.5 to 7.
        step = 0.5 if kind is float else 1.0
        value = st.number_input(
            label, value=float(value), step=step, format="%g", width=320, **options
        )
    if field.description:
        st.caption(field.description)
    return value


def _entries(
    form: _Form, name: str, model: type[BaseModel], items: Sequence[BaseModel]
) -> list[dict[str, str]]:
    """The entries and one blank, less any whose boxes are all empty."""
    entries = []
    for number, item in enumerate([*items, None]):
        with st.container(
            border=True, horizontal=not any(map(_is_long, model.model_fields.values()))
        ):
            entry = {
                part: _text(part, field, item, form.field(f"{name}-{number}-{part}"))
                for part, field in model.model_fields.items()
            }
        if any(text.strip() for text in entry.values()):
            entries.append(entry)
    st.caption("To add one, fill in the last boxes. To remove one, empty its boxes.")
    return entries


def _text(name: str, field: FieldInfo, item: BaseModel | None, options: dict[str, Any]) -> str:
    label, value = field.title or name.capitalize(), str(getattr(item, name, ""))
    if _is_long(field):
        return str(st.text_area(label, value, height="content", **options))
    return str(st.text_input(label, value, **options))


def _is_long(field: FieldInfo) -> bool:
    return any((getattr(rule, "max_length", 0) or 0) > _LONGEST_LINE for rule in field.metadata)
