"""What a case is about, whether its danger is imminent, and whether it has content to check."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in ("cases", "flags"):
        op.add_column(table, sa.Column("concerns", sa.JSON(), server_default="[]", nullable=False))
        op.add_column(
            table, sa.Column("imminent", sa.Boolean(), server_default=sa.false(), nullable=False)
        )
    op.add_column(
        "cases", sa.Column("to_check", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    name_concerns_of_open_cases()
    op.drop_index("ix_cases_state_level_rank_time_id", "cases")
    order = ["state", "level", "rank_time", "id"]
    counted = ["person_id", "to_check", "queued_at", "snoozed_until", "deadline"]
    op.create_index("ix_cases_queue", "cases", [*order, *counted])


def name_concerns_of_open_cases() -> None:
    """By why they were flagged. The rescore that follows an upgrade adds what the models find."""
    for concern, flag in (
        ("distress", "cause = 'triage' AND flags.level = 3"),
        ("unread", "cause = 'unread'"),
        ("harmful_reply", "cause = 'harmful'"),
        ("harmed", "cause = 'harmed'"),
    ):
        op.execute(
            f"""UPDATE cases SET concerns = '["{concern}"]'
            WHERE state IN ('open', 'answered') AND EXISTS (
                SELECT 1 FROM flags
                WHERE case_id = cases.id AND flags.message_id = cases.message_id AND {flag}
            )"""
        )
