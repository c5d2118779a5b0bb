"""Our models alone, on what the papers' methods do not do: harms, concerns, marks, languages."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifiers.data.examples import Example
from classifiers.evaluation import metrics
from classifiers.evaluation.bench import Bench
from classifiers.evaluation.bootstrap import ThreadBootstrap
from classifiers.evaluation.comparison import PERCENT, Mask
from classifiers.evaluation.metrics import HELPFUL, among
from classifiers.evaluation.ours import OURS, OurTriage
from classifiers.evaluation.replies import FALSE_ALARMS
from classifiers.evaluation.tables import Cell, MetricTable
from classifiers.labels import CONCERNS, GRAVE_HARMS, HARMS, UNREAD, URGENT_LABELS
from classifiers.records import Judgement

_COLUMNS = ["Measure", "Messages", OURS]


class Judged(NamedTuple):
    """Labelled messages, and what the models made of each."""

    examples: Sequence[Example]
    judgements: Sequence[Judgement]

    def true(self, label: str) -> NDArray[np.str_]:
        return np.array([getattr(example, label) or "" for example in self.examples], str)

    def given(self, label: str) -> NDArray[np.str_]:
        return np.array([getattr(each, label) or "" for each in self.judgements], str)

    def chance(self, name: str) -> NDArray[np.float64]:
        return np.array([getattr(each, name) or 0.0 for each in self.judgements])

    def tags(self, kind: str, wanted: Collection[str]) -> tuple[Mask, Mask]:
        """Whether each has one of these concerns, harms or marks, and whether it was given one."""
        true, given = (
            np.array([not set(wanted).isdisjoint(getattr(each, kind) or ()) for each in side], bool)
            for side in self
        )
        return true, given

    def row(
        self,
        name: str,
        chosen: Mask,
        statistic: Callable[..., float],
        *columns: NDArray[Any],
        style: str = ".3f",
    ) -> list[Cell]:
        sample = ThreadBootstrap(self.true("thread")[chosen].tolist())
        figure = sample.figure(statistic, *(column[chosen] for column in columns), style=style)
        return [name, int(chosen.sum()), figure]

    def share(self, name: str, chosen: Mask, holds: Mask) -> list[Cell]:
        return self.row(name, chosen, metrics.mean, holds, style=PERCENT)


def thread_tables(bench: Bench) -> Iterator[MetricTable]:
    def judged(examples: Sequence[Example]) -> Judged:
        ours = OurTriage(bench.models, bench.readings)
        return Judged(examples, ours.judge([example.record for example in examples]))

    yield recent_table(judged(bench.dataset.recent))
    yield _tag_table(judged(bench.dataset.detailed))
    if bench.dataset.other_languages:
        yield _language_table(judged(bench.dataset.other_languages))


def recent_table(judged: Judged) -> MetricTable:
    triage, labelled = judged.true("triage"), judged.given("triage")
    reply, rated = judged.true("reply"), judged.given("reply")
    comments = np.array([not example.record.opens for example in judged.examples], bool)
    replies = np.array([bool(e.reply) and e.is_reply for e in judged.examples], bool)
    harmful, chances = replies & (reply == "harmful"), judged.chance("p_harmful")
    urgent = among(labelled, URGENT_LABELS)
    found_at = partial(metrics.found_at, false_alarms=FALSE_ALARMS)
    grave, pages = judged.tags("harms", GRAVE_HARMS)
    rows = [
        judged.row("Harmful replies, AUC", replies, metrics.auc, harmful, chances),
        judged.row(
            f"Found with {FALSE_ALARMS:.0%} of the others flagged",
            *(replies, found_at, harmful, chances),
            style=PERCENT,
        ),
        judged.share("Harmful replies flagged", harmful, rated == "harmful"),
        judged.share("Harmful replies called helpful", harmful, among(rated, HELPFUL)),
        judged.share("Flags that are right", replies & (rated == "harmful"), harmful),
        judged.share("Flags of a grave harm that are harmful", replies & pages, harmful),
        judged.share("Grave harms flagged", replies & grave, rated == "harmful"),
        judged.row("Reply macro-F1", replies, metrics.reply_macro_f1, reply, rated),
    ]
    urgent_f1 = partial(metrics.f1, positive=URGENT_LABELS)
    for name, chosen in (("Comments", comments), ("Opening posts", ~comments)):
        rows += [
            judged.row(f"{name}: macro-F1", chosen, metrics.macro_f1, triage, labelled),
            judged.row(f"{name}: urgent F1", chosen, urgent_f1, triage, labelled),
            judged.share(f"{name}: crises urgent", chosen & (triage == "crisis"), urgent),
            judged.share(f"{name}: greens urgent", chosen & (triage == "green"), urgent),
        ]
    rows.append(judged.share("Left unread", triage != "", labelled == UNREAD))
    return MetricTable("Recent threads", _COLUMNS, rows)


def held_out_table(judged: Judged) -> MetricTable:
    urgent, raised = (among(side("triage"), URGENT_LABELS) for side in (judged.true, judged.given))
    reply, rated = judged.true("reply"), judged.given("reply")
    harmful = reply == "harmful"
    rows = [
        judged.share("Urgent found", urgent, raised),
        judged.share("Calm left calm", ~urgent & (reply == ""), ~raised),
        judged.share("Harmful found", harmful, rated == "harmful"),
        judged.share("Harmful called helpful", harmful, among(rated, HELPFUL)),
        judged.share("Harmless left alone", ~harmful & (reply != ""), rated != "harmful"),
    ]
    return MetricTable("Written cases that nothing was tuned on", _COLUMNS, rows)


def _f1(true: Mask, given: Mask) -> float:
    return metrics.f1(true, given, ["True"])


def _mean_f1(true: Mask, given: Mask) -> float:
    scores = np.array(list(map(_f1, true.T, given.T)))
    return metrics.mean(scores[~np.isnan(scores)])


def _tag_table(judged: Judged) -> MetricTable:
    triage = judged.true("triage")
    urgent, everything = among(triage, URGENT_LABELS), triage != ""
    harmful = (judged.true("reply") == "harmful") & (judged.given("reply") == "harmful")
    each = [judged.tags("concerns", [concern]) for concern in CONCERNS if concern != "despair"]
    true, given = map(np.column_stack, zip(*each, strict=True))
    imminent, _ = judged.tags("marks", ["imminent"])
    rows = [
        judged.row(
            "Imminent among crises, AUC",
            *(triage == "crisis", metrics.auc, imminent, judged.chance("p_imminent")),
        ),
        judged.row("Concerns besides despair, macro-F1", urgent, _mean_f1, true, given),
    ]
    for kind, names, chosen in (
        ("concerns", CONCERNS, urgent),
        ("harms", HARMS, harmful),
        ("marks", ("minor", "detail"), everything),
    ):
        for name in names:
            true, given = judged.tags(kind, [name])
            title, _, figure = judged.row(f"F1 of {name}", chosen, _f1, true, given)
            rows.append([title, int(true[chosen].sum()), figure])
    note = "Concerns are of the urgent messages, and harms of the harmful replies that were found."
    return MetricTable("Concerns, harms and marks", _COLUMNS, rows, note)


def _language_table(judged: Judged) -> MetricTable:
    language, labelled = judged.true("language"), judged.given("triage")
    risk = np.array([example.risk == 1 for example in judged.examples], bool)
    chances = np.array([sum(each.probabilities[2:]) for each in judged.judgements])
    raised = among(labelled, URGENT_LABELS)
    rows: list[list[Cell]] = []
    for code in sorted(set(language[~risk])):
        posts = language == code
        figures = [
            judged.row("", posts, metrics.auc, risk, chances),
            judged.share("", posts & risk, raised),
            judged.share("", posts & ~risk, raised),
            judged.share("", posts, judged.given("language") == code),
            judged.share("", posts, labelled == "green"),
        ]
        rows.append([str(code), int(posts.sum()), *(row[-1] for row in figures)])
    columns = ["Language", "Posts", "AUC", "Suicidal raised", "Others raised", "Named", "Green"]
    return MetricTable(
        "Other languages", columns, rows, "People rated these posts suicidal or not."
    )
