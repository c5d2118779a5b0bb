"""What it means when a message arrives under an id that the store already holds.

Two questions decide it: is this the same message, and which of the two is newer? A file may be old,
or another forum's. A live source's ids are the forum's own, though it too may send things late.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from core.message import Message, has_text, letters
from db.ingest.lookup import StoredMessage

_A_MOMENT = timedelta(microseconds=1)
_CLOCK_SKEW = timedelta(minutes=5)
_ROUNDED_ID = re.compile(r"[1-9]\d{14}00+")  # a spreadsheet keeps 15 digits of a number


class EditVerdict(Enum):
    SAME = auto()
    EDIT = auto()  # also of a deleted message, which returns
    DELETION = auto()
    OLDER = auto()  # its words are scored if they are new here, but not shown
    # In doubt, both wordings are kept and scored, and the graver is shown.
    DOUBTFUL_EDIT = auto()  # until then, or if neither is graver, the copy's is shown
    DOUBTFUL_COPY = auto()  # until then, or if neither is graver, the stored one is shown
    ID_REUSED = auto()  # another message of this forum, to be stored as if it had no id
    ID_CONFLICT = auto()  # another forum's message, to be refused
    FORGOTTEN = auto()  # erased, or past the retention period


@dataclass(frozen=True, slots=True, repr=False)
class CopyComparison:
    """A copy that has just arrived, beside the stored message of its id."""

    copy: Message
    stored: StoredMessage
    import_id: int | None  # None when the copy came live
    seen_before: bool  # whether the message has had the copy's words before
    now: datetime

    def verdict(self) -> EditVerdict:
        if self.was_published_since and not self.was_forgotten:
            return EditVerdict.OLDER
        if self.id_is_reused:
            return EditVerdict.ID_REUSED
        if self.is_another_message:
            return EditVerdict.ID_CONFLICT
        if self.was_forgotten:
            # It stays without words, but someone who edits it now may be in crisis.
            return EditVerdict.OLDER if self.edited_since_forgotten else EditVerdict.FORGOTTEN
        if self.is_older:
            return EditVerdict.OLDER
        if self.copy.deleted:
            return EditVerdict.SAME if self.stored.deleted else EditVerdict.DELETION
        if self.same_words:
            return EditVerdict.SAME
        if not self.stored.has_text:
            return EditVerdict.DOUBTFUL_COPY if self.may_be_the_original else EditVerdict.EDIT
        if self.is_same_message and self.is_newer:
            return EditVerdict.DOUBTFUL_EDIT if self.only_follows_in_its_file else EditVerdict.EDIT
        return EditVerdict.DOUBTFUL_COPY

    # Is it the same message?

    @property
    def is_same_message(self) -> bool:
        if self.same_time:
            return not self.other_author or self.is_live or self.same_link or self.has_later_edit
        if self.other_author or self.other_time:
            return self.same_link
        return self.is_live or self.same_link or self.has_later_edit

    @property
    def is_another_message(self) -> bool:
        if self.same_time or self.same_link:
            return False
        if self.copy.deleted:  # a mistake would cost words, so less is proof enough
            return self.other_time or self.other_author or self.stands_elsewhere
        if self.is_live or self.same_words:
            return self.other_author and (self.other_time or not self.is_live)
        if self.same_author:
            return self.other_time and self.stands_elsewhere
        return self.other_author or self.other_time or self.stands_elsewhere

    @property
    def id_is_reused(self) -> bool:
        """As when a spreadsheet has rounded the ids of several rows to one."""
        if self.is_live or not has_text(self.copy) or self.has_later_edit or self.stored.deleted:
            return False
        if self.id_looks_rounded:
            return self.other_author or not self.same_words
        return self.same_import and self.same_time and self.other_author and not self.same_words

    @property
    def id_looks_rounded(self) -> bool:
        return bool(_ROUNDED_ID.fullmatch(self.copy.id or ""))

    @property
    def rests_on_its_id(self) -> bool:
        """Whether nothing else says that it is the stored message."""
        alike = self.same_words or self.same_time or self.same_link
        is_an_edit = not self.copy.deleted and (self.same_author or self.has_later_edit)
        return not (alike or is_an_edit)

    # Which is newer?

    @property
    def is_older(self) -> bool:
        copy, stored = self.copy, self.stored
        if copy.current or self.stored_edit_is_in_the_future:
            return False
        if copy.edited_at and stored.edited_at:
            return copy.edited_at < stored.edited_at
        if copy.deleted or copy.edited_at:
            return False
        return self.its_deletion_came_first or self.is_from_before_a_dated_change

    @property
    def stored_edit_is_in_the_future(self) -> bool:
        """A time that has not come yet proves nothing."""
        return is_later(self.stored.edited_at, self.now + _CLOCK_SKEW)

    @property
    def its_deletion_came_first(self) -> bool:
        return self.stored.deleted and not (self.stored.revision or self.seen_before)

    @property
    def is_from_before_a_dated_change(self) -> bool:
        return self.stored.edited_at is not None and (self.seen_before or not has_text(self.copy))

    @property
    def was_forgotten(self) -> bool:
        return self.stored.forgotten_at is not None

    @property
    def edited_since_forgotten(self) -> bool:
        return is_later(self.copy.edited_at, self.stored.forgotten_at)

    @property
    def was_published_since(self) -> bool:
        """The copy is of a held post, which has since been approved and given another id."""
        return self.copy.kind != self.stored.kind

    @property
    def is_newer(self) -> bool:
        if self.copy.current or self.has_later_edit:
            return True
        if self.copy.edited_at != self.stored.edited_at:
            return False
        # Words that it has had before are either an old file read again, or a change back.
        return self.is_live or not self.seen_before or self.same_import

    @property
    def may_be_the_original(self) -> bool:
        """The stored message has a time of change, and the copy has none."""
        dated = self.stored.edited_at is not None
        return dated and not (self.copy.edited_at or self.copy.current)

    @property
    def written_at(self) -> datetime | None:
        """When the copy's words were written. With None they are as new as can be."""
        copy, stored = self.copy, self.stored
        words, before = copy.title + copy.body, f"{stored.title or ''}{stored.body or ''}"
        only_markup_differs = letters(words) == letters(before)
        if self.seen_before or copy.dates_edits or only_markup_differs:
            return copy.edited_at or copy.created_at
        # phpBB leaves the time of an earlier edit on a post that is edited again.
        return None if copy.current and not self.has_later_edit else copy.edited_at

    @property
    def only_follows_in_its_file(self) -> bool:
        return self.same_import and not self.has_later_edit

    @property
    def deleted_at(self) -> datetime | None:
        """The time of change that a deletion leaves, which a copy must reach to undo it."""
        copy, stored = self.copy, self.stored
        last_change = copy.edited_at or stored.edited_at
        if copy.created_at and stored.author and not copy.author:  # its writer has left
            return (last_change or copy.created_at) + _A_MOMENT
        is_an_event = self.is_live and copy.edited_at and not copy.current
        return last_change + _A_MOMENT if last_change and is_an_event else last_change

    # What the two have in common. What either leaves unsaid is neither the same nor different.

    @property
    def is_live(self) -> bool:
        return self.import_id is None

    @property
    def same_import(self) -> bool:
        return not self.is_live and self.import_id == self.stored.import_id

    @property
    def has_later_edit(self) -> bool:
        return is_later(self.copy.edited_at, self.stored.edited_at)

    @property
    def same_words(self) -> bool:
        copy, stored = self.copy, self.stored
        if has_text(copy):
            return (copy.title, copy.body) == (stored.title, stored.body)
        return not (stored.has_text or stored.deleted or copy.deleted)

    @property
    def same_time(self) -> bool:
        given, stored = self.copy.created_at, self.stored.created_at
        if given is None or stored is None:
            return False
        # A forum's database and its exports differ in fractions of a second, or leave seconds out.
        to_the_minute = self.same_author and not (given.second and stored.second)
        return abs(given - stored) < timedelta(seconds=60 if to_the_minute else 1)

    @property
    def other_time(self) -> bool:
        return None not in (self.copy.created_at, self.stored.created_at) and not self.same_time

    @property
    def same_author(self) -> bool:
        return self.copy.author is not None and self.copy.author == self.stored.author

    @property
    def other_author(self) -> bool:
        return _differ(self.copy.author, self.stored.author)

    @property
    def same_link(self) -> bool:
        """Many sources link to the thread, so this counts only beside an author or a time."""
        linked = self.copy.url is not None and self.copy.url == self.stored.url
        return linked and not (self.other_author and self.other_time)

    @property
    def stands_elsewhere(self) -> bool:
        copy, stored = self.copy, self.stored
        return (
            _differ(copy.community, stored.community)
            or _differ(copy.parent_id, stored.parent_external_id)
            or (stored.thread_given and _differ(copy.thread_id, stored.thread))
        )


def seems_another_forum(comparisons: Collection[CopyComparison], repeats: int, rows: int) -> bool:
    """Whether these rows of a file seem to be another forum's, so that an id alone proves nothing.

    Two files numbered from 1 must never overwrite each other. `rows` counts the new ones too.
    """
    if any(each.is_live for each in comparisons):
        return False
    if any(each.is_another_message and not each.id_is_reused for each in comparisons):
        return True
    bare = [each for each in comparisons if each.rests_on_its_id]
    rewords = any(has_text(each.copy) and each.stored.has_text for each in bare)
    return rewords and rows > 1 and len(bare) > (len(comparisons) + repeats) / 2


def is_later(time: datetime | None, than: datetime | None) -> bool:
    return time is not None and (than is None or time > than)


def _differ(given: str | None, stored: str | None) -> bool:
    return None not in (given, stored) and given != stored
