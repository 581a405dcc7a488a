"""The operations that are crashed into, each on a copy of one small memory."""

import shutil
from collections.abc import Callable
from contextlib import closing, contextmanager
from typing import NamedTuple

from support.stored import FIXTURES
from support.world import World, footage, view
from wearbuddy import Settings
from wearbuddy.api.card_import import CardImport
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.sources.frame import to_jpeg
from wearbuddy.store.backup import back_up, restore
from wearbuddy.store.folder import locked
from wearbuddy.store.reindexing import Reindexed
from wearbuddy.store.store import Store, prepare_folder
from wearbuddy_models.cancellation import Cancellation

STARTED = 1.7e9
SECRET_WORD = "zebracorn"
SECRET_PICTURE = to_jpeg(view("cat"))[-150:]


def remember_a_morning(scene):
    """The secrets are in the seconds from 8 to 13, which lie across two segments."""
    with closing(LocalRuntime(Settings(), scene / "memory")) as runtime:
        runtime.recorder.begin("morning", STARTED)
        world = World(runtime).see("mug", 8).see("cat", 5)
        world.ask(f"Remember this as my {SECRET_WORD}")
        world.ask(f"Is that my {SECRET_WORD}?")
        world.see("door", 11)
        world.ask("What is this?")
        runtime.teach("keys", "object", [footage(view("keys"))])
        runtime.finish_recording()
    back_up(scene / "memory", scene / "backup.zip")
    (scene / "photos").mkdir()
    for number, thing in enumerate(["keys", "stove", "door"] * 3):
        view(thing).save(scene / "photos" / f"{number}.png")


def the_morning(scene, folder):
    shutil.copytree(scene / "memory", folder)


def format_1(_scene, folder):
    shutil.copytree(FIXTURES / "store-format-1", folder)


def nothing(_scene, folder):
    folder.mkdir()


@contextmanager
def runtime_on(folder):
    runtime = LocalRuntime(Settings(), folder)
    runtime.recorder.begin("afternoon", STARTED + 1000)
    World(runtime).see("wall")
    yield runtime


@contextmanager
def folder_alone(folder):
    yield folder


def observe(runtime, _scene):
    for t in range(round(runtime.recorder.t) + 1, 8):
        runtime.observe(view("stove"), t)


def age(runtime, _scene):
    """Every segment goes through every step, until only evidence and the newest frames are left."""
    while len(runtime.store.segments.select("WHERE age < 3")) > 1:
        runtime.store.age(1)


def reindex(runtime, _scene):
    store = runtime.store
    for segment in store.segments.not_indexed_by("another"):
        vectors = {slot.id: store.segments.vectors(slot.id) for slot in store.segments.slots(segment.id)}
        store.reindex(Reindexed(segment.id, "another", vectors), Cancellation())


def restore_backup(folder, scene):
    with locked(folder):
        prepare_folder(folder)
        if not (folder / "segments" / "1.jpegs").exists():
            restore(scene / "backup.zip", folder)


def unless_done(runtime, question):
    if question not in [past.question for past in runtime.history()]:
        runtime.ask(question)


def delete_subject(runtime, _scene):
    if runtime.store.bank.knows(SECRET_WORD):
        runtime.delete_subject(SECRET_WORD)


class Operation(NamedTuple):
    """`act` can be run again, to finish the work. One that is `atomic` is done whole or not at all."""

    act: Callable
    atomic: bool = True
    secrets: tuple[bytes, ...] = ()
    start: Callable = the_morning
    opened: Callable = runtime_on


_BOTH = (SECRET_WORD.encode(), SECRET_PICTURE)
OPERATIONS = {
    "observe": Operation(observe, atomic=False),
    "ask": Operation(lambda runtime, _: unless_done(runtime, "Where did I see the mug?")),
    "teach": Operation(lambda runtime, _: unless_done(runtime, "Remember this as my wall")),
    "forget": Operation(lambda runtime, _: runtime.forget(STARTED + 8, STARTED + 13, everything=False), secrets=_BOTH),
    "forget-all": Operation(lambda runtime, _: runtime.forget(None, None, everything=True), secrets=_BOTH),
    "delete-subject": Operation(delete_subject, secrets=(SECRET_WORD.encode(),)),
    "ageing": Operation(age, atomic=False),
    "re-indexing": Operation(reindex, atomic=False),
    "import": Operation(
        lambda runtime, scene: CardImport([scene / "photos"], 1, STARTED - 99).run(runtime), atomic=False
    ),
    "migration": Operation(lambda folder, _: Store(folder).close(), start=format_1, opened=folder_alone),
    "restore": Operation(restore_backup, start=nothing, opened=folder_alone),
}
