"""Every wording of a message, kinds of concern, imports that can be undone, and fuller erasure."""

import json
import re
from collections.abc import Iterator
from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TIME = sa.DateTime(timezone=True)
_ERASED = "SELECT thread_id FROM messages WHERE forgotten_as = 'erased'"


def upgrade() -> None:
    # Scores
    keep_quotations()
    keep_doubts()
    keep_kinds()

    # Messages and their wordings
    mark_held_posts()
    note_when_messages_were_calm()
    keep_other_wordings()
    keep_wordings_for_undo()
    keep_former_names()

    # Live sources
    add_polled_rows()
    add_member_ids()
    add_token_refusals()
    keep_watched_categories()

    # Imports
    describe_imports()
    keep_what_imports_brought()
    retire_removed_ids()

    # Alerts
    track_recipients()
    outlive_channels()
    find_overdue_cases()

    # Threads' summaries
    rank_unread_threads_above_amber()
    count_ratings_in_threads()

    # Erasure. Each step reads what the earlier ones wrote.
    mark_forgotten_messages()
    say_why_messages_are_forgotten()
    tell_edits_from_forgotten_words()
    keep_erased_names_masked()
    mask_names_erased_earlier()


def keep_quotations() -> None:
    op.add_column("readings", sa.Column("context", sa.LargeBinary()))
    op.add_column("scores", sa.Column("quotations", sa.JSON()))


def keep_doubts() -> None:
    op.add_column("scores", sa.Column("in_doubt", sa.Boolean()))


def keep_kinds() -> None:
    for table in ("scores", "kept_wordings"):
        for name in ("concerns", "harms", "marks"):
            op.add_column(table, sa.Column(name, sa.JSON()))
        op.add_column(table, sa.Column("language", sa.Text()))
    op.add_column("scores", sa.Column("p_imminent", sa.Double()))


def mark_held_posts() -> None:
    op.add_column(
        "messages", sa.Column("held", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("messages", sa.Column("held_as", sa.Text()))
    where = sa.text("held_as IS NOT NULL")
    op.create_index(
        "ix_messages_held_as", "messages", ["held_as"], sqlite_where=where, postgresql_where=where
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


def describe_imports() -> None:
    op.add_column("imports", sa.Column("reading", sa.JSON()))
    op.add_column("imports", sa.Column("counts", sa.JSON()))
    op.add_column("imports", sa.Column("taken_back_at", _TIME))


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


def track_recipients() -> None:
    op.add_column("alert_channels", sa.Column("missed", sa.Text()))
    op.add_column("alert_deliveries", sa.Column("skip", sa.JSON()))
    op.add_column("alert_deliveries", sa.Column("retry_at", _TIME))
    op.create_index("ix_alert_deliveries_retry_at", "alert_deliveries", ["retry_at"])


def outlive_channels() -> None:
    op.add_column("alert_channels", sa.Column("gone", sa.Boolean()))
    op.add_column("alerts", sa.Column("sent_to_removed", sa.Integer()))
    op.add_column("alerts", sa.Column("awaits_channel", sa.Boolean()))


def find_overdue_cases() -> None:
    op.create_index("ix_cases_overdue", "cases", ["overdue_alerted", "state", "level", "deadline"])


def rank_unread_threads_above_amber() -> None:
    op.execute(
        "UPDATE threads SET triage = 'unread' WHERE triage = 'amber' AND id IN (SELECT thread_id "
        "FROM messages WHERE triage = 'unread' AND coalesce(triage, '') != 'green')"
    )


def count_ratings_in_threads() -> None:
    replies = """
        FROM messages m
        LEFT JOIN scores s ON s.message_id = m.id AND s.unread_reason IS NULL
        LEFT JOIN decisions d
            ON d.message_id = m.id AND d.task = 'reply' AND d.revision = m.revision
        WHERE m.thread_id = threads.id"""
    op.execute(
        f"""UPDATE threads SET
        harmful_replies = (SELECT count(*) {replies} AND coalesce(d.label, s.reply) = 'harmful'),
        helpfulness = (SELECT max(CASE
            WHEN d.label IN ('specific', 'generic') THEN 1
            WHEN d.label IS NOT NULL OR s.reply = 'harmful' THEN 0
            WHEN s.reply = 'unhelpful' AND s.helpfulness >= 0.5 THEN 0
            ELSE s.helpfulness END) {replies})
        WHERE id IN (SELECT thread_id FROM messages
            WHERE id IN (SELECT message_id FROM decisions WHERE task = 'reply'))"""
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


def say_why_messages_are_forgotten() -> None:
    op.add_column("messages", sa.Column("forgotten_as", sa.Text()))
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM erasures")):
        op.execute("UPDATE messages SET forgotten_as = 'erased' WHERE forgotten_at IS NOT NULL")
        op.execute(
            f"""
            UPDATE threads SET triage = 'erased'
            WHERE id IN ({_ERASED}) AND coalesce(triage, 'green') = 'green' AND NOT EXISTS (
                SELECT 1 FROM messages WHERE thread_id = threads.id AND has_text AND triage IS NULL
            )
            """
        )


def tell_edits_from_forgotten_words() -> None:
    op.create_table(
        "forgotten_wordings",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], "fk_forgotten_wordings_message_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", name="pk_forgotten_wordings"),
    )


def keep_erased_names_masked() -> None:
    op.create_table(
        "erased_names",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("salt", sa.LargeBinary(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["message_id"], ["messages.id"], "fk_erased_names_message_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("message_id", "digest", name="pk_erased_names"),
    )


def mask_names_erased_earlier() -> None:
    """Only a keyed hash of each is left, so the words in their threads are tried against it."""
    connection = op.get_bind()
    erased = set(connection.scalars(sa.text("SELECT digest FROM erasures")))
    if not erased:
        return
    secret = connection.scalar(
        sa.text("SELECT CAST(value AS TEXT) FROM settings WHERE key = 'secret'")
    )
    key = bytes.fromhex(json.loads(secret)["hex"])
    salt = blake2b(b"erased names", key=key, digest_size=16).digest()

    def is_erased(source: str, name: str) -> bool:
        subject = f"erased\0{source}\0{name}".encode()
        return blake2b(subject, key=key, digest_size=32, person=b"pseudonyms").hexdigest() in erased

    texts = f"""
        SELECT messages.id, sources.name, title, body FROM messages
        JOIN texts ON message_id = messages.id JOIN sources ON sources.id = source_id
        WHERE thread_id IN ({_ERASED})
    """
    found = {
        (id_, re.sub(r"[-_.+]", " ", name.casefold()), len(name))
        for id_, source, title, body in connection.execute(sa.text(texts))
        for name in _possible_names(f"{title} {body}")
        if is_erased(source, name)
    }
    for id_, name, length in found:
        digest = blake2b(name.encode(), digest_size=16, salt=salt).digest()
        connection.execute(
            sa.text("INSERT INTO erased_names VALUES (:id, :digest, :salt, :length)"),
            {"id": id_, "digest": digest, "salt": salt, "length": length},
        )


def _possible_names(text: str) -> Iterator[str]:
    words = list(re.finditer(r"\w+", text))
    for place, first in enumerate(words):
        for last in words[place : place + 3]:
            name = text[first.start() : last.end()]
            yield from {name, name.lower(), name.title()}
