"""Recognising rows that an earlier import read in another way: zone, columns or markup."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy.orm import Session

from core.ingest.corrections import Correction, correct
from core.ingest.edits import CopyComparison
from core.ingest.intake import Intake
from core.ingest.storing import Copies
from core.message import Message, has_text, key_of
from core.sources.options import Markup
from core.sources.remembering import ImportSettings
from core.sources.text.markup import to_text
from core.store import Store
from db.ingest import lookup
from db.ingest.lookup import Key, StoredMessage
from db.sources import imports

_BETWEEN_ZONES, _ZONE_STEP = timedelta(hours=26), timedelta(minutes=15)
_HASH_LENGTH = len(key_of(Message())[1])
_MOST_ALIKE = 50  # stored messages with a row's words that are compared with it
_UNKNOWN = ImportSettings(without_ids=True)  # of an import from before settings were kept


class ImportCorrector:
    """Corrects what earlier imports stored, as the same rows come by in this one."""

    def __init__(self, store: Store, intake: Intake, settings: ImportSettings) -> None:
        self._intake = intake
        self._markups = {each.markup for each in settings.recipes if each.markup} - {Markup.PLAIN}
        self._zone = ZoneInfo(settings.timezone or "UTC")
        # Messages that came without ids, by a hash of their words, the oldest last.
        self._without_ids: defaultdict[int, list[int]] = defaultdict(list)
        with store.read() as session:
            earlier = {
                row.id: ImportSettings.model_validate(row.reading) if row.reading else _UNKNOWN
                for row in imports.imports_of(session, intake.source_name)
                if row.id != intake.import_id
            }
            others = {id_: each for id_, each in earlier.items() if not settings.reads_all_as(each)}
            self._index(session, [id_ for id_, each in others.items() if each.without_ids])
        self._is_needed = bool(others)
        self._times_differ = not all(map(settings.reads_times_as, others.values()))
        self._retimed = {id_ for id_, each in others.items() if not settings.reads_times_as(each)}
        # Whether the next rows are likely to change threads, which is slow work for one write.
        self.is_moving = bool(self._without_ids)

    def correct(self, session: Session, copies: Copies, stored: Mapping[Key, StoredMessage]) -> int:
        """Returns how many messages it corrected."""
        if not (self._is_needed or any(map(_arrived_before_written, stored.values()))):
            return 0
        known = [(stored[key], each[0]) for key, each in copies.items() if key in stored]
        shifts = {_shift(*pair) for pair in known if self._has_its_words(*pair)}
        corrections = [self._of_known(*pair, shifts) for pair in known]
        unknown = [each[0] for key, each in copies.items() if key not in stored]
        corrections += self._of_unknown(session, unknown, {message.id for message, _ in known})
        self.is_moving = any(each.place or each.author for each in corrections)
        if corrections := [each for each in corrections if each.changes_anything]:
            correct(session, self._intake, corrections)
        return len(corrections)

    def _of_known(
        self, stored: StoredMessage, copy: Message, shifts: Collection[timedelta | None]
    ) -> Correction:
        """`shifts` are those by which the times of rows with unchanged words have moved."""
        alike = self._compare(stored, copy)
        if stored.import_id is None or stored.forgotten_at:
            return Correction(stored, copy)  # a live source needs no settings to be right
        retimed = alike.other_time and (self._times_differ or _arrived_before_written(stored))
        if self._has_its_words(stored, copy):
            if alike.other_author and alike.other_time:
                return Correction(stored, copy)
            undated = stored.created_at is None and copy.created_at is not None
            return Correction(
                stored,
                copy,
                time=undated or retimed,
                place=stored.parent_external_id is None and copy.parent_id is not None,
                author=stored.author is None and copy.author is not None,
                words=not alike.same_words,
            )
        if not retimed or alike.stands_elsewhere:
            return Correction(stored, copy)
        # It has been edited or deleted since, so its time must have moved as a misread one would.
        moved_with_others = _shift(stored, copy) in shifts and not alike.other_author
        misread = alike.same_author and self._may_be_misread(stored, copy)
        return Correction(stored, copy, time=moved_with_others or misread)

    def _of_unknown(
        self, session: Session, copies: list[Message], claimed: set[int]
    ) -> Iterator[Correction]:
        """A row without an id is known by all its fields, so a better reading changes its key."""
        if not self._without_ids:
            return
        for copy in filter(has_text, copies):
            waiting = self._without_ids.get(hash(copy.body or copy.title), [])
            alike = lookup.stored_by_id(session, waiting[-_MOST_ALIKE:]) if waiting else []
            for stored in sorted(alike, key=lambda each: each.id):
                if stored.id not in claimed and self._is_its_row(stored, copy):
                    claimed.add(stored.id)
                    waiting.remove(stored.id)
                    yield Correction(
                        stored,
                        copy,
                        identity=True,
                        time=copy.created_at not in (None, stored.created_at),
                        place=True,
                        author=copy.author not in (None, stored.author),
                        words=(copy.title, copy.body) != (stored.title, stored.body),
                    )
                    break

    def _is_its_row(self, stored: StoredMessage, copy: Message) -> bool:
        alike = self._compare(stored, copy)
        if not (_came_without_id(stored) and self._has_its_words(stored, copy)):
            return False
        if alike.stands_elsewhere or (alike.other_author and not alike.same_time):
            return False
        retimed = stored.import_id in self._retimed and self._may_be_misread(stored, copy)
        return retimed or not alike.other_time

    def _has_its_words(self, stored: StoredMessage, copy: Message) -> bool:
        """But for markup, or for a title whose column was not read."""
        if not (stored.body is not None and has_text(copy)) or stored.title not in ("", copy.title):
            return False
        return copy.body in self._spellings(stored.body)

    def _spellings(self, body: str) -> Iterator[str]:
        yield body
        yield from (to_text(body, markup) for markup in self._markups)

    def _may_be_misread(self, stored: StoredMessage, copy: Message) -> bool:
        """Whether the two times differ by a zone, by the order of day and month, or by both."""
        if stored.created_at is None or copy.created_at is None:
            return False
        shifts = (stored.created_at - each for each in _either_way(copy.created_at, self._zone))
        return any(abs(each) <= _BETWEEN_ZONES and not each % _ZONE_STEP for each in shifts)

    def _compare(self, stored: StoredMessage, copy: Message) -> CopyComparison:
        return CopyComparison(copy, stored, self._intake.import_id, False, stored.arrived_at)

    def _index(self, session: Session, import_ids: list[int]) -> None:
        if not import_ids:
            return
        for id_, title, body in imports.texts_with_ids_as_long_as(
            session, _HASH_LENGTH, import_ids
        ):
            for words in set(self._spellings(body)):
                self._without_ids[hash(words or title)].append(id_)
        for ids in self._without_ids.values():
            ids.reverse()


def _arrived_before_written(stored: StoredMessage) -> bool:
    """Then its time is wrong, whatever the settings were."""
    return stored.created_at is not None and stored.created_at > stored.arrived_at


def _shift(stored: StoredMessage, copy: Message) -> timedelta | None:
    return copy.created_at - stored.created_at if copy.created_at and stored.created_at else None


def _either_way(time: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    yield time
    local = time.astimezone(zone)
    if local.day <= 12:
        yield local.replace(month=local.day, day=local.month).astimezone(UTC)


def _came_without_id(stored: StoredMessage) -> bool:
    row = Message(
        kind=stored.kind,
        thread_id=stored.thread if stored.thread_given else None,
        parent_id=stored.parent_external_id,
        community=stored.community,
        author=stored.author,
        created_at=stored.created_at,
        title=stored.title or "",
        body=stored.body or "",
        url=stored.url,
    )
    return key_of(row)[1] == stored.external_id
