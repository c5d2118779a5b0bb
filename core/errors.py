"""Errors for the person at the keyboard. They name cause and remedy, and quote no member."""


class LightkeeperError(Exception):
    """Its message is fit to show and to log."""


class InvalidInputError(LightkeeperError):
    """A file, option or form value cannot be used."""


class TooLargeError(InvalidInputError):
    """A request is past a stated limit."""


class NotFoundError(LightkeeperError):
    """There is no such object."""


class ForbiddenError(LightkeeperError):
    """The person's role does not allow this."""


class ConflictError(LightkeeperError):
    """Someone else acted first, or the object changed since it was shown."""


class UnavailableError(LightkeeperError):
    """The store or the models cannot be used just now."""


class BusyError(LightkeeperError):
    """As much work is in hand as is allowed at once."""


class StoreUnreadableError(UnavailableError):
    """Not even a query works, so a page that failed is worth drawing again once one does."""


class SignedOutError(ForbiddenError):
    def __init__(self) -> None:
        super().__init__("Your sign-in has ended. Sign in again.")


class SignInError(LightkeeperError):
    """The password, link or identity does not open an account."""


class TooManyAttemptsError(SignInError):
    """Sign-in is paused for this username or address."""


class CaseChanged(ConflictError):
    """Someone else acted first, or the case is no longer as it was shown."""


class CaseError(InvalidInputError):
    """The action does not fit the case, or what was typed cannot be used."""
