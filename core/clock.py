"""The product's one clock. Call it as `clock.now()`, so that a test or a replay can move it."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
