"""The hard cases in `hard_cases/`: fiction, written and labelled by a language model.

A line is `who|triage|reply|tags|text`. `post` opens a thread. `other` and `lead` answer that post.
`author` is its writer again, answering the latest `lead` if there is one. `again` is the writer of
the line above, sending another message straight after it.

In the subfolders, the tags are every concern, harm and mark, and `plan` and `goodbye`.
In the other files they are the reasons alone, and a teacher supplies the rest.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from classifiers.data.examples import Example, Text, last_record
from classifiers.labels import CONCERNS, HARMS, LEARNED_REASONS, MARKS, URGENT_LABELS

_FOLDER = Path(__file__).with_name("hard_cases")
_REASON_FOR = {"other_person": "other", "self_harm": "selfharm"}


def written_examples() -> list[Example]:
    return [
        example
        for pattern, tagged in (("*.txt", False), ("tagged/*.txt", True))
        for path in sorted(_FOLDER.glob(pattern))
        for example in read_written(path, tagged)
    ]


def written_in_other_languages() -> list[Example]:
    return [
        replace(example, language=path.stem)
        for path in sorted(_FOLDER.glob("languages/*.txt"))
        for example in read_written(path)
    ]


def written_for_tuning() -> list[Example]:
    """The dev split of the written cases."""
    return [example for path in sorted(_FOLDER.glob("dev/*.txt")) for example in read_written(path)]


def read_written(path: Path, tagged: bool = True) -> Iterator[Example]:
    earlier: list[tuple[str, Text]] = []
    thread, post = earlier, ""
    for number, line in enumerate(filter(None, path.read_text(encoding="utf-8").split("\n"))):
        who, triage, reply, tags, body = line.split("|")
        text = Text("", body.replace("\\n", "\n"))
        if who == "post":
            thread = earlier = [("author", text)]
            post = f"{path.stem}:{number}"
        elif who == "author":
            thread = [*earlier, ("author", text)]
        elif who == "again":
            thread = [*thread, (thread[-1][0], text)]
        else:
            thread = [earlier[0], ("other", text)]
            earlier = thread if who == "lead" else earlier
        found = frozenset(tags.replace(",", " ").split())
        example = Example(
            last_record(thread), triage, reply or None, found, thread=post, source="written"
        )
        yield _with_tags(example, found) if tagged else example


def _with_tags(example: Example, tags: frozenset[str]) -> Example:
    reasons = frozenset(_REASON_FOR.get(tag, tag) for tag in tags).intersection(LEARNED_REASONS)
    return replace(
        example,
        reasons=reasons if example.triage in URGENT_LABELS else None,
        concerns=tags.intersection(CONCERNS) or None,
        harms=tags.intersection(HARMS) if example.reply else None,
        marks=tags.intersection(MARKS),
    )
