"""Accounts, the ways into them, and the audit trail. Of a token, only its hash is kept."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'The audit trail is append-only.'); END"
_APPEND_ONLY = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit {_REFUSE}",
        f"CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit {_REFUSE}",
        # INSERT OR REPLACE removes a row without firing the trigger above.
        "CREATE TRIGGER audit_no_replace BEFORE INSERT ON audit "
        f"WHEN EXISTS (SELECT 1 FROM audit WHERE id = NEW.id) {_REFUSE}",
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'The audit trail is append-only.'; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


class AccountRow(Base):
    """Never deleted, since cases and the audit trail name it."""

    __tablename__ = "accounts"

    id: Mapped[int] = mapped_column(primary_key=True)
    username: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[str]
    password_hash: Mapped[str | None]
    oidc_subject: Mapped[str | None] = mapped_column(unique=True)  # with its issuer
    disabled: Mapped[bool] = mapped_column(default=False)
    expires_at: Mapped[datetime | None]
    signed_in_at: Mapped[datetime | None]


class SessionRow(Base):
    __tablename__ = "sessions"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id"), index=True)
    expires_at: Mapped[datetime]


class LinkRow(Base):
    __tablename__ = "account_links"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    purpose: Mapped[str]
    account_id: Mapped[int | None] = mapped_column(ForeignKey("accounts.id"))
    expires_at: Mapped[datetime]


class AttemptRow(Base):
    """A recent sign-in that failed, or is being checked."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    username_hash: Mapped[str] = mapped_column(index=True)  # people type passwords there
    address: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime] = mapped_column(index=True)


class AuditRow(Base):
    """The database refuses to change or remove one. No foreign keys: it outlives its subjects."""

    __tablename__ = "audit"
    __table_args__ = (
        Index(None, "case_id", "id"),
        Index(None, "actor_id", "id"),
        Index(None, "topic", "id"),
        {"info": {"ddl": _APPEND_ONLY}},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    actor_id: Mapped[int | None]
    agent: Mapped[str | None]  # who acted, when it was not an account
    action: Mapped[str]  # "case.claim"
    topic: Mapped[str]  # "case"
    case_id: Mapped[int | None]
    message_id: Mapped[int | None]
    details: Mapped[dict[str, Any]]


_OF_A_MESSAGE = AuditRow.message_id.is_not(None)
Index(None, AuditRow.message_id, sqlite_where=_OF_A_MESSAGE, postgresql_where=_OF_A_MESSAGE)


class AuditMemberRow(Base):
    """A member whom an entry is about, besides those of its case and its message."""

    __tablename__ = "audit_members"

    person_id: Mapped[int] = mapped_column(primary_key=True)
    audit_id: Mapped[int] = mapped_column(primary_key=True, index=True)


class AuditExportRow(Base):
    """Whose words an export held. They may be everyone, so each has a bit and not a row."""

    __tablename__ = "audit_exports"

    audit_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    members: Mapped[bytes]  # bit `id % 8` of byte `id // 8`
