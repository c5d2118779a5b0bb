"""The Log tab: what has been done on a case."""

from core import clock
from core.accounts.audit import case_trail
from core.cases.log import describe
from dashboard.components import times
from dashboard.components.html import draw
from dashboard.context import current_actor, current_store, viewer_zone


def draw_log(case_id: int) -> None:
    now, zone = clock.now(), viewer_zone()
    trail = case_trail(current_store(), current_actor(), case_id)
    lines = [(each, describe(each, lambda time: times.clock(time, now, zone))) for each in trail]
    draw("queue/log.html", lines=lines)
