"""Forms that lose nothing: neither a colleague's change, nor what was typed and left."""

from typing import Any, Generic, TypeVar

import streamlit as st

Record = TypeVar("Record")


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
