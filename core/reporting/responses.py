"""How the team responded in a month: the monthly report's tables for trustees.

Waits and deadlines are read from the audit trail, and not from the cases as they now stand. So a
case that later rises, falls or reopens takes nothing out of a past month.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
from sqlalchemy.orm import Session

from core.cases.concerns import CONCERNS
from core.cases.log import NO_ACTION, RAISING
from core.cases.settings import QueueSettings
from core.levels import CASE_LEVELS, HUMAN_LABELS, is_graver, level_of
from core.reporting.findings import Column, ResultTable, Section
from core.reporting.small_counts import HIDDEN, Counts, Show, count_table, tally
from db.audit import entries_of
from db.reporting import responses
from db.reporting.responses import CaseStep

_PART = "How the team responded"
_ESCALATING = "case.escalate"
_CLOSING = ("case.resolve", "case.bulk_close", "case.forget")


@dataclass(slots=True)
class _Opening:
    """One time that a case opened, reopened or rose."""

    case_id: int
    person_id: int
    level: str
    at: datetime
    acted_at: datetime | None = None
    ended_at: datetime | None = None  # when it was closed, or left this level


class _Deadlines:
    """As they stood at the time, so that a change of settings excuses no earlier miss."""

    def __init__(self, session: Session) -> None:
        self._settings = QueueSettings.load(session)
        self._changes = entries_of(session, "settings.change")

    def of(self, opening: _Opening) -> datetime:
        setting = f"{QueueSettings.key}.{opening.level}_minutes"
        for change in self._changes:
            if change.details.get("setting") == setting and change.at > opening.at:
                return opening.at + timedelta(minutes=change.details["old"])
        return opening.at + self._settings.allowance(level_of(opening.level))


class Responses:
    """Counts first, since one small count anywhere decides how the whole report is shown."""

    def __init__(self, session: Session, start: datetime, end: datetime, now: datetime) -> None:
        self._acted, self._not_acted, self._met, self._missed = (tally() for _ in range(4))
        self._escalations = tally()
        self._minutes: defaultdict[str, list[float]] = defaultdict(list)
        self._spot_checks = tally(responses.spot_checks(session, start, end))
        self._concerns = tally(
            (CONCERNS.get(code or "", CONCERNS["unspecified"]), person_id)
            for code, person_id in responses.first_concerns(session, start, end)
        )
        cases = responses.busy_cases((*RAISING, _ESCALATING), start, end)
        helped = defaultdict(list)
        for case_id, written_at in responses.helpful_replies(session, cases):
            helped[case_id].append(written_at)
        deadlines = _Deadlines(session)
        for case_id, steps in groupby(responses.steps_of(session, cases), lambda s: s.case_id):
            for opening in self._openings(steps, start, end):
                if start <= opening.at < end:
                    self._time(opening, end)
                    self._judge(opening, deadlines.of(opening), helped[case_id], now)

    @property
    def counts(self) -> tuple[Counts, ...]:
        timed = (self._acted, self._not_acted, self._met, self._missed)
        return (*timed, self._escalations, self._concerns, self._spot_checks)

    def sections(self, show: Show) -> Iterator[Section]:
        acted = {"acted_on": self._acted, "not_acted_on": self._not_acted}
        yield _section(
            "first-action",
            "Time to first action, by level",
            "Counted each time that a case opened, reopened or rose to a level, until a moderator "
            "claimed it or did anything else but skip it, within the month. Amber is often "
            "answered by members, and needs no action.",
            self._with_waits(count_table("level", CASE_LEVELS, acted, show)),
        )
        yield _section(
            "deadlines",
            "Deadlines, by level",
            "Missed: still open at that level when its deadline came. A helpful reply in the "
            "thread meets amber's. Those that are not yet due are left out.",
            count_table("level", CASE_LEVELS, {"met": self._met, "missed": self._missed}, show),
        )
        yield _section(
            "escalations",
            "Escalations, by level",
            "Each time that a moderator recorded telling someone, by the case's level then.",
            count_table("level", CASE_LEVELS, {"escalations": self._escalations}, show),
        )
        yield _section(
            "concerns",
            "Cases, by concern",
            "The leading concern when each first opened, as the model read it.",
            count_table("concern", list(CONCERNS.values()), {"cases": self._concerns}, show),
        )
        yield _section(
            "spot-checks",
            "Spot checks, and what the model missed",
            "Messages that the model called green, drawn at random in the month, by the label "
            "that a moderator gave. Any but green is a miss. Checks go on for a week after.",
            count_table("label", HUMAN_LABELS, {"messages": self._spot_checks}, show),
        )

    def _openings(
        self, steps: Iterable[CaseStep], start: datetime, end: datetime
    ) -> list[_Opening]:
        """Of one case. Its escalations are counted on the way, since they need its level."""
        openings: list[_Opening] = []
        level = ""
        for step in steps:
            if step.action in RAISING:
                level = step.details.get("level", level)  # a moderator reopens it as it was
                for earlier in openings:
                    earlier.ended_at = earlier.ended_at or step.at
                at = step.at if openings else step.opened_at
                openings.append(_Opening(step.case_id, step.person_id, level, at))
            elif openings:
                _follow(openings, step)
                if step.action == "case.label" and step.details["label"] in CASE_LEVELS:
                    level = step.details["label"]
                if step.action == _ESCALATING and start <= step.at < end:
                    self._escalations[level].add(step.person_id)
        return openings

    def _time(self, opening: _Opening, end: datetime) -> None:
        if opening.acted_at and opening.acted_at < end:
            self._acted[opening.level].add(opening.person_id)
            waited = max(opening.acted_at - opening.at, timedelta(0))
            self._minutes[opening.level].append(waited / timedelta(minutes=1))
        else:
            self._not_acted[opening.level].add(opening.person_id)

    def _judge(
        self, opening: _Opening, deadline: datetime, helped: Sequence[datetime], now: datetime
    ) -> None:
        was_ended = opening.ended_at is not None and opening.ended_at <= deadline
        was_helped = opening.level == "amber" and any(opening.at <= at <= deadline for at in helped)
        if was_ended or was_helped:
            self._met[opening.level].add(opening.person_id)
        elif deadline <= now:
            self._missed[opening.level].add(opening.person_id)

    def _with_waits(self, table: ResultTable) -> ResultTable:
        def waits(level: str) -> Sequence[int | str | None]:
            if self._acted[level].is_small:
                return HIDDEN, HIDDEN
            minutes = self._minutes[level]
            return (
                [round(each) for each in np.percentile(minutes, [50, 90])]
                if minutes
                else [None] * 2
            )

        columns = (
            Column("median_minutes", "Median minutes", "count"),
            Column("p90_minutes", "9 in 10 within", "count"),
        )
        rows = [(*row, *waits(str(row[0]))) for row in table.rows]
        return ResultTable.of([*table.columns, *columns], rows)


def _follow(openings: Sequence[_Opening], step: CaseStep) -> None:
    if step.actor_id is not None and step.action not in NO_ACTION:
        for opening in openings:
            opening.acted_at = opening.acted_at or step.at
    latest = openings[-1]
    is_lowered = step.action == "case.label" and is_graver(
        level_of(latest.level), level_of(step.details["label"])
    )
    if step.action in _CLOSING or is_lowered:
        latest.ended_at = latest.ended_at or step.at
    elif step.action == "case.undo" and _undoes_an_ending(step):
        latest.ended_at = None


def _undoes_an_ending(step: CaseStep) -> bool:
    return str(step.details.get("undone")).startswith(("Resolved", "Closed", "Labelled"))


def _section(name: str, title: str, text: str, table: ResultTable) -> Section:
    return Section(name=name, title=title, text=text, table=table, part=_PART, half=True)
