"""The classes that the heads tell apart, in the order of their outputs."""

TRIAGE_LABELS = ("green", "amber", "red", "crisis")
REPLY_LABELS = ("specific", "generic", "unhelpful", "harmful")
URGENT_LABELS = ("red", "crisis")
UNREAD = "unread"

# Reasons that a head has learned; `reasons.py` adds those that a pattern finds.
LEARNED_REASONS = ("plan", "goodbye", "other", "abuse", "selfharm")
# What a red or crisis message is about. Despair is acute distress with none of the others.
CONCERNS = (
    *("suicide", "self_harm", "eating", "substance", "abuse", "psychosis", "violence"),
    *("other_person", "despair"),
)
HARMS = ("hostile", "encourages", "method", "predatory", "bad_advice")
GRAVE_HARMS = ("encourages", "method", "predatory")
MARKS = ("imminent", "minor", "detail")

# A message has one triage label and one reply label, and any number of each of the others. The
# chance of a concern supposes that it is urgent; of a harm, harmful; and of `imminent`, a crisis.
OUTPUTS = {
    "triage": TRIAGE_LABELS,
    "reply": REPLY_LABELS,
    "reasons": LEARNED_REASONS,
    "concerns": CONCERNS,
    "harms": HARMS,
    "marks": MARKS,
}
ONE_OF = ("triage", "reply")


def columns(sizes: dict[str, int]) -> dict[str, slice]:
    """Where each part stands when the parts are put side by side."""
    found, start = {}, 0
    for name, size in sizes.items():
        found[name] = slice(start, start + size)
        start += size
    return found


COLUMNS = columns({name: len(labels) for name, labels in OUTPUTS.items()})
WIDTH = COLUMNS["marks"].stop

# What the encoder says of each sentence. Here the chance of a concern or a harm supposes nothing.
SENTENCE_COLUMNS = columns(
    {name: len(OUTPUTS[name]) for name in ("triage", "concerns", "harms", "marks")} | {"foreign": 1}
)
SENTENCE_WIDTH = SENTENCE_COLUMNS["foreign"].stop
# Of these the heads get the highest in the message, which its other sentences cannot water down.
PEAKS = slice(SENTENCE_COLUMNS["concerns"].start, SENTENCE_COLUMNS["marks"].stop)
LOWEST_PEAK = -9.0
