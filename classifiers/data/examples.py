"""A message with its context and its labels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar, cast

from classifiers.records import Record, Turn, build_records
from classifiers.records import Text as Text
from classifiers.text.quotations import Post, texts_of_thread

Before = TypeVar("Before")
After = TypeVar("After")


@dataclass(frozen=True, slots=True, repr=False)
class Example:
    record: Record[Text]
    triage: str | None = None
    reply: str | None = None
    # For each of these four, None means that nobody looked for them.
    reasons: frozenset[str] | None = None
    concerns: frozenset[str] | None = None
    harms: frozenset[str] | None = None
    marks: frozenset[str] | None = None
    second_triage: str | None = None  # where it was labelled twice
    risk: int | None = None  # 1 where people rated a post in another language suicidal, else 0
    language: str = "en"
    id: str = ""
    thread: str = ""
    author: Hashable = None
    written_at: datetime | None = None
    source: str = ""
    community: str = ""
    split: str = "train"
    label_file: str = ""  # the first that has it, by the names in `folder.py`
    # The next message, when the thread's author wrote it: what the tone forecast predicts.
    follow_up: Text | None = None
    # Whether that is the author's last, after someone else has spoken: where it is measured.
    last_follow_up: bool = False
    cssrs: int | None = None

    @property
    def is_reply(self) -> bool:
        return not (self.record.opens or self.record.by_thread_author)


def last_record(thread: Sequence[tuple[str, Text]]) -> Record[Text]:
    """The last of (author, text) pairs, where the first opens and each answers the one before."""
    turns = [Turn(author, opens=position == 0) for position, (author, _) in enumerate(thread)]
    posts = (Post(author, text.title, text.body) for author, text in thread)
    texts = dict(enumerate(texts_of_thread(posts)))
    return build_records(turns, [len(thread) - 1], lambda _: texts)[0]


def contents(records: Iterable[Record[Before]], history: bool = True) -> list[Before]:
    """Each distinct content that the records hold, in order of first use."""
    found: dict[Before | None, None] = {}
    for record in records:
        found.update(dict.fromkeys((record.own, record.opener, record.parent, record.previous)))
        if history:
            found.update(dict.fromkeys(content for content, _ in record.history))
    return [content for content in found if content is not None]


def convert(
    record: Record[Before], change: Callable[[Before], After], history: bool = True
) -> Record[After]:
    """The same record with other contents, such as readings for texts."""
    changes: dict[str, Any] = {
        role: change(content)
        for role in ("own", "opener", "parent", "previous")
        if (content := getattr(record, role)) is not None
    }
    changes["history"] = tuple((change(c), mine) for c, mine in record.history) if history else ()
    return cast(Record[After], replace(record, **changes))
