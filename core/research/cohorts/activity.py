"""How much each cohort writes."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.research.cohorts.comparing import BOXES, DOTS, Comparison
from core.research.cohorts.counting import Group
from core.research.findings import Column, Section, Table

_PART = "Activity"
_MEASURES = ("Words a message", "Messages", "Days active", "Days from first to last")


def activity_sections(groups: Sequence[Group]) -> Iterator[Section]:
    values = [np.column_stack([g.length / g.messages, g.messages, g.days, g.span]) for g in groups]
    columns = [
        Column("cohort", "Cohort"),
        Column("people", "People", "count"),
        Column("messages", "Messages", "count"),
        Column("words", "Words", "count"),
        Column("words_per_message", "Words a message", "number"),
        Column("messages_per_person", "Messages a person", "number"),
        Column("days_active", "Days active", "number"),
        Column("days_first_to_last", "Days from first to last", "number"),
    ]
    comparison = Comparison([group.title for group in groups], _MEASURES, values)
    yield Section(
        name="activity",
        title="The cohorts",
        text="The last four are means over people. Days are unknown where messages have no time.",
        table=Table.of(
            columns,
            [
                (group.title, len(group.people), group.messages.sum(), group.length.sum(), *means)
                for group, means in zip(groups, comparison.means, strict=True)
            ],
        ),
        part=_PART,
    )
    table, chart = comparison.boxes([0], "Each person's mean", ",~r")
    yield Section(
        name="message-length",
        title="Length of messages",
        text=BOXES,
        table=table,
        chart=chart,
        part=_PART,
        half=True,
    )
    every = range(len(_MEASURES))
    yield Section(
        name="activity-tests",
        title="How large the differences are",
        text=f"In standard deviations between people. {DOTS}",
        table=comparison.tests(every, "number"),
        chart=comparison.effects_chart(every),
        part=_PART,
        half=True,
    )
