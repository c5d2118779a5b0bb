"""Who may do what: the roles, their permissions, and the check with which every action begins."""

from dataclasses import dataclass
from enum import Enum, StrEnum

from core import clock
from core.errors import ForbiddenError, SignedOutError
from core.store import Store
from db import accounts


class Role(StrEnum):
    ADMIN = "admin"
    MODERATOR = "moderator"
    RESEARCHER = "researcher"
    ANALYST = "analyst"


class Permission(Enum):
    """Each value completes the sentence "Your role may not ..."."""

    OWN_ACCOUNT = "use its account"
    BROWSE = "browse threads"
    READ_TEXT = "read members' words"
    SEE_IDENTITIES = "see members' names"
    WORK_CASES = "work on cases"
    VIEW_OVERVIEW = "see the overview"
    VIEW_MODEL = "see how the model performs"
    RESEARCH = "use the research tools"
    CODE = "tag messages or label samples"
    EXPORT = "export messages"
    EXPORT_IDENTIFIED = "export names and text"
    REVEAL = "reveal who is behind a pseudonym"
    IMPORT = "import messages"
    MANAGE_SOURCES = "manage sources"
    ERASE = "erase members' data"
    EXTEND_HOLD = "extend a hold"
    TRAIN = "train or switch models"
    MANAGE_SETTINGS = "change settings"
    MANAGE_ALERTS = "manage alerts"
    MANAGE_PEOPLE = "manage accounts"
    READ_AUDIT = "read the audit trail"


_EVERYONE = frozenset(
    {
        Permission.OWN_ACCOUNT,
        Permission.BROWSE,
        Permission.VIEW_OVERVIEW,
        Permission.VIEW_MODEL,
        Permission.EXPORT,
    }
)

GRANTS: dict[Role, frozenset[Permission]] = {
    Role.ADMIN: frozenset(Permission),
    Role.MODERATOR: _EVERYONE
    | {Permission.READ_TEXT, Permission.SEE_IDENTITIES, Permission.WORK_CASES, Permission.CODE},
    Role.RESEARCHER: _EVERYONE | {Permission.READ_TEXT, Permission.RESEARCH, Permission.CODE},
    Role.ANALYST: _EVERYONE | {Permission.RESEARCH},
}

ROLE_SUMMARIES = {
    Role.ADMIN: "Does everything, including accounts, settings and exports with names and text.",
    Role.MODERATOR: "Works the queue, and sees members' names, words and notes.",
    Role.RESEARCHER: "Reads threads under pseudonyms, with contact details masked and no notes.",
    Role.ANALYST: "Sees and exports labels and scores under pseudonyms, never members' words.",
}


@dataclass(frozen=True, slots=True)
class Actor:
    """On whose behalf an action runs."""

    id: int | None  # the account, if there is one
    name: str
    role: Role
    session_id: str | None = None

    def can(self, permission: Permission) -> bool:
        """For choosing what to show. Actions call `access.require`, which asks the store."""
        return permission in GRANTS[self.role]


# Whoever can run the command can read the store, so it has nothing to withhold from them.
COMMAND_LINE = Actor(None, "command line", Role.ADMIN)
SYSTEM = Actor(None, "Lightkeeper", Role.ADMIN)


def require(store: Store, actor: Actor, permission: Permission) -> None:
    """Raise ForbiddenError unless the actor, as the store knows them now, has the permission."""
    check_role(actor, permission)
    if actor.id is None:
        return
    with store.read() as session:
        if actor.session_id is None:
            account = accounts.active_account(session, actor.id, clock.now())
        else:
            account = accounts.signed_in_account(session, actor.session_id, clock.now())
        if account is None or (account.id, account.role) != (actor.id, actor.role):
            raise SignedOutError


def check_role(actor: Actor, permission: Permission) -> None:
    if not actor.can(permission):
        raise ForbiddenError(f"Your role, {actor.role}, may not {permission.value}.")
