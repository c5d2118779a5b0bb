"""Every table of the store. Importing any of them declares all, so that `metadata` is whole."""

from db.tables import (  # noqa: F401
    accounts,
    alerts,
    cases,
    children,
    forum,
    members,
    reporting,
    scoring,
    service,
    sources,
    threads,
)
from db.tables.base import Base

metadata = Base.metadata
