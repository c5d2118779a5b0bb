"""The ways in which someone is turned away."""

from core.errors import ForbiddenError, LightkeeperError


class SignedOutError(ForbiddenError):
    def __init__(self) -> None:
        super().__init__("Your sign-in has ended. Sign in again.")


class SignInError(LightkeeperError):
    """The password, link or identity does not open an account."""


class TooManyAttemptsError(SignInError):
    """Sign-in is paused for this username or address."""
