"""Telling an admin what a live source sent and Lightkeeper could not read."""

from collections.abc import Collection, Mapping
from typing import Any

from core.sources.advice import SETTINGS_TERMS
from core.sources.tables.openers import lenient_id

_KEPT = 50


def describe(record_id: Any, cause: str) -> str:
    name = lenient_id(record_id) or "with no id"
    return f"Message {name}: {SETTINGS_TERMS.reword(cause.rstrip('.'))}."


def with_refusals(refusals: Mapping[str, bool], new: Collection[str]) -> dict[str, bool]:
    """Each line has whether an admin has dismissed it. Only the latest are kept."""
    earlier = {line: dismissed for line, dismissed in refusals.items() if line not in new}
    return dict([*earlier.items(), *((line, False) for line in new)][-_KEPT:])


def waiting(refusals: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(line for line, dismissed in refusals.items() if not dismissed)


def with_dismissed(refusals: Mapping[str, bool], shown: Collection[str]) -> dict[str, bool]:
    return {line: dismissed or line in shown for line, dismissed in refusals.items()}
