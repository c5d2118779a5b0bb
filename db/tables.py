"""Every module that declares tables, so that `metadata` is whole."""

import db.accounts.tables
import db.audit.tables
import db.forum.tables
import db.scoring.tables
import db.settings  # noqa: F401
from db.base import Base

metadata = Base.metadata
