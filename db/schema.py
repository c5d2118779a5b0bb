"""Creating and upgrading the schema, of Lightkeeper's own databases only."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from db.engine import writing
from db.errors import StoreError

VERSION_TABLE = "lightkeeper_version"
MIGRATIONS = Path(__file__).parent / "migrations"


def known_versions() -> list[str]:
    """Oldest first. Read from the file names, because importing Alembic slows every command."""
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def prepare(engine: Engine) -> None:
    """Bring the database up to date, or refuse it untouched."""
    with engine.connect() as connection:
        current = _is_current(connection)
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        else:
            _check_encoding(connection)
    if not current:
        with writing(engine) as session:
            if not _is_current(session.connection()):  # another process may have come first
                _upgrade(session.connection())


def _is_current(connection: Connection) -> bool:
    tables = inspect(connection).get_table_names()
    if not tables:
        return False
    if VERSION_TABLE not in tables:
        raise StoreError(
            f"This database was not made by Lightkeeper (it has a table named {tables[0]!r}), so "
            "it was left untouched. Point LIGHTKEEPER_DB at a new or empty database."
        )
    version = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    known = known_versions()
    if version not in known:
        raise StoreError(
            f"This store is from a newer Lightkeeper (schema {version}, where this one knows "
            f"{known[-1]}), so it was left untouched. Upgrade Lightkeeper."
        )
    return bool(version == known[-1])


def _check_encoding(connection: Connection) -> None:
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):  # the second stores any bytes
        raise StoreError(
            f"This database's encoding, {encoding}, cannot hold all that people write. "
            "Make one with `createdb --encoding UTF8 --template template0`."
        )


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
