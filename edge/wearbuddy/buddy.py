"""The Python API."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from PIL import Image, ImageOps

from wearbuddy.bank.entries import Kind
from wearbuddy.bank.lessons import live_footage, read_footage
from wearbuddy.capture.gaze import read_gaze
from wearbuddy.capture.photo import shrink, to_rgb
from wearbuddy.capture.recording import open_recording, require_within
from wearbuddy.clock import parse_time
from wearbuddy.errors import InputError
from wearbuddy.files.questions import read_questions
from wearbuddy.records import Answer, Evidence, Feedback, Question, QuestionId
from wearbuddy.runtime.pipeline import Pipeline
from wearbuddy.runtime.replay import Player
from wearbuddy.settings import Settings
from wearbuddy_models.prompt import Picture

PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[float], None]


class Buddy:
    """Remembers what it is shown and answers questions about it, in this process and on one thread at a time.

    Its memory is temporary unless `memory` names a folder. A temporary one starts with a copy of the wearer's bank.
    The first use downloads and exports the models.
    """

    def __init__(self, settings: Settings | None = None, *, memory: PathLike | None = None) -> None:
        self._open: Pipeline | None = Pipeline(settings or Settings(), Path(memory).expanduser() if memory else None)
        if not memory:
            self._open.borrow_bank(self._open.settings.home)

    def __enter__(self) -> "Buddy":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._open:
            self._open.close()
            self._open = None

    def watch(
        self,
        source: PathLike,
        *,
        until: float | str | None = None,
        gaze: PathLike | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Takes in a video, a photo or a folder of photos as a new recording. `progress` hears each frame's time."""
        recording, end = open_recording(source), math.inf if until is None else parse_time(until)
        if until is not None:
            require_within(recording, end, self._pipeline.settings.fps)
        list(
            Player(self._pipeline, gaze=read_gaze(Path(gaze)) if gaze else None, progress=progress).play(
                recording, until=end
            )
        )

    def observe(self, image: Image.Image, t: float | None = None, *, gaze: tuple[float, float] | None = None) -> None:
        """Adds one picture to the current recording, at stream time `t` or one sampling interval after the last.

        `gaze` is in fractions of the picture, from its top left corner.
        """
        if gaze and not (0 <= gaze[0] <= 1 and 0 <= gaze[1] <= 1):
            raise InputError(f"The gaze {gaze} is outside the picture. Give fractions from 0 to 1.")
        pipeline = self._pipeline
        last = pipeline.now.t if pipeline.now and pipeline.recording else None
        if t is None:
            t = 0.0 if last is None else last + 1 / pipeline.settings.fps
        if last is not None and parse_time(t) <= last:
            raise InputError(f"A picture at {t} s cannot follow one at {last} s. Give times that increase.")
        if not pipeline.recording:
            pipeline.begin("pictures")
        pipeline.observe(parse_time(t), shrink(to_rgb(ImageOps.exif_transpose(image) or image)), gaze)
        pipeline.settle()

    def ask(
        self,
        question: str,
        *,
        on_text: Callable[[str], None] | None = None,
        on_restart: Callable[[], None] | None = None,
    ) -> Answer:
        """Asks at the newest frame. `on_text` hears the answer in pieces, and `on_restart` that it begins again."""

        def hear(text: str | None) -> None:
            if text is None and on_restart:
                on_restart()
            elif text is not None and on_text:
                on_text(text)

        now = self._pipeline.now
        return self._pipeline.ask(Question(question=question, at=now.t if now else 0), hear)

    def replay(
        self,
        source: PathLike,
        questions: PathLike | Iterable[Question],
        *,
        realtime: bool = False,
        gaze: PathLike | None = None,
        progress: Progress | None = None,
    ) -> Iterator[Answer]:
        """Plays a recording as far as its last question, and yields the answers in the order of `questions`."""
        asked = read_questions(Path(questions)) if isinstance(questions, str | os.PathLike) else list(questions)
        recording, end = open_recording(source), max((question.at for question in asked), default=0.0)
        require_within(recording, end, self._pipeline.settings.fps)
        track = read_gaze(Path(gaze)) if gaze else None
        return _in_order(
            Player(self._pipeline, realtime=realtime, gaze=track, progress=progress).play(recording, asked, end)
        )

    def feedback(self, question: QuestionId | None = None, *, right: bool = False, answer: str | None = None) -> None:
        """Marks an answer, by default the latest, as right or wrong. Follow-ups use the correct `answer`."""
        self._pipeline.store.add_feedback(question, Feedback(right=right, answer=answer))

    def teach(self, name: str, *files: PathLike, kind: Kind = "object") -> None:
        """Adds photos or videos of something to this memory's bank. Without files, what is in view is taught."""
        pipeline = self._pipeline
        in_view = [live_footage(pipeline.store, pipeline.now, kind)] if pipeline.now and not files else []
        pipeline.teach(name, kind, in_view or read_footage([Path(file) for file in files]))

    def history(self) -> list[Answer]:
        return [exchange.answer for exchange in self._pipeline.store.history()]

    def image(self, evidence: Evidence) -> Image.Image:
        return self._pipeline.store.image(Picture(evidence.frame))

    @property
    def _pipeline(self) -> Pipeline:
        if self._open is None:
            raise InputError("This Buddy is closed.")
        return self._open


def _in_order(answers: Iterator[tuple[int, Answer]]) -> Iterator[Answer]:
    early: dict[int, Answer] = {}
    wanted = 0
    for place, answer in answers:
        early[place] = answer
        while wanted in early:
            yield early.pop(wanted)
            wanted += 1
