"""How much of a member's words and name an actor gets to see. All of both pass through here.

An admin may also reveal who is behind a pseudonym, as when a researcher finds someone at risk.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.accounts.masking import mask
from core.accounts.pseudonyms import Pseudonyms, every_set_of_pseudonyms, load_pseudonyms
from core.errors import InvalidInputError, NotFoundError
from core.store import Store
from db.accounts import named_members
from db.tables.forum import Name

_READ_AT_ONCE = 10_000


@dataclass(frozen=True)
class Disclosure:
    reads_text: bool
    identified: bool
    pseudonyms: Pseudonyms

    def text(self, text: str, names: Iterable[Name | None] = ()) -> str | None:
        """Whole; or with contact details and `names` masked, at the same length; or withheld."""
        if not self.reads_text:
            return None
        return text if self.identified else mask(text, names)

    def name(self, source: str, name: str | None) -> str | None:
        return name if self.identified or name is None else self.pseudonyms.person(source, name)

    def url(self, url: str | None) -> str | None:
        return url if self.identified else None


class RevealReason(StrEnum):
    AT_RISK = "Someone may be at risk"
    REQUEST = "The member asked about their data"
    LEGAL = "A legal duty"
    FAULT = "Tracing a fault in the data"


@dataclass(frozen=True, slots=True, repr=False)
class RevealedMember:
    id: int
    source: str
    name: str


def disclose(store: Store, actor: Actor) -> Disclosure:
    require(store, actor, Permission.BROWSE)
    return Disclosure(
        reads_text=actor.can(Permission.READ_TEXT),
        identified=actor.can(Permission.SEE_IDENTITIES),
        pseudonyms=load_pseudonyms(store),
    )


def reveal_member(
    store: Store, actor: Actor, pseudonym: str, reason: RevealReason
) -> RevealedMember:
    require(store, actor, Permission.REVEAL)
    typed = re.fullmatch(r"(?:member-)?([0-9a-f]{12})", pseudonym.strip().lower())
    if typed is None:
        raise InvalidInputError("A member's pseudonym looks like member-0123456789ab.")
    member = _find(store, f"member-{typed[1]}")
    with store.write() as session:
        record(session, actor, "reveal.member", person=member.id, reason=reason)
    return member


def _find(store: Store, pseudonym: str) -> RevealedMember:
    keys = every_set_of_pseudonyms(store)
    after = 0
    while True:
        with store.read() as session:
            members = named_members(session, after, _READ_AT_ONCE)
        if not members:
            raise NotFoundError("No member has that pseudonym. They may have been erased.")
        for id, source, name in members:
            if any(key.person(source, name) == pseudonym for key in keys):
                return RevealedMember(id, source, name)
        after = members[-1][0]
