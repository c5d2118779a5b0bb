"""Care plans, the past that lets an amber case skip its wait, and members who need a look."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "notes", sa.Column("is_plan", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("cases", sa.Column("recent_risk", sa.Text(), nullable=True))
    # `score` and `serve` fill it.
    op.create_table(
        "signs",
        sa.Column("message_id", sa.Integer(), sa.ForeignKey("messages.id"), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("person_id", sa.Integer(), sa.ForeignKey("people.id"), nullable=False),
        sa.Column("written_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("entry", sa.Integer(), nullable=False),
        sa.Column("looked_by", sa.Integer(), sa.ForeignKey("accounts.id"), nullable=True),
        sa.Column("looked_at", sa.DateTime(timezone=True), nullable=True),
    )
    op.create_index("ix_signs_person_id", "signs", ["person_id"])
