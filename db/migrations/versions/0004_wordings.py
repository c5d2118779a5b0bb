"""Posts held for approval, and every wording that a message has had."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    mark_held_posts()


def mark_held_posts() -> None:
    op.add_column(
        "messages", sa.Column("held", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
