"""Turning the clips that were taught into bank entries."""

from collections.abc import Iterator

from wearbuddy.bank.likeness import Likeness, noun_of
from wearbuddy.engines.engine import Commission, Engine
from wearbuddy.engines.jobs import BuildJob
from wearbuddy.reasoning.chores import Product, Progress
from wearbuddy.records.subjects import Clip, Operation, Subject
from wearbuddy.store.tables import Tables
from wearbuddy_models.cancellation import Cancellation


class Studying:
    name = "Studying a taught clip"
    module = "bank"
    in_order = False

    def __init__(self, engine: Engine, likeness: Likeness, store: Tables) -> None:
        self._engine = engine
        self._likeness = likeness
        self._store = store

    def due(self, progress: Progress) -> Iterator[tuple[str, int]]:
        if self._engine.takes_bank_work:
            yield from self._store.bank.waiting()

    def do(self, target: tuple[str, int], cancel: Cancellation) -> Product:
        name, clip_id = target
        subject = self._store.bank.subject(name)
        (clip,) = (clip for clip in subject.clips if clip.id == clip_id)
        merge = self._engine.run(BuildJob(subject=subject, clip=clip), Commission(cancel))
        operations = tuple(self._signed(operation, subject, clip, cancel) for operation in merge.operations)
        return [merge.model_copy(update={"operations": operations})]

    def reset(self) -> None:
        """The engine holds a clip's progress."""

    def _signed(self, operation: Operation, subject: Subject, clip: Clip, cancel: Cancellation) -> Operation:
        """Adds a signature, so that memory can be searched by picture whichever form built the entry."""
        anchor = operation.anchor
        if anchor is None or not set(anchor.frames) <= set(clip.frames):
            return operation
        noun = noun_of(subject, anchor.descriptor) if subject.kind in ("object", "person") else None
        return operation.model_copy(update={"anchor": self._likeness.signed(anchor, noun, cancel)})
