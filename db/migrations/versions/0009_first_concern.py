"""What each case was first about, which the monthly report counts."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("first_spells", sa.Column("concern", sa.Text()))
    cases = sa.table("cases", sa.column("id"), sa.column("concerns", sa.JSON))
    first = sa.table("first_spells", sa.column("case_id"), sa.column("concern"))
    leading = sa.select(cases.c.concerns[0].as_string()).where(cases.c.id == first.c.case_id)
    op.execute(first.update().values(concern=leading.scalar_subquery()))
