"""Why an action on a case was refused."""

from core.errors import ConflictError, InvalidInputError


class CaseChanged(ConflictError):
    """Someone else acted first, or the case is no longer as it was shown."""


class CaseError(InvalidInputError):
    """The action does not fit the case, or what was typed cannot be used."""
