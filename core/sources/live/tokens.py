"""Tokens with which a forum posts its own messages, or has them scored. Each does only one."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.credentials import hash_token, new_token
from core.errors import ForbiddenError, NotFoundError
from core.sources.live.feed import undismissed, with_dismissed
from core.sources.options import source_name
from core.store import Store
from db.sources import feeds
from db.tables.sources import IngestTokenRow, TokenKind

__all__ = ["TokenKind"]  # pages may not import it from db

_NEEDED = {TokenKind.MESSAGES: "for posting messages", TokenKind.SCORE: "for scoring"}


@dataclass(frozen=True, slots=True)
class IngestToken:
    id: int
    kind: TokenKind
    source: str
    ending: str
    created_at: datetime
    used_at: datetime | None
    refusals: tuple[str, ...]  # those that no admin has dismissed


def list_tokens(store: Store, actor: Actor) -> list[IngestToken]:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.read() as session:
        return [
            IngestToken(
                row.id,
                TokenKind(row.kind),
                row.source,
                row.ending,
                row.created_at,
                row.used_at,
                undismissed(row.refusals),
            )
            for row in feeds.tokens(session)
        ]


def create_token(
    store: Store, actor: Actor, source: str, kind: TokenKind = TokenKind.MESSAGES
) -> str:
    """The token itself, which cannot be had again."""
    require(store, actor, Permission.MANAGE_SOURCES)
    token = f"lk_{new_token()}"
    row = IngestTokenRow(
        kind=kind,
        source=source_name(source),
        token_hash=hash_token(token),
        ending=token[-4:],
        created_at=clock.now(),
    )
    with store.write() as session:
        session.add(row)
        session.flush()
        record(session, actor, "source.token_create", source=row.source, token_id=row.id, kind=kind)
    return token


def source_of_token(store: Store, token: str, kind: TokenKind) -> str:
    with store.read() as session:
        if row := feeds.token_hashed(session, hash_token(token), kind):
            return row.source
    raise ForbiddenError(
        f"Send a token {_NEEDED[kind]}, from the Sources page, as 'Authorization: Bearer TOKEN'."
    )


def revoke_token(store: Store, actor: Actor, token_id: int) -> None:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.write() as session:
        row = _token(session, token_id)
        session.delete(row)
        record(session, actor, "source.token_revoke", source=row.source, token_id=token_id)


def dismiss_token_refusals(
    store: Store, actor: Actor, token_id: int, shown: tuple[str, ...]
) -> None:
    require(store, actor, Permission.MANAGE_SOURCES)
    with store.write() as session:
        row = _token(session, token_id)
        row.refusals = with_dismissed(row.refusals, shown)
        record(session, actor, "source.dismiss", source=row.source, refusals=len(shown))


def _token(session: Session, token_id: int) -> IngestTokenRow:
    if (row := session.get(IngestTokenRow, token_id)) is None:
        raise NotFoundError("That token has been revoked already.")
    return row
