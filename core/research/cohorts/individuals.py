"""How far each person's words lie from each cohort's."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from classifiers.arrays import Floats
from core.research.charts import COLOURS, LEGEND, axis
from core.research.cohorts.counting import Group
from core.research.cohorts.word_use import POOLED_WEIGHT
from core.research.findings import Chart, Column, Holds, Section, Table
from core.research.settings import INDIVIDUALS_OFF

FEWEST_WORDS = 50
_MOST_LISTED, _MOST_CHARTED = 2000, 200
_section = partial(
    Section, name="people", title="Each person against each cohort", part="One person"
)


def switched_off() -> Section:
    return _section(text=INDIVIDUALS_OFF)


def divergences(groups: Sequence[Group], home: Group, rows: Sequence[int]) -> Floats:
    """In bits: a row for each of these people of `home`, and a column for each cohort.

    Their own words are taken out of their own cohort's model, which they would flatter.
    """
    counts = [group.words.sum(0) for group in groups]
    pooled = np.sum(counts, axis=0)
    own, lengths = home.words[rows].tocoo(), home.length[rows]
    chance = own.data / lengths[own.row]
    found = []
    for group, total in zip(groups, counts, strict=True):
        mine = group is home
        others = np.maximum(total.sum() - mine * lengths[own.row], 1)
        model = (1 - POOLED_WEIGHT) * (total[own.col] - mine * own.data) / others
        model += POOLED_WEIGHT * pooled[own.col] / pooled.sum()
        found.append(np.bincount(own.row, chance * np.log2(chance / model), len(rows)))
    return np.column_stack(found)


def individuals_section(groups: Sequence[Group], pseudonym: Callable[[int], str]) -> Section:
    rows, traces = [], []
    for group, colour in zip(groups, COLOURS, strict=False):
        length = group.length
        order = np.argsort(-length, kind="stable")[:_MOST_LISTED]
        chosen = [int(at) for at in order if length[at] >= FEWEST_WORDS]
        if not chosen:
            continue
        bits, names = (
            divergences(groups, group, chosen),
            [pseudonym(group.people[at]) for at in chosen],
        )
        rows += [
            (name, group.title, length[at], *own, groups[own.argmin()].title)
            for name, at, own in zip(names, chosen, bits, strict=True)
        ]
        x, y = bits[:_MOST_CHARTED, -1], bits[:_MOST_CHARTED, 0]
        traces.append(
            {"type": "scatter", "mode": "markers", "name": group.title, "x": x, "y": x - y}
            | {"text": names[:_MOST_CHARTED], "marker": {"color": colour, "opacity": 0.75}}
        )
    if not rows:
        return _section(text=f"This needs people who wrote {FEWEST_WORDS} words, and has none.")
    columns = [
        Column("author", "Person"),
        Column("cohort", "Cohort"),
        Column("words", "Words", "count"),
        *(Column(f"kl_bits_{n}", f"From {g.title}", "number") for n, g in enumerate(groups, 1)),
        Column("nearest", "Nearest"),
    ]
    layout = {
        "xaxis": axis(f"Divergence from {groups[-1].title}, in bits"),
        "yaxis": axis(f"Bits nearer to {groups[0].title}", zerolinecolor=COLOURS[4]),
        "legend": LEGEND,
    }
    return _section(
        text=f"People with {FEWEST_WORDS} words or more: in each cohort, the {_MOST_CHARTED} "
        f"who wrote most are drawn, and {_MOST_LISTED:,} listed. Writing like a cohort says what "
        "someone writes about, and is no sign of a condition or of risk. A cohort that "
        "wrote more knows more words, and so looks nearer to everyone.",
        table=Table.of(columns, rows),
        chart=Chart(traces=traces, layout=layout, height=420),
        holds=Holds.PEOPLE,
    )
