from dataclasses import fields

import pytest

from core.threads.views import ThreadMessage
from dashboard.components.thread import most_helpful_first
from db.scoring.helpfulness import reply_band


@pytest.mark.parametrize(
    ("reply", "helpfulness", "band"),
    [
        ("specific", 0.8, "high"),
        ("unhelpful", 0.4, "middle"),
        ("unhelpful", 0.8, "low"),
        ("harmful", 0.7, "harmful"),
        (None, None, None),
    ],
)
def test_a_band_never_praises_a_reply_that_may_be_harmful(reply, helpfulness, band):
    assert reply_band(reply, helpfulness) == band


def test_a_reply_that_may_be_harmful_is_never_sorted_above_a_helpful_one():
    scores = [("harmful", 0.7), ("unhelpful", 0.8), ("unhelpful", 0.4), ("generic", 0.6)]
    blank = dict.fromkeys(field.name for field in fields(ThreadMessage))
    replies = [ThreadMessage(**blank | {"reply": r, "helpfulness": h}) for r, h in scores]
    assert most_helpful_first(replies) == replies[::-1]
