"""Tokens for scoring. Those that there are go on posting messages."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column(
        "ingest_tokens", sa.Column("kind", sa.Text(), server_default="messages", nullable=False)
    )
