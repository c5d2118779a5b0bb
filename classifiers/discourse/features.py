"""What the parser's three linear models see. Features are hashed, so weights hold no words."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sklearn.feature_extraction import FeatureHasher

# A clause may attach to one this many before or after it.
REACH = 8
BUCKETS = {"boundary": 2**16, "attachment": 2**16, "relation": 2**14}

# As in the training corpus, "don't" is "do" and "n't".
_TOKEN = re.compile(r"\w+?(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\w+|\S")
_PADDING = ("<", "<", "<"), (">", ">", ">")


class Clause(NamedTuple):
    tokens: tuple[str, ...]
    sentence: int


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("’", "'"))


def hashed(model: str, rows: Iterable[list[str]]) -> Any:
    return FeatureHasher(BUCKETS[model], input_type="string").transform(rows)


def boundary_features(sentence: Sequence[str]) -> Iterable[list[str]]:
    """For each token after the first: does a clause begin here?"""
    padded = [*_PADDING[0], *sentence, *_PADDING[1]]
    for at in range(1, len(sentence)):
        a, b, c, word, d, e, f = window = padded[at : at + 7]
        yield [
            "bias",
            *(f"{place}={token}" for place, token in enumerate(window)),
            *(f"{place}~{token[-2:]}" for place, token in enumerate(window[1:6])),
            *(f"bc {b} {c}", f"cw {c} {word}", f"wd {word} {d}", f"de {d} {e}", f"we {word} {e}"),
            *(f"c~w {c} {word[-2:]}", f"~cw {c[-2:]} {word}", f"w~d {word} {d[-2:]}"),
            *(f"w~e {word} {e[-2:]}", f"~c~w {c[-2:]} {word[-3:]}", f"cwd {c} {word} {d}"),
            f"edge {min(at, 4)} {min(len(sentence) - at, 4)}",
            f"first {sentence[0]} {c == ','}",
            f"list {word} {c == ','} {',' in (a, b)} {',' in (d, e, f)}",
        ]


def candidates(clause: int, clauses: int) -> list[int]:
    return [
        at for at in range(max(0, clause - REACH), min(clauses, clause + REACH + 1)) if at != clause
    ]


def attachment_features(clauses: Sequence[Clause], at: int, head_at: int) -> list[str]:
    own, head = clauses[at], clauses[head_at]
    apart = min(abs(head.sentence - own.sentence), 3)
    side = f"{head_at < at} {apart > 0}"
    span = f"{max(-4, min(4, head_at - at))} {apart}"
    place = f"{_place(clauses, at)} {_place(clauses, head_at)}"
    shared = {token for token in own.tokens if len(token) > 4}.intersection(head.tokens)
    marks = [
        *(f"own {mark}" for mark in _marks(own)),
        *(f"head {mark}" for mark in _marks(head)),
    ]
    return [
        *(f"distance {head_at - at}", f"span {span} {place}", f"side {side} {place}"),
        *(
            f"shared {side} {min(len(shared), 3)}",
            f"firsts {side} {own.tokens[0]} {head.tokens[0]}",
        ),
        *(f"{side} {mark}" for mark in marks),
        *(f"{span} {mark}" for mark in marks),
    ]


def relation_features(clauses: Sequence[Clause], at: int, head_at: int) -> list[str]:
    own, head = clauses[at], clauses[head_at]
    side = f"{head_at < at} {head.sentence == own.sentence}"
    return [
        *attachment_features(clauses, at, head_at),
        *(f"mark {mark}" for mark in _marks(own)),
        *(f"early {token}" for token in own.tokens[:3]),
        *(f"word {side} {token}" for token in dict.fromkeys(own.tokens[:12])),
    ]


def _marks(clause: Clause) -> list[str]:
    tokens = clause.tokens
    return [
        f"first {tokens[0]}",
        f"opening {tokens[:2]}",
        f"ending {tokens[0][-3:]}",
        f"last {tokens[-1]}",
        f"size {len(tokens).bit_length()}",
    ]


def _place(clauses: Sequence[Clause], at: int) -> str:
    """Whether the clause begins its sentence, and whether it ends it."""
    return "".join(
        "-" if 0 <= near < len(clauses) and clauses[near].sentence == clauses[at].sentence else "|"
        for near in (at - 1, at + 1)
    )
