"""Changes to scores."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    keep_quotations()
    keep_doubts()
    keep_kinds()
    rank_unread_threads_above_amber()
    count_ratings_in_threads()


def keep_quotations() -> None:
    op.add_column("readings", sa.Column("context", sa.LargeBinary(), nullable=True))
    op.add_column("scores", sa.Column("quotations", sa.JSON(), nullable=True))


def keep_doubts() -> None:
    op.add_column("scores", sa.Column("in_doubt", sa.Boolean(), nullable=True))


def keep_kinds() -> None:
    for table in ("scores", "kept_wordings"):
        for name in ("concerns", "harms", "marks"):
            op.add_column(table, sa.Column(name, sa.JSON(), nullable=True))
        op.add_column(table, sa.Column("language", sa.Text(), nullable=True))
    op.add_column("scores", sa.Column("p_imminent", sa.Double(), nullable=True))


def rank_unread_threads_above_amber() -> None:
    op.execute(
        "UPDATE threads SET triage = 'unread' WHERE triage = 'amber' AND id IN (SELECT thread_id "
        "FROM messages WHERE triage = 'unread' AND coalesce(triage, '') != 'green')"
    )


def count_ratings_in_threads() -> None:
    replies = """
        FROM messages m
        LEFT JOIN scores s ON s.message_id = m.id AND s.unread_reason IS NULL
        LEFT JOIN decisions d
            ON d.message_id = m.id AND d.task = 'reply' AND d.revision = m.revision
        WHERE m.thread_id = threads.id"""
    op.execute(
        f"""UPDATE threads SET
        harmful_replies = (SELECT count(*) {replies} AND coalesce(d.label, s.reply) = 'harmful'),
        helpfulness = (SELECT max(CASE
            WHEN d.label IN ('specific', 'generic') THEN 1
            WHEN d.label IS NOT NULL OR s.reply = 'harmful' THEN 0
            WHEN s.reply = 'unhelpful' AND s.helpfulness >= 0.5 THEN 0
            ELSE s.helpfulness END) {replies})
        WHERE id IN (SELECT thread_id FROM messages
            WHERE id IN (SELECT message_id FROM decisions WHERE task = 'reply'))"""
    )
