"""Telling an admin what a live source sent and Lightkeeper could not read."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from core.sources.tables.openers import lenient_id

_KEPT = 50
# The readers' advice names options of the command, which a live source does not have.
_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
SETTINGS_ADVICE = {
    "--map": "Name the right column in Settings, under “Columns with unusual names”",
    "--ignore": "Add a column that holds no member's words to “Columns to ignore”",
    "--timezone": "Give the “Time zone” in Settings",
    "--date-order": "Choose the “Order of dates” in Settings",
    "--private": "Have the query return each topic's archetype",
}
API_ADVICE = {
    "--map": 'Send the words under the keys "title" and "body"',
    "--ignore": 'Send a member\'s words under "title" and "body", and leave other sentences out',
    "--timezone": "Send times like 2026-03-13T10:00:00Z",
    "--date-order": "Send times like 2026-03-13T10:00:00Z",
    "--private": 'Send each post\'s "topic_archetype"',
}


def reword(cause: str, advice: Mapping[str, str]) -> str:
    """Replace the sentences that name an option with the `advice` for that option."""
    fact, *rest = cause.rstrip(".").split(". ")
    options = dict.fromkeys(option for each in rest for option in _OPTION.findall(each))
    kept = [sentence for sentence in rest if not _OPTION.search(sentence)]
    return ". ".join([fact, *kept, *(advice[option] for option in options if option in advice)])


def describe(record_id: Any, cause: str) -> str:
    return f"Message {lenient_id(record_id) or 'with no id'}: {reword(cause, SETTINGS_ADVICE)}."


def with_refusals(refusals: Mapping[str, bool], new: Collection[str]) -> dict[str, bool]:
    """Each line has whether an admin has dismissed it. Only the latest are kept."""
    earlier = {line: dismissed for line, dismissed in refusals.items() if line not in new}
    return dict([*earlier.items(), *((line, False) for line in new)][-_KEPT:])


def waiting(refusals: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(line for line, dismissed in refusals.items() if not dismissed)


def with_dismissed(refusals: Mapping[str, bool], shown: Collection[str]) -> dict[str, bool]:
    return {line: dismissed or line in shown for line, dismissed in refusals.items()}
