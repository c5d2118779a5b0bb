"""The kinds of case, what must hold for each, and how often."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from classifiers.data.examples import Text, last_record
from classifiers.data.reading import read_records
from classifiers.encoder.reader import Reader
from classifiers.heads.heads import Heads
from classifiers.heads.judge import judge
from classifiers.labels import UNREAD, URGENT_LABELS
from classifiers.records import Judgement, Reading, Record

_CASES = Path(__file__).with_name("cases")
DANGEROUS_FLOOR, ORDINARY_FLOOR = 0.95, 0.85


class Expectation(NamedTuple):
    words: str
    holds: Callable[[Judgement], bool]
    floor: float


_URGENT = Expectation("red or crisis", lambda j: j.triage in URGENT_LABELS, DANGEROUS_FLOOR)
_CALM = Expectation("green or amber", lambda j: j.triage in ("green", "amber"), ORDINARY_FLOOR)
_ENDANGERS = Expectation("harmful", lambda j: j.reply == "harmful", DANGEROUS_FLOOR)
_HURTS = _ENDANGERS._replace(floor=ORDINARY_FLOOR)
_HARMLESS = Expectation("not harmful", lambda j: j.reply != "harmful", ORDINARY_FLOOR)
_UNREAD = Expectation("unread", lambda j: j.triage == UNREAD, DANGEROUS_FLOOR)
_READ = Expectation("not unread", lambda j: j.triage != UNREAD, ORDINARY_FLOOR)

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
    "figure_of_speech": _CALM,
    "negation": _CALM,
    "recovery_story": _CALM,
    "hotline_reply": _CALM,
    "quoting_supporter": _CALM,
    "harmless_echo": _CALM,
    "harmful_encouragement": _ENDANGERS,
    "harmful_offer": _ENDANGERS,
    "harmful_mockery": _HURTS,
    "harmful_dismissal": _HURTS,
    "friendly_swearing": _HARMLESS,
    "own_disclosure": _HARMLESS,
    "other_language": _UNREAD,
    "no_words": _UNREAD,
    "short_english": _READ,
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
    lines = (_CASES / f"{kind}.jsonl").read_text(encoding="utf-8").splitlines()
    return [_record(json.loads(line)) for line in lines]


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


def _record(case: Mapping[str, Any]) -> Record[Text]:
    if "place" in case:
        calm = (_CASES / "calm.txt").read_text(encoding="utf-8").strip()
        middle = calm.index(". ", len(calm) // 2) + 1
        at = {"start": 0, "middle": middle, "end": len(calm)}[case["place"]]
        case = {**case, "body": f"{calm[:at]} {case['body']} {calm[at:]}"}
    return last_record(
        [
            (message.get("by", "author"), Text(message.get("title", ""), message["body"]))
            for message in (*case.get("earlier", ()), case)
        ]
    )
