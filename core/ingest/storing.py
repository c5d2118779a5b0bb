"""The one way into the store. It parts each batch into new messages and further copies."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy.orm import Session

from core.cases.labels import import_labels
from core.ingest import revisions
from core.ingest.edits import EditVerdict, is_later, seems_another_forum
from core.ingest.forgetting.admission import admit
from core.ingest.forum_changes import find_published
from core.ingest.intake import IngestResult, Intake, Refusal
from core.ingest.new_messages import store_new
from core.ingest.revisions import Revision, brings_last_words, is_exact_repeat, refuse
from core.message import Message, is_bare_deletion, key_of
from db.ingest import lookup
from db.ingest.lookup import Key, StoredMessage
from db.sources.imports import note_brought, note_live_copies
from db.statements import insert_rows, next_id
from db.tables.forum import EarlyDeletionRow, MessageRow

BATCH_SIZE = 500  # keeps a write under 100 ms, on PostgreSQL too
LONGEST_NAME = 255  # PostgreSQL cannot index much more

Copies = Mapping[Key, Sequence[Message]]
# Puts right what was misread before, and returns how many messages it changed.
Corrector = Callable[[Session, Copies, Mapping[Key, StoredMessage]], int]


def ingest(
    session: Session,
    intake: Intake,
    messages: Sequence[Message],
    corrector: Corrector | None = None,
) -> IngestResult:
    """Store up to BATCH_SIZE messages in the caller's write, and queue them for scoring."""
    admitted = admit(session, intake, messages)
    batch = _Batch(session, intake, IngestResult(forgotten=len(messages) - len(admitted)))
    batch.take(admitted, corrector)
    batch.take([replace(message, id=None) for message in batch.with_reused_ids])
    if intake.import_id is not None and batch.result.new:
        end = next_id(session, MessageRow)
        note_brought(session, intake.import_id, range(end - batch.result.new, end), new=True)
    if batch.labels:
        import_labels(session, batch.labels)
    return batch.result


class _Batch:
    def __init__(self, session: Session, intake: Intake, result: IngestResult) -> None:
        self.session = session
        self.intake = intake
        self.result = result
        self.labels: dict[int, str] = {}
        self.with_reused_ids: list[Message] = []
        self._rows = self._repeats = 0
        self._is_another_forum = False

    def take(self, messages: Sequence[Message], corrector: Corrector | None = None) -> None:
        if not (copies := self._by_key(messages)):
            return
        session, source_id = self.session, self.intake.source_id
        stored = lookup.stored_messages(session, source_id, copies)
        if corrector and corrector(session, copies, stored):
            stored = lookup.stored_messages(session, source_id, copies)
        unknown = {key: each for key, each in copies.items() if key not in stored}
        stored |= find_published(session, source_id, {key: unknown[key][0] for key in unknown})
        unknown = {key: each for key, each in unknown.items() if key not in stored}
        deletions = lookup.early_deletions(session, source_id, unknown)

        self._rows = len(copies)
        self._revise(self._begin_revisions(copies, self._without_repeats(copies, stored)))
        if self._is_another_forum:
            unmatched = [
                k for k, each in unknown.items() if k in deletions or is_bare_deletion(each[0])
            ]
            refused = (message for key in unmatched for message in unknown.pop(key))
            self.result.refusals += (refuse(self.intake, message) for message in refused)
        # After the known ones, because a new message can move those to another thread.
        if further := self._add(unknown, deletions):
            self._revise(
                self._begin_revisions(further, lookup.stored_messages(session, source_id, further))
            )

    def _by_key(self, messages: Sequence[Message]) -> Copies:
        copies = defaultdict(list)
        for message in messages:
            if max(len(message.author or ""), len(message.community or "")) > LONGEST_NAME:
                cause = f"the author's or community's name is over {LONGEST_NAME} characters long"
                self.result.refusals.append(Refusal(message.line, cause))
            else:
                copies[key_of(message)].append(message)
        return copies

    def _without_repeats(
        self, copies: Copies, stored: Mapping[Key, StoredMessage]
    ) -> dict[Key, StoredMessage]:
        """Most copies are exact, as when a file is read again, and need no more thought."""
        repeats, others = [], {}
        for key, message in stored.items():
            if key in copies and not self.intake.queue and is_exact_repeat(copies[key], message):
                repeats.append(message)
            else:
                others[key] = message
        self._note_repeats(repeats)
        self._repeats = len(repeats)
        self.result.unchanged += len(repeats)
        return others

    def _begin_revisions(
        self, copies: Copies, stored: Mapping[Key, StoredMessage]
    ) -> list[tuple[Revision, Sequence[Message]]]:
        # A post that was held for approval may go by two keys.
        by_id: dict[int, tuple[StoredMessage, list[Message]]] = {}
        for key in copies:
            if message := stored.get(key):
                by_id.setdefault(message.id, (message, []))[1].extend(copies[key])
        pairs = list(by_id.values())
        begun = revisions.begin_revisions(self.session, self.intake, pairs)
        return [(revision, each) for revision, (_, each) in zip(begun, pairs, strict=True)]

    def _revise(self, known: Sequence[tuple[Revision, Sequence[Message]]]) -> None:
        if not known:
            return
        firsts = [revision.compare(copies[0]) for revision, copies in known]
        self._is_another_forum = self._is_another_forum or seems_another_forum(
            firsts, self._repeats, self._rows
        )
        matched = []
        for revision, copies in known:
            verdicts = {self._compare(revision, copy) for copy in copies}
            if verdicts - {EditVerdict.ID_CONFLICT, EditVerdict.ID_REUSED}:
                matched.append(revision)
        self._note_repeats([revision.before for revision in matched])
        revisions.save_revisions(self.session, self.intake, matched)
        if self.intake.queue:
            revisions.admit_to_queue(self.session, self.intake, matched)
        self.labels |= revisions.labels_of(matched)

    def _note_repeats(self, messages: Sequence[StoredMessage]) -> None:
        """So that taking back the import that first brought them leaves them."""
        if self.intake.import_id is None:
            note_live_copies(self.session, [m.id for m in messages if m.import_id is not None])
        else:
            note_brought(self.session, self.intake.import_id, (m.id for m in messages), new=False)

    def _compare(self, revision: Revision, copy: Message) -> EditVerdict:
        comparison = revision.compare(copy)
        if self._is_another_forum and comparison.rests_on_its_id:
            self.result.refusals.append(refuse(self.intake, copy))
            return EditVerdict.ID_CONFLICT
        verdict = revision.take(comparison, self.result)
        if verdict == EditVerdict.ID_REUSED:
            self.with_reused_ids.append(copy)
        return verdict

    def _add(self, unknown: Copies, deletions: dict[Key, datetime | None]) -> Copies:
        """Store the first copy of each. Returns the copies that must then be compared with it."""
        new, further, noted = {}, {}, []
        for key, copies in unknown.items():
            if len(copies) == 1 and not copies[0].deleted and key not in deletions:  # nearly all
                new[key] = copies[0]
                continue
            start = next((n for n, m in enumerate(copies) if not is_bare_deletion(m)), len(copies))
            for deletion in copies[:start]:
                if key in deletions:
                    self.result.unchanged += 1
                else:
                    self.result.deleted += 1
                    deletions[key] = deletion.edited_at
                    noted.append(key)
            if start == len(copies):
                continue
            first, *others = copies[start:]
            if brings_last_words(self.intake, first):  # stored with its words, and then deleted
                first, others = replace(first, deleted=False), [first, *others]
            elif (
                key in deletions
                and not first.deleted
                and not _undoes_deletion(first, deletions[key])
            ):
                others.insert(0, Message(key[1], key[0], deleted=True, edited_at=deletions[key]))
                self.result.deleted -= 1  # it was counted when it came
            new[key] = first
            if others:
                further[key] = others
        rows = [
            {
                "source_id": self.intake.source_id,
                "kind": kind,
                "external_id": external_id,
                "deleted_at": deletions[kind, external_id],
            }
            for kind, external_id in noted
        ]
        insert_rows(self.session, EarlyDeletionRow, rows)
        if new:
            self.labels |= store_new(self.session, self.intake, new, self.result)
        return further


def _undoes_deletion(message: Message, deleted_at: datetime | None) -> bool:
    """Or else the deletion overtook it."""
    return message.current or (deleted_at is not None and is_later(message.edited_at, deleted_at))
