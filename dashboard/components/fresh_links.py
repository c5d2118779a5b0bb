"""Links that carry what the page's fields hold when they are followed, not when they were drawn."""

import streamlit as st

_UPDATES = "link-updates"


def link_updates() -> int:
    """Put this in `data-updates` around the links, once on a page.

    `fresh-links.js` presses the hidden button to send in the fields, waits for the number to
    change, and then follows the link that was drawn from them.
    """
    if st.button("Update the links", key="update-links"):
        st.session_state[_UPDATES] = st.session_state.get(_UPDATES, 0) + 1
    return int(st.session_state.get(_UPDATES, 0))
