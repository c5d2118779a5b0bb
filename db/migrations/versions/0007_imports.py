"""How each import was read and what it brought, so that it can be corrected or taken back."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    describe_imports()
    keep_what_imports_brought()
    retire_removed_ids()


def describe_imports() -> None:
    op.add_column("imports", sa.Column("reading", sa.JSON()))
    op.add_column("imports", sa.Column("counts", sa.JSON()))
    op.add_column("imports", sa.Column("taken_back_at", sa.DateTime(timezone=True)))


def keep_what_imports_brought() -> None:
    op.create_table(
        "import_spans",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("import_id", sa.Integer(), nullable=False),
        sa.Column("first_id", sa.Integer(), nullable=False),
        sa.Column("last_id", sa.Integer(), nullable=False),
        sa.Column("new", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], "fk_import_spans_import_id"),
        sa.PrimaryKeyConstraint("id", name="pk_import_spans"),
    )
    op.create_index("ix_import_spans_first_id", "import_spans", ["first_id"])
    op.create_index("ix_import_spans_import_id_first_id", "import_spans", ["import_id", "first_id"])
    op.create_table(
        "live_copies",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], "fk_live_copies_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_live_copies"),
    )


def retire_removed_ids() -> None:
    op.create_table(
        "retired_ids",
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("last_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("table_name", name="pk_retired_ids"),
    )
