"""Whether the store is as the migrations made it, and can be read to the end."""

import re

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError

from db.service.backup_files import driver_of, is_sound
from db.service.backup_rows import SEQUENCES
from db.tables import metadata
from db.tables.threads import INDEX_TABLE

_NAMES = {
    "sqlite": """
        SELECT name FROM sqlite_master
        UNION SELECT tbl_name || '.' || field.name
        FROM sqlite_master AS part, pragma_table_xinfo(part.name) AS field WHERE part.type = 'table'
    """,
    "postgresql": """
        SELECT relname::text FROM pg_class LEFT JOIN pg_index ON indexrelid = pg_class.oid
        WHERE pg_table_is_visible(pg_class.oid) AND indisvalid IS NOT false
        UNION SELECT tgname FROM pg_trigger
        WHERE pg_table_is_visible(tgrelid) AND tgenabled <> 'D'
        UNION SELECT attrelid::regclass || '.' || attname FROM pg_attribute
        WHERE pg_table_is_visible(attrelid)
    """,
}


def missing_parts(connection: Connection) -> list[str]:
    """The names of tables, columns, indexes and triggers that are gone, invalid or turned off."""
    dialect = connection.dialect.name
    wanted = {INDEX_TABLE, *metadata.tables}
    for table in metadata.tables.values():
        wanted.update(map(str, table.columns))
        wanted.update(str(index.name) for index in table.indexes)
        for statement in table.info.get("ddl", {}).get(dialect, []):
            wanted.update(re.findall(r"^CREATE (?:TRIGGER|INDEX) (\w+)", statement))
    return sorted(wanted - set(connection.exec_driver_sql(_NAMES[dialect]).scalars()))


def may_write(connection: Connection) -> bool:
    """SQLite's side of this is the mode of its files."""
    if connection.dialect.name == "sqlite":
        return True
    query = """
        SELECT has_table_privilege('settings', 'INSERT') AND NOT pg_is_in_recovery()
            AND current_setting('default_transaction_read_only') = 'off'
    """
    return bool(connection.exec_driver_sql(query).scalar())


def sequences_behind(connection: Connection) -> list[str]:
    """Tables whose rows were copied in by a tool that left their sequences alone."""
    if connection.dialect.name == "sqlite":
        return []
    return [
        table
        for table, column, sequence in connection.exec_driver_sql(SEQUENCES).all()
        if connection.exec_driver_sql(
            f'SELECT max("{column}") > coalesce(pg_sequence_last_value(%s), 0) FROM "{table}"',
            (sequence,),
        ).scalar()
    ]


def is_undamaged(connection: Connection) -> bool:
    if connection.dialect.name == "sqlite":
        return is_sound(driver_of(connection)) and not (
            connection.exec_driver_sql("PRAGMA foreign_key_check").first()
        )
    # PostgreSQL checks each page as it reads it. Its own deeper checks need a superuser.
    connection.exec_driver_sql(
        "SET LOCAL enable_indexonlyscan = off; SET LOCAL enable_indexscan = off;"
        "SET LOCAL enable_bitmapscan = off; SET LOCAL statement_timeout = 0"
    )
    try:
        for table in inspect(connection).get_table_names():
            connection.exec_driver_sql(f'SELECT count(*) FROM "{table}"')
    except DBAPIError as error:
        if (getattr(error.orig, "sqlstate", None) or "").startswith("XX"):
            return False
        raise
    return True
