"""Changes to scores."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    rank_unread_threads_above_amber()


def rank_unread_threads_above_amber() -> None:
    op.execute(
        "UPDATE threads SET triage = 'unread' WHERE triage = 'amber' AND id IN (SELECT thread_id "
        "FROM messages WHERE triage = 'unread' AND coalesce(triage, '') != 'green')"
    )
