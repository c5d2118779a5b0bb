"""What an admin may change about signing in."""

from pydantic import Field

from core.settings.stored import StoredSettings


class SignInSettings(StoredSettings):
    key = "sign_in"

    session_hours: int = Field(
        default=14,
        ge=1,
        le=720,
        title="Hours until a sign-in ends",
        description="Make it longer than a shift. It applies from each person's next sign-in.",
    )
