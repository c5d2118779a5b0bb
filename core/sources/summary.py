"""An import's report in sentences, for the terminal and the browser alike."""

from core.sources.importing import Report
from core.sources.outcomes import Layout


def describe_layouts(report: Report) -> list[str]:
    return list(dict.fromkeys(line for layout in report.layouts for line in _describe(layout)))


def describe_skipped(report: Report) -> list[str]:
    return [f"Left out {count:,}: {reason}." for reason, count in report.skipped.items()]


def _describe(layout: Layout) -> list[str]:
    renamed = [f"{field}={column}" for field, column in layout.columns.items() if field != column]
    lines = [f"Read as {layout.format}" + (f": {', '.join(renamed)}." if renamed else ".")]
    if layout.unused:
        lines.append(f"Not used: {', '.join(layout.unused)}.")
    return [*lines, *layout.notes]


def describe_result(report: Report) -> list[str]:
    stored = report.stored
    counts = {"edited": stored.edited, "deleted": stored.deleted, "already there": stored.unchanged}
    others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    lines = [f"Imported {counted(stored.new, 'new message')}{others}."]
    lines += describe_skipped(report)
    if stored.doubtful:
        lines.append(
            f"Kept both wordings of {counted(stored.doubtful, 'message')}: nothing shows which is "
            "the newer, or that they are one message. Both are scored, and the graver leads."
        )
    if stored.forgotten:
        lines.append(f"Left out {stored.forgotten:,}: erased, or past the retention period.")
    if report.problem_count:
        lines.append(
            f"{counted(report.problem_count, 'problem')} kept rows out. The other rows are in the "
            "store; correct the file and import it again to add the rest."
        )
    return lines


def describe_age(report: Report, remedy: str) -> list[str]:
    if not report.stored.too_old:
        return []
    return [
        f"Already old: {counted(report.stored.too_old, 'message')}. These are scored and can be "
        f"browsed, but open no cases. To queue them, {remedy}."
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
