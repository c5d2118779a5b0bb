from sqlalchemy import select, text

from core.ingest import scoring_queue
from core.ingest.scoring_queue import rerun_dependents
from db.tables.scoring import WorkRow
from tests.support.forum import add, judge, post

INDEX_ENTRIES_READ = text(
    "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index"
    " WHERE indrelid = 'messages'::regclass"
)


def test_finding_what_to_judge_again_reads_no_other_thread_on_stale_statistics(new_store):
    store = new_store("postgres")
    ids = add(store, *(post(f"{n}", n, thread=f"{n - n % 3}", author=f"{n}") for n in range(900)))
    with store.write() as session:
        session.execute(text("ALTER TABLE messages SET (autovacuum_enabled = off)"))
        session.execute(text("ANALYZE messages"))  # as just after an import: nothing is scored
    judge(store, dict.fromkeys(ids.values(), "green"))
    with store.write() as session:
        before = session.scalar(INDEX_ENTRIES_READ)
        rerun_dependents(session, [ids["300"], ids["301"]], scoring_queue.LIVE)
        assert session.scalar(INDEX_ENTRIES_READ) - before < 100
        assert set(session.scalars(select(WorkRow.message_id))) == {ids["301"], ids["302"]}
