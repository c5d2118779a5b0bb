"""Changes to erasure."""

import json
import re
from collections.abc import Iterator
from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ERASED = "SELECT thread_id FROM messages WHERE forgotten_as = 'erased'"


def upgrade() -> None:
    say_why_messages_are_forgotten()
    keep_erased_names_masked()
    tell_edits_from_forgotten_words()
    mask_names_erased_earlier(op.get_bind())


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


def mask_names_erased_earlier(connection: sa.Connection) -> None:
    """Only a keyed hash of each is left, so the words in their threads are tried against it."""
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
