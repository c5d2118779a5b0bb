"""The queue beside the open case, and the hand-over."""
