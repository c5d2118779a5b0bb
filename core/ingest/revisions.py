"""Taking in further copies of stored messages.

All the copies of one message are worked through in memory, and only their outcome is written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.cases.events import on_scored
from core.ingest import authors
from core.ingest.edits import CopyComparison, EditVerdict, is_later
from core.ingest.forum_changes import follow, is_out_of_date
from core.ingest.intake import IngestResult, Intake, Refusal
from core.ingest.wordings import Wording, note_calm_past, remove_texts, replace_texts, set_aside
from core.message import Message, has_text, key_of, wording_digest
from db.ingest import wordings
from db.ingest.lookup import StoredMessage
from db.scoring.scores import scored_among
from db.statements import update_rows
from db.tables.forum import Aside, MessageRow


@dataclass(slots=True, repr=False)
class Revision:
    """One message, as its copies change it."""

    before: StoredMessage
    seen: dict[bytes, bool]  # the digests of its other wordings, with whether each is a rival
    intake: Intake
    now: datetime
    after: StoredMessage = field(init=False)
    unscored: bool = field(init=False)  # whether its present words have yet to be scored
    learned: set[bytes] = field(default_factory=set)
    aside: dict[bytes, tuple[Wording, Aside]] = field(default_factory=dict)
    latest: Message | None = None  # the last copy that tells how it stands now

    def __post_init__(self) -> None:
        self.after, self.unscored = self.before, self.before.triage_model is None

    def compare(self, copy: Message) -> CopyComparison:
        seen_before = bool(self.seen) and wording_digest(copy.title, copy.body) in self.seen
        return CopyComparison(copy, self.after, self.intake.import_id, seen_before, self.now)

    def take(self, comparison: CopyComparison, result: IngestResult) -> EditVerdict:
        copy, verdict = comparison.copy, comparison.verdict()
        match verdict:
            case EditVerdict.SAME:
                if is_later(copy.edited_at, self.after.edited_at):
                    self.after = self.after._replace(edited_at=copy.edited_at)
                if not copy.deleted:
                    self.latest = copy
                result.unchanged += 1
            case EditVerdict.EDIT | EditVerdict.DOUBTFUL_EDIT:
                self._edit(comparison, Aside.EDITED if verdict == EditVerdict.EDIT else Aside.RIVAL)
                result.edited += 1
                result.doubtful += verdict == EditVerdict.DOUBTFUL_EDIT
            case EditVerdict.DELETION:
                self._delete(comparison)
                result.deleted += 1
            case EditVerdict.DOUBTFUL_COPY if has_text(copy) and not self._is_rival(copy):
                self._put_aside(self._wording_of(comparison), Aside.RIVAL)
                result.edited += 1
                result.doubtful += 1
            case EditVerdict.OLDER | EditVerdict.DOUBTFUL_COPY:
                if has_text(copy) and not comparison.same_words:
                    self._score_without_showing(comparison)
                result.unchanged += 1
            case EditVerdict.FORGOTTEN:
                result.forgotten += 1
            case EditVerdict.ID_CONFLICT:
                result.refusals.append(refuse(self.intake, copy))
        if verdict in (EditVerdict.DELETION, EditVerdict.SAME) and brings_last_words(
            self.intake, copy
        ):
            self._score_without_showing(self.compare(copy))
        return verdict

    @property
    def is_reworded(self) -> bool:
        before, after = self.before, self.after
        changed = (before.title, before.body) != (after.title, after.body)
        return not after.deleted and (changed or before.deleted)

    @property
    def is_deleted_now(self) -> bool:
        return self.after.deleted and not self.before.deleted

    @property
    def calm_until(self) -> datetime | None:
        """When it changed, if that is first shown by older words that have come late."""
        changed_now = self.after.revision != self.before.revision
        if not self.aside or changed_now or self.before.calm_until:
            return None
        return self.now if self.after.deleted else self.after.edited_at

    @property
    def wording(self) -> Wording:
        return Wording.of(self.after)

    def _edit(self, comparison: CopyComparison, why: Aside) -> None:
        new = self._wording_of(comparison)
        self._retire_present_words(why)
        waiting = self.aside.pop(new.digest, None) is not None
        self.unscored = waiting or not comparison.seen_before
        self.latest = comparison.copy
        self.after = self.after._replace(
            title=new.title if new.has_text else None,
            body=new.body if new.has_text else None,
            edited_at=comparison.copy.edited_at,
            deleted=False,
            may_open_case=self.after.may_open_case or new.may_open_case,
            import_id=new.import_id,
            revision=self.after.revision + 1,
        )

    def _delete(self, comparison: CopyComparison) -> None:
        stored = self.after
        self._retire_present_words(Aside.DELETED)
        self.aside = {digest: (words, Aside.DELETED) for digest, (words, _) in self.aside.items()}
        self.seen = dict.fromkeys(self.seen, False)
        self.after = stored._replace(
            title=None,
            body=None,
            edited_at=comparison.deleted_at,
            deleted=True,
            revision=stored.revision + 1,
        )

    def _score_without_showing(self, comparison: CopyComparison) -> None:
        newly_queued = self.intake.queue and not self.before.may_open_case
        if newly_queued or not comparison.seen_before:
            why = Aside.DELETED if self.after.deleted else Aside.EDITED
            self._put_aside(self._wording_of(comparison), why)

    def _retire_present_words(self, why: Aside) -> None:
        """Call before replacing them. They are kept if they have yet to be scored, or may lead."""
        if not self.after.has_text:
            return
        if self.unscored or why == Aside.RIVAL:
            self._put_aside(self.wording, why)
        else:
            self._remember(self.wording.digest, rival=False)

    def _put_aside(self, wording: Wording, why: Aside) -> None:
        if why == Aside.RIVAL or not self.seen.get(wording.digest):
            self.aside[wording.digest] = (wording, why)
            self._remember(wording.digest, rival=why == Aside.RIVAL)

    def _remember(self, digest: bytes, *, rival: bool) -> None:
        self.seen[digest] = rival
        self.learned.add(digest)

    def _is_rival(self, copy: Message) -> bool:
        return self.seen.get(wording_digest(copy.title, copy.body), False)

    def _wording_of(self, comparison: CopyComparison) -> Wording:
        copy = comparison.copy
        return Wording(
            message_id=self.before.id,
            title=copy.title,
            body=copy.body,
            edited_at=copy.edited_at,
            may_open_case=self.intake.may_open_case(comparison.written_at, self.now),
            import_id=self.intake.import_id,
            author=copy.author if comparison.other_author else None,
        )


def begin_revisions(
    session: Session, intake: Intake, copies: Sequence[tuple[StoredMessage, Sequence[Message]]]
) -> list[Revision]:
    digests = {
        stored.id: {wording_digest(copy.title, copy.body) for copy in its_copies}
        for stored, its_copies in copies
        if any((copy.title, copy.body) != (stored.title, stored.body) for copy in its_copies)
    }
    seen, now = wordings.seen_among(session, digests), clock.now()
    return [Revision(stored, seen.get(stored.id, {}), intake, now) for stored, _ in copies]


def save_revisions(session: Session, intake: Intake, revisions: Sequence[Revision]) -> None:
    reworded = [each for each in revisions if each.is_reworded]
    deleted = [each.before.id for each in revisions if each.is_deleted_now]
    aside = [other for each in revisions for other in each.aside.values()]
    wordings.remember(session, {each.before.id: each.learned for each in revisions if each.learned})
    replace_texts(session, [each.wording for each in reworded])
    remove_texts(session, deleted)
    update_rows(
        session, MessageRow, [{"key": id_, "import_id": intake.import_id} for id_ in deleted]
    )
    set_aside(session, intake.source_id, aside)
    note_calm_past(session, {r.after.id: until for r in revisions if (until := r.calm_until)})
    update_rows(
        session,
        MessageRow,
        [
            {"key": each.before.id, "edited_at": each.after.edited_at}
            for each in revisions
            if each.after.edited_at != each.before.edited_at
        ],
    )
    news = [(each.latest, each.before) for each in revisions if each.latest]
    authors.follow_authors(session, intake, news)
    follow(session, intake, [pair for pair in news if is_out_of_date(*pair)])


def admit_to_queue(session: Session, intake: Intake, revisions: Sequence[Revision]) -> None:
    """`--queue` on messages that were first imported without it."""
    ids = [r.after.id for r in revisions if r.after.has_text and not r.after.may_open_case]
    admitted = {"may_open_case": True, "import_id": intake.import_id, "arrived_at": clock.now()}
    update_rows(session, MessageRow, [{"key": id_, **admitted} for id_ in ids])
    if ids and (scored := scored_among(session, ids)):
        on_scored(session, scored)


def labels_of(revisions: Sequence[Revision]) -> Mapping[int, str]:
    """The labels that came with the present wordings, by message id."""
    return {
        each.after.id: each.latest.label
        for each in revisions
        if each.latest and each.latest.label and each.after.has_text
    }


def is_exact_repeat(copies: Sequence[Message], stored: StoredMessage) -> bool:
    copy = copies[0]
    said = (copy.title, copy.body, copy.author, copy.created_at, copy.edited_at)
    kept = (stored.title, stored.body, stored.author, stored.created_at, stored.edited_at)
    has_news = len(copies) > 1 or copy.deleted or copy.label
    return said == kept and not (has_news or is_out_of_date(copy, stored))


def brings_last_words(intake: Intake, message: Message) -> bool:
    """Whether it is a deletion with words, as of a post that came and went between two polls."""
    return intake.live and message.deleted and has_text(replace(message, deleted=False))


def refuse(intake: Intake, message: Message) -> Refusal:
    advice = "Give each message an id of its own"
    if not intake.live:
        advice = "If this is another forum, name it with --source"
    return Refusal(
        message.line,
        f"the id {key_of(message)[1]!r} belongs to another message in the source "
        f"{intake.source_name!r}. {advice}; an edit must keep its author or its created_at",
    )
