"""Which schema a database has, and moving it to a later one."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from db.errors import StoreError
from db.service.backup_files import is_backup

VERSION_TABLE = "lightkeeper_version"
MIGRATIONS = Path(__file__).parent / "migrations"


def known_versions() -> list[str]:
    """Oldest first. Read from the file names, because importing Alembic slows every command."""
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def version_of(connection: Connection) -> str | None:
    """None for an empty database. One that this release must not touch is refused."""
    if connection.dialect.name == "postgresql":
        _check_encoding(connection)
    elif is_backup(connection):
        raise StoreError(
            "This file is a backup, which using it as a store would spoil. Point LIGHTKEEPER_DB at "
            "a new place, and run `lightkeeper restore` on the file."
        )
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if VERSION_TABLE not in tables:
        raise StoreError(
            f"This database was not made by Lightkeeper (it has a table named {tables[0]!r}), so "
            "it was left untouched. Point LIGHTKEEPER_DB at a new or empty database."
        )
    return known_version(connection, "store")


def known_version(connection: Connection, noun: str) -> str:
    version = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
    known = known_versions()
    if version not in known:
        raise StoreError(
            f"This {noun} is from a newer Lightkeeper (schema {version}, where this one knows "
            f"{known[-1]}), so it was left untouched. Upgrade Lightkeeper."
        )
    return version


def migrate(connection: Connection, version: str = "head") -> None:
    """Inside the caller's transaction, so that all of it happens or none."""
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":  # unlike other writes, these read whole tables
        connection.exec_driver_sql(
            "SET LOCAL enable_seqscan = on; SET LOCAL statement_timeout = 0;"
            "SET LOCAL maintenance_work_mem = '256MB'"
        )
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, version)


def gather_statistics(connection: Connection) -> None:
    """PostgreSQL has none for new tables or indexed expressions, and would plan pages badly."""
    if connection.dialect.name == "postgresql":
        for table in inspect(connection).get_table_names():
            connection.exec_driver_sql(f'ANALYZE "{table}"')


def _check_encoding(connection: Connection) -> None:
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):  # the second stores any bytes
        raise StoreError(
            f"This database's encoding, {encoding}, cannot hold all that people write. "
            "Make one with `createdb --encoding UTF8 --template template0`."
        )
