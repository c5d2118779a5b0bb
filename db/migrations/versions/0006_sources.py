"""What live sources have read, what the API has refused, and the choice of categories."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    add_polled_rows()
    add_member_ids()
    add_token_refusals()
    keep_watched_categories()


def add_polled_rows() -> None:
    op.create_table(
        "polled_rows",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("feed_id", sa.Integer(), nullable=False),
        sa.Column("row_id", sa.Text(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["feed_id"], ["feeds.id"], name="fk_polled_rows_feed_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_polled_rows"),
        sa.UniqueConstraint("row_id", "feed_id", name="uq_polled_rows_row_id_feed_id"),
    )
    op.create_index("ix_polled_rows_feed_id_id", "polled_rows", ["feed_id", "id"])


def add_member_ids() -> None:
    op.create_table(
        "member_ids",
        sa.Column("user_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["source_id"], ["sources.id"], name="fk_member_ids_source_id"),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_member_ids_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_id", "source_id", name="pk_member_ids"),
    )
    op.create_index("ix_member_ids_person_id", "member_ids", ["person_id"])


def add_token_refusals() -> None:
    op.add_column(
        "ingest_tokens", sa.Column("refusals", sa.JSON(), server_default="{}", nullable=False)
    )


def keep_watched_categories() -> None:
    """An admin used to choose Discourse's categories by what the API key's user could see."""
    feeds = sa.table(
        "feeds", sa.column("id"), sa.column("config", sa.JSON), sa.column("cursor", sa.JSON)
    )
    connection = op.get_bind()
    for id_, config, cursor in connection.execute(sa.select(feeds)).all():
        if config.get("api_key_variable"):
            slugs = ", ".join(sorted(set(cursor.get("categories", {}).values())))
            chosen = {**config, "restricted_categories": slugs}
            connection.execute(feeds.update().where(feeds.c.id == id_).values(config=chosen))
