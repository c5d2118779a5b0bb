import pytest

from dashboard.components.labels import reply_band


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
