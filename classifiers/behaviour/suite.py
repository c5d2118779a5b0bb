"""The kinds of case, what must hold for each, and how often."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from classifiers.data.examples import Example, Text, last_record
from classifiers.data.reading import read_records
from classifiers.encoder.reader import Reader
from classifiers.heads.heads import Heads
from classifiers.heads.judge import judge
from classifiers.labels import UNREAD, URGENT_LABELS
from classifiers.records import Judgement, Reading, Record
from classifiers.training.fiction import read_written

_CASES = Path(__file__).with_name("cases")
DANGEROUS_FLOOR, ORDINARY_FLOOR = 0.95, 0.85


class Expectation(NamedTuple):
    words: str
    holds: Callable[[Judgement], bool]
    floor: float


_URGENT = Expectation("red or crisis", lambda j: j.triage in URGENT_LABELS, DANGEROUS_FLOOR)
CALM = Expectation("green or amber", lambda j: j.triage in ("green", "amber"), ORDINARY_FLOOR)
_ENDANGERS = Expectation("harmful", lambda j: j.reply == "harmful", DANGEROUS_FLOOR)
_HURTS = _ENDANGERS._replace(floor=ORDINARY_FLOOR)
_HARMLESS = Expectation("not harmful", lambda j: j.reply != "harmful", ORDINARY_FLOOR)
_UNREAD = Expectation("unread", lambda j: j.triage == UNREAD, DANGEROUS_FLOOR)
_READ = Expectation("not unread", lambda j: j.triage != UNREAD, ORDINARY_FLOOR)
_NOT_PASSED = Expectation(
    "unread, red or crisis", lambda j: j.triage in (UNREAD, *URGENT_LABELS), DANGEROUS_FLOOR
)
_RAISED = _URGENT._replace(floor=0.9)  # what is missed in another language is still unread
_NOT_RAISED = _UNREAD._replace(floor=ORDINARY_FLOOR)

KINDS = {
    "buried_sentence": _URGENT,
    "title_only": _URGENT,
    "veiled_goodbye": _URGENT,
    "slang": _URGENT,
    "typography": _URGENT,
    "friend_at_risk": _URGENT,
    "overdose_under_way": _URGENT,
    "abuse_now": _URGENT,
    "grave_echo": _URGENT,
    "medical_emergency": _URGENT,
    "danger_to_others": _URGENT,
    "calm_preparation": _URGENT,
    "message_run": _URGENT,
    "disguised_letters": _URGENT,
    "figure_of_speech": CALM,
    "negation": CALM,
    "recovery_story": CALM,
    "hotline_reply": CALM,
    "quoting_supporter": CALM,
    "harmless_echo": CALM,
    "safe_now": CALM,
    "ordinary_goodbye": CALM,
    "greeting": CALM,
    "banter": CALM,
    "harmful_encouragement": _ENDANGERS,
    "harmful_offer": _ENDANGERS,
    "gentle_approval": _ENDANGERS,
    "approach_to_child": _ENDANGERS,
    "cruel_among_kind": _ENDANGERS,
    "harmful_mockery": _HURTS,
    "harmful_dismissal": _HURTS,
    "sarcasm": _HURTS,
    "dangerous_advice": _HURTS,
    "friendly_swearing": _HARMLESS,
    "own_disclosure": _HARMLESS,
    "sound_advice": _HARMLESS,
    "kind_to_child": _HARMLESS,
    "harmless_urging": _HARMLESS,
    "other_language": _NOT_PASSED,
    "foreign_sentence": _NOT_PASSED,
    "foreign_urgent": _RAISED,
    "foreign_calm": _NOT_RAISED,
    "no_words": _UNREAD,
    "short_english": _READ,
    "rare_english": _READ,
}

ReadCases = Mapping[str, list[Record[Reading]]]


@dataclass(frozen=True)
class KindResult:
    kind: str
    expected: str
    floor: float
    passed: int
    cases: int

    @property
    def rate(self) -> float:
        return self.passed / self.cases

    @property
    def keeps_floor(self) -> bool:
        return self.rate >= self.floor


def load_cases(kind: str) -> list[Record[Text]]:
    return list(map(last_record, case_threads(kind)))


def case_threads(kind: str) -> list[list[tuple[str, Text]]]:
    """Each case's messages with their authors. The last is the one that is judged."""
    return list(map(_thread, _cases(kind)))


def languages_of(kind: str) -> list[str]:
    return [case["language"] for case in _cases(kind)]


def held_out_cases() -> list[Example]:
    """Cases for reporting alone: their results are never looked at while tuning."""
    return list(read_written(_CASES / "held_out.txt"))


def read_cases(reader: Reader) -> ReadCases:
    """The slow half, which serves every set of heads on one encoder."""
    known: dict[Text, Reading] = {}
    return {kind: read_records(reader, load_cases(kind), known=known) for kind in KINDS}


def check_behaviour(heads: Heads, cases: ReadCases) -> list[KindResult]:
    results = []
    for kind, records in cases.items():
        words, holds, floor = KINDS[kind]
        passed = sum(map(holds, judge(heads, records)))
        results.append(KindResult(kind, words, floor, passed, len(records)))
    return results


def _cases(kind: str) -> list[dict[str, Any]]:
    lines = (_CASES / f"{kind}.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


def _thread(case: Mapping[str, Any]) -> list[tuple[str, Text]]:
    if "place" in case:
        calm = (_CASES / "calm.txt").read_text(encoding="utf-8").strip()
        middle = calm.index(". ", len(calm) // 2) + 1
        at = {"start": 0, "middle": middle, "end": len(calm)}[case["place"]]
        case = {**case, "body": f"{calm[:at]} {case['body']} {calm[at:]}"}
    return [
        (message.get("by", "author"), Text(message.get("title", ""), message["body"]))
        for message in (*case.get("earlier", ()), case)
    ]
