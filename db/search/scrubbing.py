"""Dropping removed words from SQLite's file. FTS5 only marks them, until its segments merge."""

from sqlalchemy import Engine, func, insert, select
from sqlalchemy.orm import Session

from db.engine import reading, writing
from db.search.tables import INDEX, INDEX_DDL, INDEX_TABLE
from db.settings import read_setting, write_setting

PAGES_A_STEP = 100
# In SQLite 3.40 each whole merge deepens the index, which is unreadable after a thousand.
MOST_MERGES = 400

_KEY = "search removals"


def note_removal(session: Session) -> None:
    _update(session, made=_counts(session)["made"] + 1)


def scrub(engine: Engine) -> None:
    """In short writes, and only if anything was removed since the last time."""
    with reading(engine) as session:
        counts = _counts(session)
    if counts["made"] == counts["scrubbed"]:
        return
    with writing(engine) as session:
        merges = _counts(session)["merges"] + 1
        if merges > MOST_MERGES:  # the indexer fills the new one
            for statement in (f"DROP TABLE {INDEX_TABLE}", *INDEX_DDL["sqlite"]):
                session.connection().exec_driver_sql(statement)
            merges = 0
        _update(session, merges=merges)
        _command(session, "usermerge", 2)  # or segments added meanwhile could stall the merge
        is_merging = _command(session, "merge", -PAGES_A_STEP)  # the sign asks for all segments
    while is_merging:
        with writing(engine) as session:
            is_merging = _command(session, "merge", PAGES_A_STEP)
    with writing(engine) as session:
        _update(session, scrubbed=counts["made"])


def _command(session: Session, name: str, value: int) -> bool:
    """Returns whether there was anything to do."""
    changes = select(func.total_changes())
    before = session.scalars(changes).one()
    session.execute(insert(INDEX).values({INDEX_TABLE: name, "rank": value}))
    return bool(session.scalars(changes).one() - before > 1)


def _counts(session: Session) -> dict[str, int]:
    return read_setting(session, _KEY) or {"made": 0, "scrubbed": 0, "merges": 0}


def _update(session: Session, **counts: int) -> None:
    write_setting(session, _KEY, _counts(session) | counts)
