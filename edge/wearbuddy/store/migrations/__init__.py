"""The store's formats. `N.sql` turns format N - 1 into format N, and a new store is made by running them all.

A released migration is never edited: a change to the tables is a new file, and a rule in rules.py for each new table.
"""

import sqlite3
from importlib.resources import files

from wearbuddy.secrecy import is_private
from wearbuddy.store.word_index import add_functions

FORMAT = 9


def format_of(connection: sqlite3.Connection) -> int:
    (number,) = connection.execute("PRAGMA user_version").fetchone()
    return int(number)


def migrate(connection: sqlite3.Connection, until: int = FORMAT) -> None:
    """Brings a database to the format `until`. Each step is one transaction, so a kill leaves a whole format."""
    connection.create_function("is_private", 2, is_private, deterministic=True)
    add_functions(connection)
    for number in range(format_of(connection) + 1, until + 1):
        script = files(__name__).joinpath(f"{number}.sql").read_text(encoding="utf-8")
        with connection:  # rolls a failed step back
            connection.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")
