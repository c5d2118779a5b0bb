"""What an admin may change about research."""

from pydantic import Field

from core.settings.stored import StoredSettings

INDIVIDUALS_OFF = "Results about individuals are off. An admin can allow them in Settings."


class ResearchSettings(StoredSettings):
    key = "research"

    individuals: bool = Field(
        default=False,
        title="Allow results about individuals",
        description="Turning this off also hides those that were worked out earlier.",
    )
