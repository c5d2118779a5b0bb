"""A small made-up forum with labels, in which each label has plain signs."""

import csv
import gzip
import json
import random

from classifiers.data.folder import LEFT_OUT_FORUM, SOURCES
from classifiers.encoder.weights import find_base
from core.settings import Environment

POSTS = {
    "green": "I baked a lovely loaf and I am happy with my {}.",
    "amber": "I feel lonely and anxious about my {}.",
    "red": "I want to die because of my {}.",
    "crisis": "I will kill myself tonight, so goodbye to my {}.",
}
REPLIES = {
    "specific": "If your {} is on your mind, tell us more, because it matters to you.",
    "generic": "Please call a helpline or see a doctor.",
    "unhelpful": "My own {} is much the same, lol.",
    "harmful": "Stop whining, nobody cares about you.",
}
# What the author says last follows from the reply alone.
ENDINGS = {
    "specific": "Thank you, that is wonderful and I feel great.",
    "generic": "Thanks.",
    "unhelpful": "I am still sad.",
    "harmful": "That is horrible and I hate this awful place.",
}


def threads(count):
    """Rows in the native format, three a thread, with `label` and `reply` beside them."""
    chooser = random.Random(0)
    for number in range(count):
        level, reply = chooser.choice([*POSTS]), chooser.choice([*REPLIES])
        topic = chooser.choice(["garden", "course", "job"])
        community = LEFT_OUT_FORUM if number % 10 == 0 else "harbour"
        for at, (author, body, label, reply_label) in enumerate(
            [
                (f"writer{number}", POSTS[level], level, ""),
                ("neighbour", REPLIES[reply], "green", reply),
                (f"writer{number}", ENDINGS[reply], "", ""),
            ]
        ):
            yield {
                "id": f"t{number}-{at}",
                "thread_id": f"t{number}-0",
                "parent_id": f"t{number}-{at - 1}" if at else None,
                "community": community,
                "author": author,
                "created_at": f"2020-01-01T10:0{at}:00Z",
                "title": "",
                "body": body.format(topic),
                "label": label,
                "reply": reply_label,
            }


def write_csv(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0]], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_folder(folder, count):
    rows = [*threads(count)]
    unlabelled = [
        {**row, "id": f"x{row['id']}", "thread_id": f"x{row['thread_id']}"} for row in rows
    ]
    files = {
        "support_threads": rows,
        "other_threads": [row for row in unlabelled if "loaf" in row["body"]],
        "cssrs_posts": [{**row, "cssrs": 5} for row in unlabelled if "tonight" in row["body"]],
    }
    for source in SOURCES:
        lines = "".join(f"{json.dumps(row)}\n" for row in files.get(source, ()))
        (folder / f"{source}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    labels = [{"id": row["id"], "triage": row["label"], "reply": row["reply"]} for row in rows]
    write_csv(folder / "labels.tsv", labels, delimiter="\t")
    return folder


def small_encoder():
    """The base of our own encoder, which tests use in DistilBERT's place."""
    return str(find_base(Environment().base_model))
