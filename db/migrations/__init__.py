"""Alembic migrations. They import no application code."""
