"""Changes to scores."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    keep_quotations()
    rank_unread_threads_above_amber()


def keep_quotations() -> None:
    op.add_column("readings", sa.Column("context", sa.LargeBinary(), nullable=True))
    op.add_column("scores", sa.Column("quotations", sa.JSON(), nullable=True))


def rank_unread_threads_above_amber() -> None:
    op.execute(
        "UPDATE threads SET triage = 'unread' WHERE triage = 'amber' AND id IN (SELECT thread_id "
        "FROM messages WHERE triage = 'unread' AND coalesce(triage, '') != 'green')"
    )
