"""Word categories and emotions, person by person."""

from collections.abc import Iterator, Sequence

import numpy as np

from classifiers.evaluation.metrics import correlation
from classifiers.lexicon.categories import Lexicon
from classifiers.lexicon.lists import EMOTIONS, POLARITIES
from core.research.charts import COLOURS, LEGEND
from core.research.cohorts.comparing import BOXES, DOTS, STARS, Comparison
from core.research.cohorts.counting import Group
from core.research.findings import Chart, Column, Section, Table
from core.research.words import category_title

# The paper's. LIWC's own are used where its dictionary is given, and then ours are there too.
_BOXED = {
    "function-words": (
        "Pronouns, conjunctions and time",
        "i we you she_he they conjunction past_focus present_focus future_focus",
    ),
    "content-words": (
        "Feelings, health and absolutes",
        "positive_emotion negative_emotion body health eating depression absolutist "
        "liwc_body liwc_health liwc_ingest liwc_physical liwc_food",
    ),
}
_PART, _EMOTIONS = "Word categories", "Emotions"
_GRID = "rgba(128,136,147,0.35)"
_DIVERGING = [
    [0, "rgba(224,128,43,0.8)"],
    [0.5, "rgba(128,136,147,0.05)"],
    [1, "rgba(59,130,214,0.8)"],
]


def category_sections(groups: Sequence[Group], lexicon: Lexicon) -> Iterator[Section]:
    titles, measures = [g.title for g in groups], [category_title(n) for n in lexicon.names]
    shares = Comparison(titles, measures, [group.shares() for group in groups])
    papers: list[int] = []
    for name, (title, categories) in _BOXED.items():
        columns = lexicon.columns(each for each in categories.split() if each in lexicon.names)
        papers += columns
        table, chart = shares.boxes(columns, "Share of a person's messages", ".0%")
        text = f"Messages with a word of the category. {BOXES} {STARS}"
        yield Section(name=name, title=title, text=text, table=table, chart=chart, part=_PART)

    rest = shares.largest(len(measures), but=papers)
    rates = Comparison(titles, measures, [group.rates() for group in groups])
    yield Section(
        name="category-tests",
        title="Differences, by share of messages",
        text=f"The paper's measure, which also rises with the length of messages. {DOTS}",
        table=shares.tests([*papers, *rest], "share"),
        chart=shares.effects_chart(papers),
        part=_PART,
        half=True,
    )
    yield Section(
        name="category-rates",
        title="Differences, by share of words",
        text=f"The same categories, by a measure that does not rise with length. {DOTS}",
        table=rates.tests([*papers, *rest], "share"),
        chart=rates.effects_chart(papers),
        part=_PART,
        half=True,
    )
    topics = rates.largest(15, but=papers)
    yield Section(
        name="topics",
        title="The other categories that differ most",
        text=f"By share of words, out of {len(rest)}. The correction counts them all.",
        table=rates.tests(topics, "share"),
        chart=rates.effects_chart(topics),
        part=_PART,
    )

    emotions = lexicon.columns(EMOTIONS + POLARITIES)
    yield _radar(titles, [measures[at] for at in emotions], shares, emotions)
    yield Section(
        name="emotion-rates",
        title="Differences, by share of words",
        text=DOTS,
        table=rates.tests(emotions, "share"),
        chart=rates.effects_chart(emotions),
        part=_EMOTIONS,
        half=True,
    )
    for number, group in enumerate(groups, 1):
        yield _correlations(number, group, emotions)


def _radar(
    titles: Sequence[str], names: list[str], shares: Comparison, emotions: list[int]
) -> Section:
    traces = [
        {"type": "scatterpolar", "name": title, "mode": "lines+markers", "line": {"color": colour}}
        | {"r": means[[*emotions, emotions[0]]], "theta": [*names, names[0]]}
        for title, means, colour in zip(titles, shares.means, COLOURS, strict=False)
    ]
    lines = {"gridcolor": _GRID, "linecolor": _GRID}
    polar = {
        "bgcolor": "rgba(0,0,0,0)",
        "radialaxis": lines | {"tickformat": ".0%", "rangemode": "tozero", "nticks": 5},
        "angularaxis": lines | {"type": "category", "direction": "clockwise"},
    }
    layout = {
        "polar": polar,
        "legend": LEGEND | {"y": 1.08},
        "margin": {"l": 80, "r": 80, "t": 30, "b": 30},
        "dragmode": False,
    }
    return Section(
        name="emotions",
        title="Eight emotions and two polarities",
        text="The share of a person's messages with a word of each, as a mean over people.",
        table=shares.tests(emotions, "share"),
        chart=Chart(traces=traces, layout=layout, height=420),
        part=_EMOTIONS,
        half=True,
    )


def _correlations(number: int, group: Group, emotions: list[int]) -> Section:
    keys = EMOTIONS + POLARITIES
    names = [key.removesuffix("_emotion") for key in keys]
    values = (group.messages_with[:, emotions] / group.messages[:, None]).T
    grid = np.array([[correlation(a, b) for b in values] for a in values])
    trace = {"type": "heatmap", "x": names, "y": names, "z": grid, "zmin": -1, "zmax": 1}
    look = {"colorscale": _DIVERGING, "showscale": False, "hoverinfo": "skip", "xgap": 1, "ygap": 1}
    layout = {
        "xaxis": {"showgrid": False},
        "yaxis": {"showgrid": False, "autorange": "reversed"},
        "annotations": [
            {"x": x, "y": y, "text": f"{r:z.1f}", "showarrow": False, "font": {"size": 11}}
            for (y, x), r in np.ndenumerate(grid)
            if x != y and np.isfinite(r)
        ],
    }
    columns = [Column("emotion", "Emotion")]
    columns += [Column(key, name, "signed") for key, name in zip(keys, names, strict=True)]
    return Section(
        name=f"emotion-correlations-{number}",
        title=f"Emotions that go together: {group.title}",
        text="Correlations between people. The word lists overlap, which raises some of them.",
        table=Table.of(columns, [(name, *row) for name, row in zip(names, grid, strict=True)]),
        chart=Chart(traces=[trace | look], layout=layout, height=360),
        part=_EMOTIONS,
        half=True,
    )
