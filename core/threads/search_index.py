"""Filling the search index, behind imports and never inside them."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy.orm import Session

from core.accounts.masking import Masker
from core.store import Store
from core.threads.search_terms import words_in
from db.ingest.erasure import flush_old_pages, last_message_id
from db.tables.forum import FoundName
from db.threads import search, search_index
from db.threads.reading import names_in
from db.threads.search_index import UNMASKED, Query, Term, UnindexedMessage

BATCH_SIZE = 200  # keeps each write short
_TURN_SECONDS = 20
PAUSE_SECONDS = 0.1  # between batches, which leaves the cores and the store to the others


def index_for_a_while(store: Store, pause: float = PAUSE_SECONDS) -> None:
    """The recurring job. It gives way to the other jobs, and to an import that is under way."""

    def arrived() -> int:
        with store.read() as session:
            return last_message_id(session)

    until, before = time.monotonic() + _TURN_SECONDS, arrived()
    while index_batch(store) and time.monotonic() < until and arrived() - before < BATCH_SIZE:
        time.sleep(pause)


def scrub_index(store: Store) -> None:
    """Drop what edits and deletions on the forum have left in the index's file."""
    flush_old_pages(store.engine)


def index_all(store: Store) -> None:
    while index_batch(store):
        pass


def index_batch(store: Store) -> int:
    """Returns how many messages it took up."""
    with store.snapshot() as session:
        last, rows = search_index.last_indexed(session), search_index.waiting(session, BATCH_SIZE)
        if not rows:
            return 0
        names = names_in(session, {row.thread_id for row in rows})
        maskers = {id_: Masker(names[id_]) for id_ in {row.thread_id for row in rows}}
        documents = {
            row.id: search_index.document(
                session, _words(row.title, row.body, maskers[row.thread_id])
            )
            for row in rows
            if row.body is not None
        }
        outdated = _naming_newcomers(session, rows, last)
    with store.write() as session:
        # If the index was emptied meanwhile, these would leave a gap in it.
        if search_index.last_indexed(session) >= last:
            search_index.remove(session, outdated)
            search_index.add(session, {row.id: row.revision for row in rows}, documents)
    return len(rows)


def _words(title: str, body: str, masker: Masker) -> list[str]:
    whole, masked = f"{title}\n{body}", f"{masker(title)}\n{masker(body)}"
    hidden = [] if masked == whole else [UNMASKED + word for word in words_in(whole)]
    return words_in(masked) + hidden


def _naming_newcomers(session: Session, rows: Sequence[UnindexedMessage], last: int) -> list[int]:
    """Indexed messages that name someone who has joined their thread since, and so is masked."""
    newcomers: defaultdict[int, set[str]] = defaultdict(set)
    for row in rows:
        if row.id > last and row.author:
            newcomers[row.thread_id].add(row.author)
    return indexed_with_names(session, newcomers)


def indexed_with_names(
    session: Session, names: Mapping[int, Collection[str | FoundName]]
) -> list[int]:
    """Messages that the index holds with one of their thread's `names` unmasked."""
    spellings = (n if isinstance(n, str) else n.word for each in names.values() for n in each)
    phrases = {tuple(words_in(spelling)) for spelling in spellings} - {()}
    if not phrases:
        return []
    query, last = Query((tuple(map(Term, phrases)),)), search_index.last_indexed(session)
    outdated = []
    for row in search.indexed_in_threads(session, query, names, last):
        masker, text = Masker(names[row.thread_id]), f"{row.title}\n{row.body}"
        if masker.named_in(text) or masker.found_in(text):
            outdated.append(row.id)
    return outdated
