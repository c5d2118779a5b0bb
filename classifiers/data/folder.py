"""Reading the data folder that the shipped models were trained and measured on."""

import csv
import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from classifiers.data.examples import Example
from classifiers.errors import ModelError
from classifiers.records import Turn, build_records
from classifiers.text.quotations import Post, texts_of_thread

THREAD_SOURCES = ("support_threads", "student_threads", "other_threads")
POST_SOURCES = ("support_posts", "cssrs_posts", "stress_posts")
SOURCES = THREAD_SOURCES + POST_SOURCES
# Nothing is trained or tuned on this forum, so that it shows how the models do on a new one.
LEFT_OUT_FORUM = "GradSchool"

_ADDED_LABELS = Path(__file__).with_name("model_labelled.tsv")
_GONE = ("", "[deleted]", "[removed]")

Row = Mapping[str, Any]


def split_of(key: str) -> str:
    bucket = int(hashlib.sha256(key.encode()).hexdigest(), 16) % 8
    return {0: "dev", 1: "test"}.get(bucket, "train")


def load_examples(folder: Path, sources: Iterable[str] = SOURCES) -> list[Example]:
    """Every message with words, labelled or not, in its thread's order."""
    try:
        labels = _read_labels(_ADDED_LABELS) | _read_labels(folder / "labels.tsv")
        return [
            example
            for source in sources
            for rows in _read_threads(folder / f"{source}.jsonl.gz")
            for example in thread_examples(rows, source, labels)
        ]
    except FileNotFoundError as error:
        raise ModelError(f"The data folder lacks {error.filename}.") from error


def for_fitting(examples: Iterable[Example], split: str) -> list[Example]:
    """What may be trained on ("train") or tuned on ("dev")."""
    return [e for e in examples if e.split == split and e.community != LEFT_OUT_FORUM]


def _read_labels(path: Path) -> dict[str, Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}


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
        reasons = label.get("reasons")
        yield Example(
            record,
            triage=label.get("triage") or None,
            reply=label.get("reply") or None,
            reasons=None if reasons is None else frozenset(reasons.split()),
            id=row["id"],
            thread=row["thread_id"],
            source=source,
            community=row["community"],
            split=split,
            added=reasons is not None,
            follow_up=records[number + 1].own if followed else None,
            last_follow_up=others_spoke and number + 1 == last_by_author,
            cssrs=row.get("cssrs"),
        )
