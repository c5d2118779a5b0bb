"""Every module that declares tables, so that `metadata` is whole."""

import db.accounts.tables
import db.audit.tables
import db.forgetting.tables
import db.forum.tables
import db.scoring.tables
import db.settings
import db.sources.tables  # noqa: F401
from db.base import Base

metadata = Base.metadata
