"""How long members' words are kept."""

from datetime import datetime, timedelta

from pydantic import Field

from core import clock
from core.settings.stored import StoredSettings


class RetentionSettings(StoredSettings):
    key = "retention"

    keep_days: int = Field(
        default=0,
        ge=0,
        le=36500,
        title="Days to keep members' words",
        description="Counted from when a message was written or last edited. 0 keeps them all.",
    )

    def cutoff(self) -> datetime | None:
        return clock.now() - timedelta(days=self.keep_days) if self.keep_days else None
