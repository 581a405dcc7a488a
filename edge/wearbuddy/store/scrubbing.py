"""Wiping the traces of deleted rows from the database's files.

SQLite zeroes a row that it deletes, and a page that it frees. But a row that once moved between pages may have left a
copy in a page's unused part, and a word index keeps a deleted row's words. So each table that lost words or pictures is
emptied and filled again, which frees all its pages. The frames' table has neither, so its size costs nothing here.
"""

from collections.abc import Iterable

from wearbuddy.errors import StoreError
from wearbuddy.store.database import Database

_PREFIX = "unscrubbed"  # of a flag. Alone, as earlier formats left it, it stands for every table.


def mark_unscrubbed(database: Database, tables: Iterable[str]) -> None:
    for table in tables:
        database.set_flag(f"{_PREFIX} {table}", True)


def unscrubbed(database: Database) -> list[str]:
    flags = database.column("SELECT name FROM flags WHERE name LIKE ? || '%'", _PREFIX)
    if _PREFIX in flags:
        return database.tables()
    return [flag.removeprefix(f"{_PREFIX} ") for flag in flags]


def scrub(database: Database) -> None:
    """Rewrites the tables that are marked, and then empties the log."""
    tables = unscrubbed(database)
    if not tables:
        return
    with database.lock:
        database.rows("PRAGMA foreign_keys = OFF")
        try:
            with database.transaction():
                for table in tables:
                    _rewrite(database, table)
        finally:
            database.rows("PRAGMA foreign_keys = ON")
        blocked = database.value("PRAGMA wal_checkpoint(TRUNCATE)")
        if blocked:
            raise StoreError("Another program is reading the memory, so its log cannot be wiped. Close that and retry.")
        database.rows("DELETE FROM flags WHERE name LIKE ? || '%'", _PREFIX)


def _rewrite(database: Database, table: str) -> None:
    triggers = database.rows("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?", table)
    for name, _ in triggers:
        database.rows(f"DROP TRIGGER {name}")
    database.rows(f"CREATE TEMP TABLE held AS SELECT * FROM {table}")
    database.rows(f"DELETE FROM {table}")
    database.rows(f"INSERT INTO {table} SELECT * FROM held")
    database.rows("DROP TABLE held")
    for _, definition in triggers:
        database.rows(definition)
    index = f"{table}_words"
    if index in database.word_indexes():
        database.rows(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
