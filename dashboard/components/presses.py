"""Guards on buttons: act once, act on what was shown, and ask before what cannot be undone.

`presses.js` drops the second half of a double click. These guards are for what still gets through,
such as a press that Streamlit delivers twice.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from math import inf
from threading import RLock
from time import monotonic
from typing import Any, ParamSpec, TypeVar, cast

import streamlit as st

from core.errors import LightkeeperError

PAUSE_SECONDS = 0.5

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(slots=True)
class LastAction:
    """The latest action in one browser tab, and what came of it."""

    call: object = None
    result: object = None
    refusal: LightkeeperError | None = None
    ended_at: float = -inf
    # A second press starts another run of the page while the first is still acting.
    lock: RLock = field(default_factory=RLock)

    def run(self, action: "partial[Result]") -> Result:
        call = (action.func, action.args, action.keywords)
        with self.lock:
            if monotonic() - self.ended_at >= PAUSE_SECONDS or call != self.call:
                try:
                    self.result, self.refusal = action(), None
                except LightkeeperError as refusal:
                    self.refusal = refusal
                self.call, self.ended_at = call, monotonic()
            if self.refusal:
                raise self.refusal
            return cast(Result, self.result)


def last_action() -> LastAction:
    last: LastAction = st.session_state.setdefault("last-action-run", LastAction())
    return last


def once(
    action: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call `action`, unless the same call has only just been made: then give its answer again."""
    return last_action().run(partial(action, *args, **kwargs))


def confirmed(
    label: str,
    question: str,
    answer: str,
    *,
    key: str,
    on_click: Callable[[], object] | None = None,
    way_out: str = "Cancel",
    **look: Any,
) -> bool:
    """A button that asks `question` first. True, like `st.button`, when `answer` is pressed.

    The question is plain text, so it may name a member. The label and the answer are Markdown.
    """
    closings = f"{key}-closings"

    def close(then: Callable[[], object] | None) -> None:
        st.session_state[closings] = st.session_state.get(closings, 0) + 1
        if then:
            then()

    # A popover with a new key is drawn closed.
    with st.popover(label, key=f"{key}-{st.session_state.get(closings, 0)}", **look):
        st.text(question, width=320)
        with st.container(horizontal=True):
            st.button(way_out, key=f"{key}-no", on_click=close, args=(None,))
            return st.button(
                answer, key=f"{key}-yes", type="primary", on_click=close, args=(on_click,)
            )


@dataclass(slots=True)
class PressGuard:
    """A key that is held or bounces would otherwise decide the next item before anyone saw it.

    A refused press gets no message: told that nothing was done, people press again.
    """

    shown: Hashable = None
    drawn_at: float = -inf
    pressed_at: float = -inf

    def drawn(self, item: Hashable, now: float) -> None:
        """The pause runs from the drawing that answers a press, so slow work cannot use it up."""
        if item != self.shown or self.pressed_at > self.drawn_at:
            self.shown, self.drawn_at = item, now

    def allows(self, item: Hashable, now: float) -> bool:
        """A refused press restarts the pause too, so a key stays refused while it is held."""
        rested = now - max(self.drawn_at, self.pressed_at) >= PAUSE_SECONDS
        self.pressed_at = now
        return rested and item == self.shown
