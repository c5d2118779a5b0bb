"""What can go wrong with the database itself, as a cause and a remedy for its operator.

The words are ours, since a driver's can quote a row or a host.
"""

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

FULL = "The store's disk is full, or refuses to be written. Free some space, then try again."
LOCKED = "Another program has kept the store locked. Close it, then try again."
UNREACHABLE = "The store cannot be reached. Check that PostgreSQL is running, then try again."
CROWDED = "The store has no connection to spare. Try again in a moment."
_DAMAGED = "The store is damaged, or is not a database. Check LIGHTKEEPER_DB, or restore a backup."
_READ_ONLY = "The store may not be written. Check its permissions, and that it is no standby."
_UNOPENED = "The store's file cannot be opened. Check its path, its permissions and its disk."

# By the start of SQLite's name for the error, or of PostgreSQL's SQLSTATE.
_BY_CODE = {
    ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_FSYNC"): FULL,
    ("53100",): FULL,
    ("SQLITE_BUSY", "SQLITE_LOCKED", "55P03"): LOCKED,
    ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002"): _DAMAGED,
    ("SQLITE_READONLY", "SQLITE_PERM", "25006", "42501"): _READ_ONLY,
    ("SQLITE_CANTOPEN", "SQLITE_IOERR"): _UNOPENED,
    ("08", "57P"): UNREACHABLE,
}


class StoreError(Exception):
    """The database cannot be used. The message names the cause and holds no secret."""


def is_busy(error: DBAPIError) -> bool:
    """Whether SQLite gave up waiting for another connection's lock."""
    return str(getattr(error.orig, "sqlite_errorname", "")).startswith("SQLITE_BUSY")


def explain_failure(error: DBAPIError, *, to_operator: bool = False) -> str | None:
    """None where the database is sound and the statement is at fault.

    The operator also hears why a connection failed, which names the host and the user.
    """
    cause = error.orig
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    for prefixes, words in _BY_CODE.items():
        if code.startswith(prefixes):
            return words
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    if code or not hasattr(cause, "sqlstate"):
        return f"The store cannot be used ({code or type(cause).__name__})."
    # With no SQLSTATE it comes from the connection, and not from a row.
    first_line = " ".join(str(cause).partition("\n")[0].split())
    return f"{UNREACHABLE} ({first_line})" if to_operator else UNREACHABLE
