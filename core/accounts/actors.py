"""On whose behalf an action runs."""

from dataclasses import dataclass

from core.accounts.permissions import GRANTS, Permission, Role


@dataclass(frozen=True, slots=True)
class Actor:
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
