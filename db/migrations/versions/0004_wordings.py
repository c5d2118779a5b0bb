"""Posts held for approval, and every wording that a message has had."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    mark_held_posts()
    mark_forgotten_messages()
    note_when_messages_were_calm()
    keep_other_wordings()
    keep_wordings_for_undo()
    keep_former_names()


def mark_held_posts() -> None:
    op.add_column(
        "messages", sa.Column("held", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("messages", sa.Column("held_as", sa.Text()))
    where = sa.text("held_as IS NOT NULL")
    op.create_index(
        "ix_messages_held_as", "messages", ["held_as"], sqlite_where=where, postgresql_where=where
    )


def mark_forgotten_messages() -> None:
    """A deleted message can now return. An erased one was known only by its nameless writer."""
    op.add_column("messages", sa.Column("forgotten_at", _TIME))
    op.execute(
        """
        UPDATE messages SET forgotten_at = (SELECT max(erased_at) FROM erasures)
        WHERE EXISTS (SELECT 1 FROM erasures)
        AND person_id IN (SELECT id FROM people WHERE name IS NULL)
        AND deleted AND revision > 0 AND edited_at IS NULL AND url IS NULL
        """
    )


def note_when_messages_were_calm() -> None:
    op.add_column("messages", sa.Column("calm_until", _TIME))
    where = sa.text("calm_until IS NOT NULL")
    op.create_index(
        "ix_messages_was_calm",
        "messages",
        ["thread_id", "calm_until"],
        sqlite_where=where,
        postgresql_where=where,
    )


def keep_other_wordings() -> None:
    op.create_table(
        "other_wordings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("person_id", sa.Integer()),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("may_open_case", sa.Boolean(), nullable=False),
        sa.Column("import_id", sa.Integer()),
        sa.Column("arrived_at", _TIME, nullable=False),
        sa.Column("triage", sa.Text()),
        sa.Column("leased_until", _TIME),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], "fk_other_wordings_message_id"),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], "fk_other_wordings_person_id"),
        sa.PrimaryKeyConstraint("id", name="pk_other_wordings"),
        sa.UniqueConstraint("message_id", "digest", name="uq_other_wordings_message_id_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_other_wordings_person_id", "other_wordings", ["person_id"])
    where = sa.text("triage IS NULL")
    op.create_index(
        "ix_other_wordings_unscored",
        "other_wordings",
        ["import_id", "id"],
        sqlite_where=where,
        postgresql_where=where,
    )


def keep_wordings_for_undo() -> None:
    op.add_column(
        "kept_wordings", sa.Column("level", sa.Integer(), server_default="0", nullable=False)
    )
    op.add_column("kept_wordings", sa.Column("released_at", _TIME))


def keep_former_names() -> None:
    op.create_table(
        "former_names",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], "fk_former_names_person_id"),
        sa.PrimaryKeyConstraint("person_id", "name", name="pk_former_names"),
    )
