"""The thread author's tone and its forecast, as a chart and in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import streamlit as st

from core.members.page import OwnMessage
from core.threads.views import Forecast, PersonMessage, Thread, ThreadMessage
from dashboard.components.charts import NEUTRAL, Figure, draw_chart
from dashboard.components.html import draw
from dashboard.components.labels import LOOKS, URGENT
from dashboard.context import viewer_zone

NOTICEABLE_CHANGE = 0.2
NOTICEABLE_SHIFT = 0.01
MOST_NAMED_POINTS = 6


class Point(NamedTuple):
    name: str
    tone: float
    label: str | None


@dataclass(frozen=True, slots=True)
class ToneStory:
    own: list[ThreadMessage]  # the author's messages that have a tone
    latest: ThreadMessage | None  # the last message with a forecast
    mover: ThreadMessage | None  # the message that moved the forecast most
    shift: float
    urgent: bool

    @property
    def change(self) -> str | None:
        """Either "lower", "higher" or "level", from the author's first message to their latest."""
        tones = [message.tone for message in self.own if message.tone is not None]
        if len(tones) < 2:
            return None
        if abs(tones[-1] - tones[0]) < NOTICEABLE_CHANGE:
            return "level"
        return "higher" if tones[-1] > tones[0] else "lower"


def tone_story(thread: Thread) -> ToneStory:
    messages = thread.messages
    forecasts = [(message, message.forecast.median) for message in messages if message.forecast]
    mover, shift = max(
        (
            (message, after - before)
            for (earlier, before), (message, after) in pairwise(forecasts)
            if _follows(earlier, message, thread)
        ),
        key=lambda moved: abs(moved[1]),
        default=(None, 0.0),
    )
    return ToneStory(
        own=[m for m in messages if m.by_thread_author and _has_tone(m)],
        latest=forecasts[-1][0] if forecasts else None,
        mover=mover if abs(shift) >= NOTICEABLE_SHIFT else None,
        shift=shift,
        urgent=thread.triage in URGENT or any(m.triage in URGENT for m in messages),
    )


def draw_tone(thread: Thread, height: int) -> None:
    story = tone_story(thread)
    draw("components/tone_heading.html", story=story, thread=thread)
    if story.own:
        points = [Point(f"#{m.position + 1}", m.tone or 0, m.triage) for m in story.own]
        figure = tone_figure(points, story.latest.forecast if story.latest else None)
        alt = "The tone and label of each message by the thread's author, and the forecast"
        draw_chart(*figure, height=height, key="tone", alt=alt)
        draw("components/tone_story.html", story=story, thread=thread)


def draw_person_tone(history: Sequence[PersonMessage | OwnMessage], height: int) -> None:
    """Across threads, and so with no forecast. `history` has the newest first."""
    zone = viewer_zone()
    points = [
        Point(f"{message.at.astimezone(zone):%d %b}".lstrip("0"), message.tone or 0, message.triage)
        for message in reversed(history)
        if _has_tone(message)
    ]
    if len(points) > 1:
        st.html('<div class="lk"><h3>Tone of their messages</h3></div>')
        alt = "The tone and label of this person's recent messages"
        draw_chart(*tone_figure(points, None), height=height, key="tone", alt=alt)


def tone_figure(points: Sequence[Point], forecast: Forecast | None) -> Figure:
    """It holds numbers and our own words only."""
    looks = [LOOKS[point.label or "pending"] for point in points]
    steps = list(range(len(points)))
    names = [point.name for point in points]
    tones = [round(point.tone, 2) for point in points]
    urgent = [LOOKS[label] for label in URGENT]
    few = len(steps) <= MOST_NAMED_POINTS
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines+markers+text",
            "x": steps,
            "y": tones,
            "text": [look.word if few or look in urgent else "" for look in looks],
            "textposition": ["bottom center" if tone > 0.6 else "top center" for tone in tones],
            "customdata": [f"{name}: {look.word}" for name, look in zip(names, looks, strict=True)],
            "line": {"color": NEUTRAL, "width": 1.5},
            "marker": {
                "size": 12 if few else 9,
                "symbol": [look.symbol for look in looks],
                "color": [look.colour for look in looks],
            },
            "hovertemplate": "%{customdata}, tone %{y:+.1f}<extra></extra>",
        }
    ]
    every = len(steps) // MOST_NAMED_POINTS + 1
    ticks = dict(zip(steps[::every], names[::every], strict=True))
    if forecast:
        ahead = steps[-1] + every
        ticks[ahead] = "next"
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "x": [steps[-1], ahead],
                "y": [tones[-1], forecast.median],
                "line": {"color": NEUTRAL, "width": 1.5, "dash": "dot"},
                "marker": {"size": [0, 9], "symbol": "circle-open", "color": NEUTRAL},
                "hoverinfo": "skip",
            }
        )
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "x": [ahead, ahead],
                "y": [forecast.low, forecast.high],
                "line": {"color": NEUTRAL, "width": 18},
                "opacity": 0.3,
                "hovertemplate": "Forecast's 80% interval ends at %{y:+.1f}<extra></extra>",
            }
        )
    layout = {
        "showlegend": False,
        "xaxis": {
            "tickvals": list(ticks),
            "ticktext": list(ticks.values()),
            "range": [-0.4 * every, max(*ticks, steps[-1]) + 0.4 * every],
            "zeroline": False,
        },
        "yaxis": {"range": [-1.15, 1.15], "tickvals": [-1, 0, 1], "ticktext": ["−1", "0", "+1"]},
    }
    return traces, layout


def _has_tone(message: ThreadMessage | PersonMessage | OwnMessage) -> bool:
    """Words that could not be read score 0, which is not the same as neutral."""
    return message.tone is not None and message.triage != "unread"


def _follows(earlier: ThreadMessage, later: ThreadMessage, thread: Thread) -> bool:
    """Whether nothing between the two is left out of the window, and could take the credit."""
    if later.position == earlier.position + 1:
        return True
    between = sum(earlier.position < m.position < later.position for m in thread.messages)
    return between == later.position - earlier.position - 1
