"""Ages, invitations and members' reports.

The rescoring that follows an upgrade finds the ages and invitations in stored messages.
"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("scores", sa.Column("child_cues", sa.JSON()))
    op.create_table(
        "stated_ages",
        reference("stated_ages", "message_id", "messages"),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("youngest", sa.Integer(), nullable=False),
        sa.Column("oldest", sa.Integer(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("message_id", name="pk_stated_ages"),
    )
    op.create_table(
        "age_corrections",
        reference("age_corrections", "person_id", "people"),
        sa.Column("years", sa.Integer()),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("person_id", name="pk_age_corrections"),
    )
    op.create_table(
        "invitations",
        sa.Column("id", sa.Integer(), nullable=False),
        reference("invitations", "message_id", "messages"),
        sa.Column("revision", sa.Integer(), nullable=False),
        reference("invitations", "recipient_id", "people", nullable=True),
        sa.Column("kinds", sa.JSON(), nullable=False),
        sa.Column("is_approach", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_invitations"),
    )
    for columns in (["message_id"], ["recipient_id"], ["is_approach", "message_id"]):
        op.create_index(f"ix_invitations_{'_'.join(columns)}", "invitations", columns)
    op.create_table(
        "member_reports",
        sa.Column("id", sa.Integer(), nullable=False),
        reference("member_reports", "message_id", "messages"),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("members", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_member_reports"),
        sa.UniqueConstraint(
            "message_id", "external_id", name="uq_member_reports_message_id_external_id"
        ),
    )


def reference(table: str, column: str, target: str, nullable: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}")
    return sa.Column(column, sa.Integer(), key, nullable=nullable)
