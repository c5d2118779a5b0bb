"""Refuse a press that cannot have been meant for what is on screen."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import inf

PAUSE_SECONDS = 0.5
TOO_SOON = "That came too soon after the last press or change, so nothing was done. Press again."


@dataclass(slots=True)
class PressGuard:
    """A key that is held or bounces would otherwise decide the next item before anyone saw it."""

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
