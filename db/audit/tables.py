"""The audit table. The database itself refuses to change or remove its rows."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base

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


class AuditRow(Base):
    """It has no foreign keys, because it outlives what it speaks of."""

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
