import os
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from support.live import all_bytes
from support.stored import FIXTURES
from wearbuddy import StoreError
from wearbuddy.store import database, migrations
from wearbuddy.store.folder import DATABASE
from wearbuddy.store.spans import Span
from wearbuddy.store.store import Store
from wearbuddy.store.tables import Tables

FIRST_STARTED = 1748854800
SECOND_STARTED = 1748862000


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FIXTURES / "store-format-1", tmp_path / "old")


def dump(folder):
    with closing(sqlite3.connect(folder / DATABASE)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%words%'")
        rows = {name: connection.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables.fetchall()}
        return migrations.format_of(connection), rows


def without_flags(dumped):
    """Those of earlier formats are taken over one by one, after the migration."""
    number, rows = dumped
    return number, rows | {"flags": []}


def open_and_die(folder, steps):
    """Opens a store in a child, which is killed after SQLite has run so many steps. False if it finished first."""
    child = os.fork()
    if child == 0:
        ticks = count()
        connect = database._connect

        def doomed(uri):
            connection = connect(uri)
            connection.execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the files
            connection.set_progress_handler(lambda: next(ticks) == steps and os.kill(os.getpid(), signal.SIGKILL), 200)
            return connection

        database._connect = doomed
        try:
            Store(folder, durable=False)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_step_leaves_one_format_whole(old, tmp_path):
    before = dump(old)
    migrated = shutil.copytree(old, tmp_path / "migrated")
    Store(migrated).close()
    after = dump(migrated)
    assert (before[0], after[0]) == (1, migrations.FORMAT)
    whole = [before, after]
    for number in range(2, migrations.FORMAT + 1):
        with closing(sqlite3.connect(shutil.copytree(old, tmp_path / f"{number}") / DATABASE)) as connection:
            connection.execute("PRAGMA foreign_keys = ON")
            migrations.migrate(connection, until=number)
        whole.append(dump(tmp_path / f"{number}"))
    for steps in count():
        copy = shutil.copytree(old, tmp_path / f"killed-{steps}")
        if not open_and_die(copy, steps):
            break
        assert without_flags(dump(copy)) in map(without_flags, whole)
        Store(copy, durable=False).close()
        assert dump(copy) == after
        shutil.rmtree(copy)
    assert steps > 20


def test_a_migration_that_fails_changes_nothing_and_says_why(old):
    with closing(sqlite3.connect(old / DATABASE)) as connection:
        connection.execute("CREATE INDEX in_the_way ON bank_clips (end_t)")  # it stops one of the last statements
    before = dump(old)
    with pytest.raises(StoreError, match="in_the_way"):
        Store(old)
    assert dump(old) == before


def test_reading_an_older_format_leaves_it_as_it_is(old):
    before = (old / DATABASE).read_bytes()
    with closing(Tables(old)) as reader:
        assert len(reader.notes.within(Span())) == 9
    assert (old / DATABASE).read_bytes() == before


def test_migrated_summaries_are_found_by_their_words_and_can_be_forgotten_without_trace(old):
    with closing(sqlite3.connect(old / DATABASE)) as connection, connection:
        connection.execute("UPDATE summaries SET text = 'A zebracorn.' WHERE recording = 2")
    with closing(Store(old)) as store:
        (note,) = store.notes.search(["zebracorns"], Span(), 5)
        assert (note.source, note.level, note.t, note.end_t, note.wall) == ("summary", "window", 0, 2, SECOND_STARTED)
        assert note.frames
        store.forget(Span(SECOND_STARTED + 1, SECOND_STARTED + 1))
        assert b"zebrac" not in all_bytes(old)


@pytest.mark.parametrize(
    ("wall", "answers_left", "subjects_left"),
    [
        (FIRST_STARTED + 10, "456", 3),  # the first answer's evidence, so its two follow-ups go too
        (FIRST_STARTED + 1220, "1456", 3),
        (SECOND_STARTED + 41, "1234", 2),  # the kettle was taught from it, and answers 5 and 6 speak of the kettle
    ],
)
def test_what_old_rows_came_from_is_carried_over(old, wall, answers_left, subjects_left):
    with closing(Store(old)) as store:
        store.forget(Span(wall, wall))
        left = "".join(str(each.answer.id) for each in store.history.newest())
        assert left == answers_left
        assert len(store.bank.names()) == subjects_left


def test_a_subject_stored_with_my_in_its_name_is_found_by_any_form_of_it(old):
    with closing(Store(old)) as store:
        assert {store.bank.subject(name).name for name in ("my mug", "mug", "my my mug")} == {"my mug"}
        store.forget_subject("my mug")
        assert "my mug" not in store.bank.names()
