"""Forms that lose nothing: neither a colleague's change, nor what was typed and left."""

from typing import Any, Generic, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.html import draw

Record = TypeVar("Record")

_ROUNDS = "draft-rounds"


class Draft:
    """A form whose text comes back after it is left unsent. `drafts.js` keeps the text.

    With `about`, such as "your note on case 3", a reminder leads back to it by `link`.
    """

    def __init__(self, name: str, about: str | None = None, link: str = "") -> None:
        self._name, self._about, self._link = name, about, link
        self._rounds: dict[str, int] = st.session_state.setdefault(_ROUNDS, {})
        self._round: int = self._rounds.get(name, 0)

    def form(self, **look: Any) -> DeltaGenerator:
        rounds = {self._name: self._round}
        draw("components/drafts.html", rounds=rounds, about=self._about, link=self._link)
        return st.form(f"form-{self._name}-{self._round}", **look)

    def field(self, name: str) -> str:
        """The key for one of its text fields."""
        return f"draft-{self._name}--{self._round}--{name}"

    def typed(self, name: str) -> str:
        return str(st.session_state[self.field(name)])

    @property
    def is_saved(self) -> bool:
        """Whether an earlier press has saved it since it was drawn."""
        return self._rounds.get(self._name, 0) != self._round

    def saved(self) -> None:
        """It starts empty the next time that it is drawn."""
        self._rounds[self._name] = self._round + 1


def mark_saved_drafts() -> None:
    """Tell the browser which drafts to forget, since a saved one may not be drawn again."""
    if rounds := st.session_state.get(_ROUNDS):
        draw("components/drafts.html", rounds=rounds, about=None)


class EditForm(Generic[Record]):
    """A form for something stored. However long it stays open, it saves only what was changed.

    Draw it as `st.form(form.key)`, start each field from `form.shown`, and end with `submit`.
    """

    def __init__(self, name: str, stored: Record) -> None:
        self._saves = f"{name}-saves"
        self.key = f"{name}-{st.session_state.get(self._saves, 0)}"
        # Streamlit forgets a button that is no longer drawn, so this is a form newly opened.
        if f"{self.key}-save" not in st.session_state:
            st.session_state[f"{name}-shown"] = stored
        self.shown: Record = st.session_state[f"{name}-shown"]

    def submit(self, label: str = "Save") -> bool:
        return st.form_submit_button(label, type="primary", key=f"{self.key}-save")

    def changes(self, **entered: Any) -> dict[str, Any]:
        """Those of the values that differ from the attributes of the same name, as shown."""
        return {
            name: value for name, value in entered.items() if value != getattr(self.shown, name)
        }

    def saved(self) -> None:
        """From the next run, the form shows what is stored. Fields' keys must hold `self.key`."""
        st.session_state[self._saves] = st.session_state.get(self._saves, 0) + 1
