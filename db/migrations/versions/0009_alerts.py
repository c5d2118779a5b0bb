"""Changes to alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    track_recipients()
    outlive_channels()
    find_overdue_cases()


def track_recipients() -> None:
    op.add_column("alert_channels", sa.Column("missed", sa.Text(), nullable=True))
    op.add_column("alert_deliveries", sa.Column("skip", sa.JSON(), nullable=True))
    op.add_column(
        "alert_deliveries", sa.Column("retry_at", sa.DateTime(timezone=True), nullable=True)
    )
    op.create_index("ix_alert_deliveries_retry_at", "alert_deliveries", ["retry_at"])


def outlive_channels() -> None:
    op.add_column("alert_channels", sa.Column("gone", sa.Boolean(), nullable=True))
    op.add_column("alerts", sa.Column("sent_to_removed", sa.Integer(), nullable=True))
    op.add_column("alerts", sa.Column("awaits_channel", sa.Boolean(), nullable=True))


def find_overdue_cases() -> None:
    op.create_index("ix_cases_overdue", "cases", ["overdue_alerted", "state", "level", "deadline"])
