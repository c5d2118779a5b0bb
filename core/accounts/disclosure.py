"""How much of a member's words and name an actor gets to see. All of both pass through here."""

from collections.abc import Iterable
from dataclasses import dataclass

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.masking import Name, mask
from core.accounts.permissions import Permission
from core.accounts.pseudonyms import Pseudonyms, load_pseudonyms
from core.store import Store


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


def disclose(store: Store, actor: Actor) -> Disclosure:
    require(store, actor, Permission.BROWSE)
    return Disclosure(
        reads_text=actor.can(Permission.READ_TEXT),
        identified=actor.can(Permission.SEE_IDENTITIES),
        pseudonyms=load_pseudonyms(store),
    )
