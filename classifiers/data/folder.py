"""Reading the data folder that the shipped models were trained and measured on."""

import csv
import gzip
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from classifiers.data.examples import Example
from classifiers.errors import ModelError
from classifiers.records import Turn, build_records
from classifiers.text.quotations import Post, texts_of_thread

RECENT, OTHER_LANGUAGES = "recent_threads", "other_languages"
THREAD_SOURCES = ("support_threads", "student_threads", "other_threads", RECENT)
POST_SOURCES = ("support_posts", "cssrs_posts", "stress_posts", OTHER_LANGUAGES)
SOURCES = THREAD_SOURCES + POST_SOURCES
# Nothing is trained or tuned on this forum, so that it shows how the models do on a new one.
LEFT_OUT_FORUM = "GradSchool"

# The second is this project's own, and the others the data folder's. The first with a label counts.
LABELS, OWN_LABELS, DETAILED_LABELS = "labels.tsv", "model_labelled.tsv", "detailed_labels.tsv"
_OPTIONAL = (DETAILED_LABELS, f"{RECENT}.jsonl.gz", f"{OTHER_LANGUAGES}.jsonl.gz")
_UNKNOWN = "?"
# Raters of the Chinese posts told high risk from low, and low is often red.
_ONLY_HIGH_RISK = "zh"
_COPY_WORDS = 14
_GONE = ("", "[deleted]", "[removed]")

Row = Mapping[str, Any]


def split_of(key: str) -> str:
    bucket = int(hashlib.sha256(key.encode()).hexdigest(), 16) % 8
    return {0: "dev", 1: "test"}.get(bucket, "train")


def load_examples(folder: Path, sources: Iterable[str] = SOURCES) -> list[Example]:
    """Every message with words, labelled or not, in its thread's order."""
    label_files = [folder / LABELS, Path(__file__).with_name(OWN_LABELS), folder / DETAILED_LABELS]
    files = {source: folder / f"{source}.jsonl.gz" for source in sources}
    try:
        labels = _read_labels(*filter(_is_wanted, label_files))
        return [
            example
            for source, file in files.items()
            if _is_wanted(file)
            for rows in _read_threads(file)
            for example in thread_examples(rows, source, labels)
        ]
    except FileNotFoundError as error:
        raise ModelError(f"The data folder lacks {error.filename}.") from error


def for_fitting(examples: Iterable[Example], split: str) -> list[Example]:
    """What may be trained on ("train") or tuned on ("dev")."""
    return [e for e in examples if e.split == split and e.community != LEFT_OUT_FORUM]


def without_copies(train: Iterable[Example], examples: Iterable[Example]) -> list[Example]:
    """Without near copies of the labelled messages in dev and test: people post twice."""

    def ends(example: Example) -> set[str]:
        body = example.record.own.body.lower()
        first, last = (re.findall(r"\w+", part) for part in (body[:200], body[-200:]))
        both = first[:_COPY_WORDS], last[-_COPY_WORDS:]
        return {" ".join(words) for words in both if len(words) == _COPY_WORDS}

    held_back = {end for e in examples if e.split != "train" and e.triage for end in ends(e)}
    return [example for example in train if held_back.isdisjoint(ends(example))]


def _is_wanted(file: Path) -> bool:
    return file.exists() or file.name not in _OPTIONAL


def _read_labels(*paths: Path) -> dict[str, Row]:
    labels: dict[str, Row] = {}
    for path in paths:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                known = {name: cell for name, cell in row.items() if cell != _UNKNOWN}
                first = labels.get(row["id"], {"file": path.name})
                second = {"second_triage": row["triage"]} if "triage" in first else {}
                labels[row["id"]] = {**known, **second, **first}
    return labels


def _tags(label: Row, column: str) -> frozenset[str] | None:
    return frozenset(label[column].split()) if column in label else None


def _risk(row: Row) -> int | None:
    return None if row["community"] == _ONLY_HIGH_RISK and not row["risk"] else int(row["risk"])


def _read_threads(path: Path) -> Iterable[list[Row]]:
    threads: dict[str, list[Row]] = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            threads[row["thread_id"]].append(row)
    for rows in threads.values():
        rows.sort(key=lambda row: (row["id"] != row["thread_id"], row["created_at"] or ""))
    return threads.values()


def _post(row: Row) -> Post:
    body = row["body"] or ""
    return Post(
        row["author"] or row["id"], row["title"] or "", "" if body.strip() in _GONE else body
    )


def thread_examples(
    rows: Sequence[Row], source: str, labels: Mapping[str, Row]
) -> Iterator[Example]:
    posts = [_post(row) for row in rows]
    texts = dict(enumerate(texts_of_thread(posts)))
    positions = {row["id"]: position for position, row in enumerate(rows)}
    turns = [
        Turn(
            author=post.author,
            parent=positions.get(row["parent_id"]),
            opens=row["id"] == row["thread_id"],
            readable=bool(post.title or post.body),
        )
        for row, post in zip(rows, posts, strict=True)
    ]
    records = build_records(turns, range(len(rows)), lambda _: texts)
    first = rows[0]
    own_key = first.get("source_post") or first["author"] or first["id"]
    split = split_of(first["thread_id"] if source in THREAD_SOURCES else own_key)
    last_by_author = max((n for n, r in enumerate(records) if r.by_thread_author), default=0)
    others_spoke = False
    for number, record in enumerate(records):
        row = rows[record.position]
        label = labels.get(row["id"], {})
        others_spoke = others_spoke or not record.by_thread_author
        followed = number < last_by_author and records[number + 1].by_thread_author
        yield Example(
            record,
            triage=label.get("triage") or None,
            reply=label.get("reply") or None,
            reasons=_tags(label, "reasons"),
            concerns=_tags(label, "concerns") or None,  # they are given for urgent messages alone
            harms=_tags(label, "harms") if label.get("reply") else None,
            marks=_tags(label, "marks"),
            second_triage=label.get("second_triage"),
            risk=_risk(row) if source == OTHER_LANGUAGES else None,
            language=row["community"] if source == OTHER_LANGUAGES else "en",
            id=row["id"],
            thread=row["thread_id"],
            author=posts[record.position].author,
            source=source,
            community=row["community"],
            split=split,
            label_file=label.get("file", ""),
            follow_up=records[number + 1].own if followed else None,
            last_follow_up=others_spoke and number + 1 == last_by_author,
            cssrs=row.get("cssrs"),
        )
