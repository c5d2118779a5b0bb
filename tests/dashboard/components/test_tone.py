import re
from types import SimpleNamespace

import pytest

from classifiers.records import Forecast
from dashboard.components.html import render
from dashboard.components.tone import Point, tone_figure, tone_story


def message(position, tone=0.0, triage="green", forecast=None, own=True):
    return SimpleNamespace(
        id=position,
        position=position,
        author="wren" if own else "tern",
        by_thread_author=own,
        tone=tone,
        triage=triage,
        forecast=None if forecast is None else Forecast(-1, forecast, 1, forecast),
    )


def thread_of(*messages, triage="green"):
    return SimpleNamespace(id=1, messages=messages, triage=triage)


def words(thread):
    html = render("components/tone_story.html", story=tone_story(thread), thread=thread)
    return " ".join(re.sub("<[^>]*>", "", html).split())


def test_a_rise_is_told_in_a_calm_thread():
    assert "has risen" in words(thread_of(message(0, -0.7), message(1, 0.8)))


@pytest.mark.parametrize(
    "thread",
    [
        thread_of(message(0, -0.7), message(1, 0.8, "crisis")),
        thread_of(message(0, -0.7, "red"), message(1, 0.8)),
        thread_of(message(0, -0.7), message(200, 0.8), triage="crisis"),
    ],
    ids=["a warm goodbye", "after a red", "a crisis outside the window"],
)
def test_a_rise_beside_an_urgent_message_is_no_good_news(thread):
    assert "risen" not in words(thread)
    assert "no sign of safety" in words(thread)


def test_the_message_that_moved_the_forecast_most():
    thread = thread_of(
        message(0, forecast=0.0),
        message(1, forecast=0.2, own=False),
        message(2, forecast=None, own=False),
        message(3, forecast=-0.1, own=False),
        message(90, forecast=0.9),  # any of those left out before it may have done that
    )

    assert "#4 by tern moved it most (down)" in words(thread)


def test_a_crowded_chart_still_names_its_urgent_points():
    points = [Point("", 0, "crisis" if number == 7 else "green") for number in range(30)]

    [line, *_], _ = tone_figure(points, None)

    assert [text for text in line["text"] if text] == ["Crisis"]
    assert line["marker"]["symbol"][7] == "diamond"
