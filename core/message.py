"""The one type that every reader yields."""

from dataclasses import dataclass
from datetime import datetime

# The kind of a held post whose forum will give it another id once it is approved.
HELD_KIND = "held"


@dataclass(frozen=True, slots=True, repr=False)  # no repr: members' words stay out of logs
class Message:
    """A message as its source gave it. `None` means that the source did not say.

    Times are aware and in UTC. Text is readable, valid Unicode without NUL, and words quoted from
    others stand on lines that begin with "> ".
    """

    id: str | None = None
    # `kind` tells apart the id spaces of one source, as Reddit has for posts and comments.
    kind: str = ""
    thread_id: str | None = None
    parent_id: str | None = None
    parent_kind: str = ""
    # Discourse names a parent by its number within the thread, not by its id.
    number: int | None = None
    parent_number: int | None = None
    opens: bool | None = None  # whether it is its thread's opening post
    community: str | None = None
    author: str | None = None
    author_role: str | None = None
    created_at: datetime | None = None
    edited_at: datetime | None = None
    title: str = ""
    body: str = ""
    url: str | None = None
    deleted: bool = False
    held: bool = False  # it awaits approval on the forum, so members cannot see it yet
    current: bool = False  # just read from the forum itself, so it cannot be an old copy
    dates_edits: bool = False  # its forum gives every edit a time, so none means none was made
    label: str | None = None  # a person's triage label that came with it
    line: int | None = None  # where it stands in its file, for reports
