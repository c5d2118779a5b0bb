"""Keep the names that the name model finds, and index anew, since masking now hides more."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "found_names",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("spans", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(
            ["message_id"],
            ["messages.id"],
            name=op.f("fk_found_names_message_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("message_id", name=op.f("pk_found_names")),
    )
    empty_search_index()


def empty_search_index() -> None:
    """It fills itself again."""
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TABLE search_index")
        op.execute(
            "CREATE VIRTUAL TABLE search_index USING fts5"
            "(words, tokenize = \"ascii tokenchars '_'\", columnsize = 0)"
        )
    else:
        op.execute("TRUNCATE search_index")
