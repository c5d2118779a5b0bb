"""Every module that declares tables, so that `metadata` is whole."""

import db.accounts.tables
import db.alerts.tables
import db.audit.tables
import db.cases.tables
import db.cases.team_tables
import db.coding.tables
import db.export.tables
import db.forgetting.tables
import db.forum.tables
import db.imports.tables
import db.jobs.tables
import db.overview.tables
import db.reports.tables
import db.research.tables
import db.scoring.tables
import db.search.tables
import db.serving.tables
import db.settings
import db.sources.tables  # noqa: F401
from db.base import Base

metadata = Base.metadata
