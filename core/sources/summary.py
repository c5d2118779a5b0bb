"""An import's report in sentences, for the terminal and the browser alike."""

import re
import shlex
from collections import defaultdict

from core.phrasing import counted
from core.sources.importing import ImportReport
from core.sources.outcomes import DetectedFormat
from core.sources.taking_back import PastImport, TakeBackEffects

_THREAD = r"thread|topic|conversation|discussion"
_PARENT = r"parent|answer(?:s|ing)? ?(?:to)?$|repl(?:y|ies|ying|ied) ?to|respon\w* ?to|refers"
_NUMBER = r"(?:\b(?:no|nr|num|number|ref|key|uuid|guid)|id|#)\W*$"
_MEMBERS_NUMBER = rf"(?:author|writer|user|member|poster|sender|from|account).?{_NUMBER}"
# For each field that matters: what it is, the look of its column's name, and the cost of its lack.
_NEEDED = {
    "parent_id": ("the message answered", _PARENT, "replies may stand alone"),
    "thread_id": ("the thread", rf"(?:{_THREAD})(?:.*{_NUMBER}|$)", "replies may stand alone"),
    "author": (
        "the author",
        r"\bby\b|\bwho\b|author|writer|user|member|poster|sender|nick|handle|name",
        "each message gets a writer of its own",
    ),
    "created_at": (
        "the time",
        r"when|date|time|\bday\b|sent|posted|written|created|published",
        "every message counts as written today",
    ),
    "id": ("the id", _NUMBER, "an edit will be stored as another message"),
}
_MOST_CASES_NAMED = 20


def describe_formats(report: ImportReport) -> list[str]:
    lines = list(dict.fromkeys(line for detected in report.formats for line in _describe(detected)))
    if report.remembered:
        settings = "; ".join(f"{name}: {value}" for name, value in report.remembered.items())
        lines.append(f"As in this forum's earlier imports, {settings}.")
    return lines


def describe_warnings(report: ImportReport) -> list[str]:
    """Signs that the files were misunderstood, though every row could be read."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    unused: defaultdict[str, list[str]] = defaultdict(list)
    for detected in report.formats:
        # Records name their keys one by one, while each table stands for itself.
        kind = detected.format if "JSON" in detected.format else str(detected)
        found[kind] |= detected.columns.keys()
        unused[kind] += detected.unused
    lines = [
        line
        for kind, fields in found.items()
        if fields
        for line in _missed(fields | report.waived, list(dict.fromkeys(unused[kind])))
    ]
    lines += (detected.warning for detected in report.formats if detected.warning)
    if report.future:
        lines.append(
            f"Dated in the future: {counted(report.future, 'message')}. The zone or the order of "
            "day and month is probably wrong. Give them with --timezone or --date-order."
        )
    return list(dict.fromkeys(lines))


def _missed(fields: set[str], unused: list[str]) -> list[str]:
    if "reply_to_post_number" in fields:
        fields = fields | {"parent_id"}
    if "parent_id" in fields or "thread_id" in fields:
        unused = [name for name in unused if not re.search(_THREAD, name, re.I)]
    if "author" in fields:  # as the id, a member's number would make edits of all their messages
        unused = [name for name in unused if not re.search(_MEMBERS_NUMBER, name, re.I)]
    lines, unfound = [], []
    for field, (what, pattern, cost) in _NEEDED.items():
        alike = [name for name in unused if re.search(pattern, name.replace("_", " "), re.I)]
        if field not in fields and alike:
            unused.remove(alike[0])
            lines.append(
                f"The column “{alike[0]}” looks like {what} but is not used, so {cost}. "
                f"Use it with --map {shlex.quote(f'{field}={alike[0]}')}."
            )
        elif field not in fields and field in ("id", "author", "created_at"):
            unfound.append(field)
    for field in unfound if unused else ():
        what, _, cost = _NEEDED[field]
        lines.append(
            f"No column was read as {what}, so {cost}. If an unused one holds it, "
            f"name it with --map {field}=COLUMN."
        )
    return lines


def describe_skipped(report: ImportReport) -> list[str]:
    return [f"Left out {count:,}: {reason}." for reason, count in report.skipped.items()]


def _describe(detected: DetectedFormat) -> list[str]:
    renamed = [f"{field}={column}" for field, column in detected.columns.items() if field != column]
    lines = [f"Read as {detected.format}" + (f": {', '.join(renamed)}." if renamed else ".")]
    if detected.unused:
        lines.append(f"Not used: {', '.join(detected.unused)}.")
    return [*lines, *detected.notes]


def describe_result(report: ImportReport) -> list[str]:
    stored = report.stored
    counts = {"edited": stored.edited, "deleted": stored.deleted, "already there": stored.unchanged}
    others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    lines = [f"Imported {counted(stored.new, 'new message')}{others}."]
    if report.corrected:
        corrected = counted(report.corrected, "message")
        lines.append(f"Corrected {corrected} that an earlier import read in another way.")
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
            f"{counted(report.problem_count, 'problem')} may have kept rows or words out. The "
            "rest is stored. Correct the file and import it again to add what is missing."
        )
    return lines


def describe_age(report: ImportReport, remedy: str) -> list[str]:
    if not report.stored.too_old:
        return []
    return [
        f"Already old: {counted(report.stored.too_old, 'message')}. These are scored and can be "
        f"browsed, but open no cases. To queue them, {remedy}."
    ]


def describe_import(past: PastImport) -> str:
    counts = {"changed": past.changed, "already there": past.unchanged}
    others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    return f"{counted(past.new, 'new message')}{others}"


def describe_going(effects: TakeBackEffects) -> list[str]:
    lines = [f"{counted(len(effects.going), 'message')}."]
    if effects.unscored:
        lines.append(f"Of these, not scored yet: {len(effects.unscored):,}. Any could be urgent.")
    if calm := effects.cases_going - effects.urgent_going:
        lines.append(f"{counted(len(calm), 'case')} with no urgent need, and no work on them.")
    if effects.urgent_going:
        lines.append(f"{name_urgent_cases(effects.urgent_going)}.")
    return lines


def describe_staying(past: PastImport, effects: TakeBackEffects) -> list[str]:
    reasons = {
        "that another import or a live source also brought": effects.shared,
        "that someone has labelled or worked on": effects.worked_on,
        "needed by a case that stays": effects.in_cases,
        "erased or expired, as empty places": effects.forgotten,
    }
    lines = [f"{counted(len(ids), 'message')} {why}." for why, ids in reasons.items() if ids]
    if effects.urgent_staying:
        lines.append(f"{name_urgent_cases(effects.urgent_staying)}.")
    if past.changed:
        lines.append(
            f"Its {counted(past.changed, 'change')} to messages that were already there. To bring "
            "their words back, import the right file afterwards."
        )
    return lines


def name_urgent_cases(case_ids: set[int]) -> str:
    named = [f"#{id_}" for id_ in sorted(case_ids)[:_MOST_CASES_NAMED]]
    more = " and more" if len(case_ids) > len(named) else ""
    return f"{counted(len(case_ids), 'open red or crisis case')} ({', '.join(named)}{more})"
