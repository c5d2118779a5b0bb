"""Holds on flagged words, whom each audit entry is about, and which cases an alert covered."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    add_holds()
    hold_earlier_cases()
    say_whom_entries_are_about()
    tie_alerts_to_cases()


def add_holds() -> None:
    op.create_table(
        "holds",
        sa.Column(
            "case_id",
            sa.Integer(),
            sa.ForeignKey("cases.id", name="fk_holds_case_id"),
            nullable=False,
        ),
        sa.Column("ground", sa.Text(), nullable=False),
        sa.Column("counted_from", _TIME),
        sa.PrimaryKeyConstraint("case_id", name="pk_holds"),
    )
    op.create_table(
        "hold_extensions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column(
            "person_id",
            sa.Integer(),
            sa.ForeignKey("people.id", name="fk_hold_extensions_person_id"),
            nullable=False,
        ),
        sa.Column(
            "account_id",
            sa.Integer(),
            sa.ForeignKey("accounts.id", name="fk_hold_extensions_account_id"),
            nullable=False,
        ),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("until", _TIME, nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("replaced", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_hold_extensions"),
    )
    op.create_index("ix_hold_extensions_person_id", "hold_extensions", ["person_id"])


def hold_earlier_cases() -> None:
    """Each is counted from its last closing as a crisis or as escalated. Level 0 is crisis."""
    op.execute(
        """
        INSERT INTO holds (case_id, ground, counted_from)
        SELECT case_id, min(ground), CASE WHEN count(closed_at) = count(*) THEN max(closed_at) END
        FROM (
            SELECT id AS case_id, 'crisis' AS ground, closed_at FROM cases WHERE level = 0
            UNION ALL SELECT id, 'escalated', closed_at FROM cases WHERE escalated
            UNION ALL SELECT case_id, 'crisis', closed_at FROM past_spells
                WHERE level = 0 AND closed_at IS NOT NULL
            UNION ALL SELECT case_id, 'crisis', since FROM flags WHERE peak = 0
            UNION ALL SELECT case_id, 'escalated', told_at FROM escalations
        ) AS grounds
        GROUP BY case_id
        """
    )


def say_whom_entries_are_about() -> None:
    about_a_message = sa.text("message_id IS NOT NULL")
    op.create_index(
        "ix_audit_message_id",
        "audit",
        ["message_id"],
        sqlite_where=about_a_message,
        postgresql_where=about_a_message,
    )
    members = op.create_table(
        "audit_members",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("audit_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("person_id", "audit_id", name="pk_audit_members"),
    )
    op.create_index("ix_audit_members_audit_id", "audit_members", ["audit_id"])
    op.create_table(
        "audit_exports",
        sa.Column("audit_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("members", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("audit_id", name="pk_audit_exports"),
    )
    op.create_table(
        "merged_people",
        sa.Column("former_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column(
            "person_id",
            sa.Integer(),
            sa.ForeignKey("people.id", name="fk_merged_people_person_id"),
            nullable=False,
        ),
        sa.PrimaryKeyConstraint("former_id", name="pk_merged_people"),
    )
    op.create_index("ix_merged_people_person_id", "merged_people", ["person_id"])
    audit = sa.table("audit", sa.column("id"), sa.column("topic"), sa.column("details", sa.JSON))
    earlier = sa.select(audit.c.id, audit.c.details).where(
        audit.c.topic.in_(["person", "note", "reveal"])
    )
    op.bulk_insert(
        members,
        [
            {"person_id": person_id, "audit_id": audit_id}
            for audit_id, details in op.get_bind().execute(earlier)
            if (person_id := details.get("person_id") or details.get("person"))
        ],
    )


def tie_alerts_to_cases() -> None:
    op.create_table(
        "case_alerts",
        sa.Column(
            "case_id",
            sa.Integer(),
            sa.ForeignKey("cases.id", name="fk_case_alerts_case_id"),
            nullable=False,
        ),
        sa.Column(
            "alert_id",
            sa.Integer(),
            sa.ForeignKey("alerts.id", name="fk_case_alerts_alert_id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("case_id", "alert_id", name="pk_case_alerts"),
    )
    op.execute(
        "INSERT INTO case_alerts SELECT case_id, id, created_at FROM alerts "
        "WHERE case_id IS NOT NULL"
    )
    op.add_column("alerts", sa.Column("sent_to_removed_at", _TIME))
