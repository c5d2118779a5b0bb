"""Keep the second reader's opinions, and find the latest live messages quickly."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "second_opinions",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("triage", sa.Text(), nullable=True),
        sa.Column("reply", sa.Text(), nullable=True),
        sa.Column("concerns", sa.JSON(), nullable=True),
        sa.Column("harms", sa.JSON(), nullable=True),
        sa.Column("marks", sa.JSON(), nullable=True),
        sa.Column("span", sa.JSON(), nullable=True),
        sa.Column("is_partial", sa.Boolean(), nullable=True),
        sa.Column("sentence", sa.Text(), nullable=True),
        sa.Column("translation", sa.Text(), nullable=True),
        sa.Column("first_triage", sa.Text(), nullable=True),
        sa.Column("first_reply", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["message_id"],
            ["messages.id"],
            name=op.f("fk_second_opinions_message_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_second_opinions")),
    )
    live = sa.text("has_text AND may_open_case")
    op.create_index(
        "ix_messages_live", "messages", ["arrived_at"], sqlite_where=live, postgresql_where=live
    )
