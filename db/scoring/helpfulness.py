"""A reply's rating, and the bands in which its helpfulness is shown, sorted and filtered.

Raters often disagree on helpfulness, so decimals would mislead.
"""

from typing import Any

from sqlalchemy import case, func, select

from db.tables.cases import DecisionRow
from db.tables.forum import MessageRow
from db.tables.scoring import ScoreRow

HELPFUL_KINDS = ("specific", "generic")
_REPLY_KINDS = (*HELPFUL_KINDS, "unhelpful", "harmful")
# Each band's helpfulness: from the first number, and below the second.
BANDS = {"high": (2 / 3, 2.0), "middle": (1 / 3, 2 / 3), "low": (0.0, 1 / 3)}
# From here on, the model calls a reply unhelpful only because it may be harmful.
_HELPFUL = 1 / 2


# These two take plain values and SQL columns alike, so that pages and queries cannot disagree.
def is_in_band(helpfulness: Any, band: str) -> Any:
    least, limit = BANDS[band]
    return (helpfulness >= least) & (helpfulness < limit)


def _is_held_back(reply: Any, helpfulness: Any) -> Any:
    return (reply == "harmful") | ((reply == "unhelpful") & (helpfulness >= _HELPFUL))


# In a query on messages: a person's rating of a reply's present words. It wins over the model's.
RATING = (
    select(DecisionRow.label)
    .where(
        DecisionRow.message_id == MessageRow.id,
        DecisionRow.task == "reply",
        DecisionRow.revision == MessageRow.revision,
    )
    .correlate(MessageRow)
    .scalar_subquery()
)
REPLY = func.coalesce(RATING, ScoreRow.reply)
CREDITED_HELPFULNESS = func.coalesce(
    case({kind: float(kind in HELPFUL_KINDS) for kind in _REPLY_KINDS}, value=RATING),
    case((_is_held_back(ScoreRow.reply, ScoreRow.helpfulness), 0.0), else_=ScoreRow.helpfulness),
)


def credited_helpfulness(reply: str | None, helpfulness: float, rating: str | None = None) -> float:
    """A reply that may be harmful gets no credit, however kindly it is worded."""
    if rating:
        return float(rating in HELPFUL_KINDS)
    return 0.0 if _is_held_back(reply, helpfulness) else helpfulness


def band_of(helpfulness: float) -> str:
    return next(band for band in BANDS if is_in_band(helpfulness, band))


def reply_band(
    reply: str | None, helpfulness: float | None, rating: str | None = None
) -> str | None:
    """A key of `BANDS`, or "harmful"."""
    if (rating or reply) == "harmful":
        return "harmful"
    if not rating and (reply is None or helpfulness is None):
        return None
    return band_of(credited_helpfulness(reply, helpfulness or 0, rating))
