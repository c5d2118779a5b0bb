"""How labels look. Each is a word and a shape as well as a colour."""

from dataclasses import dataclass

from markupsafe import Markup

from core.levels import HUMAN_LABELS, is_urgent, level_of

LEVELS = HUMAN_LABELS
URGENT = tuple(label for label in LEVELS if is_urgent(level_of(label)))


@dataclass(frozen=True, slots=True)
class Look:
    word: str
    shape: str
    symbol: str  # Plotly's name for the same shape
    colour: str  # for charts: at least 3:1 against both the light and the dark page


LOOKS = {
    "crisis": Look("Crisis", "◆", "diamond", "#c23b8f"),
    "red": Look("Red", "▲", "triangle-up", "#dc4a3d"),
    "amber": Look("Amber", "■", "square", "#b97d10"),
    "green": Look("Green", "●", "circle", "#3a9166"),
    "unread": Look("Unread", "✕", "x", "#7b7fd0"),
    "content": Look("Content", "✎", "bowtie", "#3f8aa8"),
    "pending": Look("Not scored", "○", "circle-open", "#808893"),
    "erased": Look("Erased", "⊘", "circle-x-open", "#78808b"),
    "expired": Look("Expired", "–", "line-ew-open", "#848a92"),
}
FORGOTTEN = {"erased": "Erased on request.", "expired": "Expired: past the retention period."}

_UNREAD_REASONS = {
    "language": "Not in English, so a person must read it",
    "no_words": "Only an image or a link, so a person must look",
    "failed": "Scoring failed, so a person must read it",
}

REPLY_KINDS = {
    "specific": "Helpful, specific",
    "generic": "Helpful, generic",
    "unhelpful": "Not helpful",
    "harmful": "Harmful",
}
REPLY_BANDS = {
    "high": "Likely helpful",
    "middle": "May help",
    "low": "Unlikely to help",
    "harmful": "Possibly harmful",
}


def why_unread(reason: str, language: str | None) -> str:
    if reason == "language" and language:
        return f"In {language}, so a person must read it"
    return _UNREAD_REASONS[reason]


def label_text(label: str) -> str:
    """The shape and the word, for a widget's label."""
    return f"{LOOKS[label].shape} {LOOKS[label].word}"


def badge(label: str | None) -> Markup:
    label = label or "pending"
    return Markup(
        '<span class="lk-badge lk-{}"><span aria-hidden="true">{}</span> {}</span>'
    ).format(label, LOOKS[label].shape, LOOKS[label].word)
