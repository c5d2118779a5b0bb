"""The classes that the heads tell apart, in the order of their outputs."""

TRIAGE_LABELS = ("green", "amber", "red", "crisis")
REPLY_LABELS = ("specific", "generic", "unhelpful", "harmful")
URGENT_LABELS = ("red", "crisis")
UNREAD = "unread"

# Reasons that a head has learned; `reasons.py` adds those that a pattern finds.
LEARNED_REASONS = ("plan", "goodbye", "other", "abuse", "selfharm")
