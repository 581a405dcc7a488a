"""A memory as its owner holds it: the tables, and what acts on all of them by their rules."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

from wearbuddy.errors import StoreError, Unavailable
from wearbuddy.files.archive import Member
from wearbuddy.records.memories import Forgotten
from wearbuddy.store.compaction import sweep
from wearbuddy.store.database import DATABASE, require_memory_in
from wearbuddy.store.forgetting import UNSCRUBBED, scrub
from wearbuddy.store.rules import RULES, NoStep
from wearbuddy.store.spans import Span
from wearbuddy.store.tables import Tables

# "create" makes the memory if there is none, and "write" takes a mistyped folder for an error.
Access: TypeAlias = Literal["create", "write", "read"]
_OWN_NAMES = (DATABASE, "segments", "token", "service.json", "cores.lock", "keys", "tls", "sent.")


class Store(Tables):
    """Only one process at a time can hold a memory for writing."""

    def __init__(self, folder: Path, access: Access = "create", *, durable: bool = True) -> None:
        writable = access != "read"
        self.epoch = 0  # raised by each erasure
        if access == "write":
            require_memory_in(folder)
        with ExitStack() as stack:
            if writable:
                stack.callback(os.close, _lock_folder(folder))
            super().__init__(folder, writable=writable, durable=durable)
            stack.callback(super().close)
            if writable:
                self.segments.files.folder.mkdir(mode=0o700, exist_ok=True)
                self._tidy()
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    @property
    def bytes_used(self) -> int:
        return self.segments.bytes_used + self.database.path.stat().st_size

    @contextmanager
    def still_in(self, epoch: int) -> Iterator[None]:
        """A transaction for the result of work that began in `epoch`, and may rest on what has been erased since."""
        with self.database.transaction():
            if epoch != self.epoch:
                raise Unavailable("Something was forgotten meanwhile, so the result was dropped. Try again.")
            yield

    def forget(self, span: Span) -> Forgotten:
        """Removes all that was seen in `span` or drew on it, leaving no trace in the files."""
        removed = {}
        with self._erasing():
            summaries = self._count_summaries()
            for table, rule in RULES.items():
                if not isinstance(rule.forget, NoStep):
                    removed[table] = rule.forget(self, span)
            summaries -= self._count_summaries()
        return Forgotten(
            frames=removed["frames"],
            summaries=summaries,
            answers=removed["exchanges"],
            bank_clips=removed["bank_clips"],
            notes=removed["notes"],
        )

    def forget_subject(self, name: str) -> None:
        with self._erasing():
            self.bank.remove_clips({clip.id for clip in self.bank.subject(name).clips})

    def thin(self) -> int:
        """Frees some room, and returns how many rows that cost."""
        with self._removing():
            return sum(rule.quota(self) for rule in RULES.values() if not isinstance(rule.quota, NoStep))

    def export(self) -> Iterator[Member]:
        """Everything remembered, as the files of an archive."""
        for rule in RULES.values():
            if not isinstance(rule.export, NoStep):
                yield from rule.export(self)

    @contextmanager
    def _erasing(self) -> Iterator[None]:
        with self._removing():
            self.epoch += 1
            self.database.set_flag(UNSCRUBBED, True)
            yield

    @contextmanager
    def _removing(self) -> Iterator[None]:
        with self.database.lock:
            try:
                with self.database.transaction():
                    yield
            finally:
                self._tidy()

    def _tidy(self) -> None:
        """Clears up after a removal, also one that a crash interrupted."""
        sweep(self)
        scrub(self.database)

    def _count_summaries(self) -> int:
        return int(self.database.value("SELECT count(*) FROM notes WHERE source = 'summary'"))


def _lock_folder(folder: Path) -> int:
    """Takes the writer's lock, which the kernel drops with its holder, however that ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that holds other things too is not ours to close. The files in it are private either way.
        if all(path.name.startswith(_OWN_NAMES) for path in folder.iterdir()):
            folder.chmod(0o700)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise StoreError(f"Cannot keep a memory in {folder}: {error.strerror}. Choose another folder.") from error
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        os.close(descriptor)
        raise StoreError(f"Another wearbuddy is using {folder}. Stop it, or set another WEARBUDDY_HOME.") from error
    return descriptor
