"""Running the analysis of tone shifts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from classifiers.labels import URGENT_LABELS
from core.reporting.charts import bar_chart, interval_chart
from core.reporting.findings import (
    Column,
    Findings,
    Headline,
    ResultTable,
    Section,
    interval_columns,
    shown,
    shown_interval,
)
from core.research.analysis import AnalysisContext, TooLittleDataError, start_of
from core.research.forum import read_threads
from core.research.parameters import ToneParameters
from core.research.statistics import clustered_mean
from core.research.tone.figures import density_sections, forecast_sections
from core.research.tone.outcomes import Silences, label_sections
from core.research.tone.selection import (
    ALL,
    FEWEST_THREADS,
    Groups,
    Segment,
    SelectionRule,
    load_activity,
    select,
)
from db.threads.filters import SHIFT

_PART = "Shifts"
_MOST_CHARTED = 12


def analyse_tone(context: AnalysisContext, parameters: ToneParameters) -> Findings:
    context.progress("Finding when each person wrote", 0)
    activity = load_activity(context.store)
    silences = Silences(activity, parameters.quiet_days)
    removed: Counter[SelectionRule] = Counter()
    segments = []
    for thread in read_threads(context, parameters, 0.85):
        silences.add_post(thread)
        outcome = select(thread, activity)
        if isinstance(outcome, SelectionRule):
            removed[outcome] += 1
        else:
            segments.append(outcome)
            silences.add_segment(outcome)
    threads = removed.total() + len(segments)
    if len(segments) < FEWEST_THREADS:
        waiting = f" {removed[SelectionRule.SCORED]:,} more wait for scores, or cannot be read."
        raise TooLittleDataError(
            f"This needs {FEWEST_THREADS} threads whose author writes again within a day of "
            f"someone's reply. Of {threads:,} threads, {len(segments)} are such."
            + (waiting if removed[SelectionRule.SCORED] else "")
        )
    context.progress("Working out the figures", 0.85)
    groups = _by_community(segments)
    sections = (
        _selection(threads, removed),
        _shifts(groups),
        *density_sections(groups),
        *forecast_sections(context.store, groups),
        *label_sections(groups),
        silences.section(),
    )
    earliest = start_of([parameters])
    headlines, notes = _headlines(threads, segments), _notes(groups)
    return Findings(sections=sections, headlines=headlines, notes=notes, earliest=earliest)


def _by_community(segments: Sequence[Segment]) -> Groups:
    """All of them, and then each community that has enough, largest first."""
    found = defaultdict(list)
    for segment in segments:
        found[segment.community].append(segment)
    if len(found) == 1:
        return found
    ranked = sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))
    return {ALL: segments} | {name: own for name, own in ranked if len(own) >= FEWEST_THREADS}


def _selection(threads: int, removed: Counter[SelectionRule]) -> Section:
    rows = [("All threads", 0, threads)]
    for rule in SelectionRule:
        rows.append((rule.value, removed[rule], rows[-1][2] - removed[rule]))
    columns = [
        Column("rule", "Rule"),
        Column("removed", "Removed", "count"),
        Column("left", "Left", "count"),
    ]
    chart = bar_chart([row[0] for row in rows], {"Left": [row[2] for row in rows]}, "Threads left")
    chart.traces[0]["text"] = [f"{n:,} (−{lost:,})" if lost else f"{n:,}" for _, lost, n in rows]
    return Section(
        name="selection",
        title="Which threads count",
        text="The paper's rules, applied in turn, with how many threads each removed.",
        table=ResultTable.of(columns, rows),
        chart=chart,
        part=_PART,
        half=True,
    )


def _shifts(groups: Groups) -> Section:
    shifts = {
        name: clustered_mean([s.shift for s in own], [s.author for s in own])
        for name, own in groups.items()
    }
    rows = [
        (
            name,
            len(own),
            *(fmean(getattr(s, tone) for s in own) for tone in ("post", "comments", "last")),
            *shifts[name],
            fmean(s.rose for s in own),
            fmean(s.shift > 0 for s in own),
        )
        for name, own in groups.items()
    ]
    columns = [
        Column("community", "Community"),
        Column("threads", "Threads", "count"),
        Column("post_tone", "Post", "signed"),
        Column("comment_tone", "Comments", "signed"),
        Column("last_tone", "Last", "signed"),
        *interval_columns("shift", "Shift", "signed"),
        Column("rose", "Rose", "share"),
        Column("ended_higher", "Ended higher", "share"),
    ]
    charted = list(groups)[:_MOST_CHARTED]
    return Section(
        name="shifts",
        title="From the post to the author's last comment",
        text="The mean shift in tone, which runs from −1 to 1, with its 95% interval. People post "
        "at a low point and then say thank you, so some rise is to be expected anywhere. "
        f"Tone rose if it gained {SHIFT} or more, as in Browse. Ended higher counts any gain.",
        table=ResultTable.of(columns, rows),
        chart=interval_chart(charted, {"Shift": [shifts[name] for name in charted]}, "Mean shift"),
        part=_PART,
        half=True,
    )


def _headlines(threads: int, segments: Sequence[Segment]) -> tuple[Headline, ...]:
    shift = clustered_mean([s.shift for s in segments], [s.author for s in segments])
    risen = [s for s in segments if s.rose]
    grave = sum(s.last_label in URGENT_LABELS for s in risen)
    return (
        Headline("Threads selected", f"{len(segments):,}", f"of {threads:,}"),
        Headline("Mean shift in tone", shown(shift[0], "signed"), shown_interval(shift, "signed")),
        Headline(
            "Tone rose",
            shown(len(risen) / len(segments), "share"),
            f"of selected threads, by {SHIFT} or more",
        ),
        Headline("Rose, yet ended red or crisis", f"{grave:,}", f"of the {len(risen):,} that rose"),
    )


def _notes(groups: Groups) -> tuple[str, ...]:
    everything = next(iter(groups.values()))
    notes = []
    if small := {s.community for s in everything}.difference(groups):
        notes.append(
            f"A community needs {FEWEST_THREADS} selected threads for figures of its own. "
            f"Those with fewer ({len(small):,}) count under “{ALL}” alone."
        )
    if undated := sum(s.ended_at is None for s in everything):
        notes.append(f"Threads without times ({undated:,}) pass the two rules that need them.")
    return tuple(notes)
