"""Commands that read a recording."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wearbuddy_models.errors import WearbuddyError
from wearbuddy_tools.commands.options import Gaze, Json, Memory
from wearbuddy_tools.console import progress_bar, say

if TYPE_CHECKING:
    from wearbuddy import Question, Settings
    from wearbuddy.web.client import Client

log = logging.getLogger(__name__)

Source = Annotated[Path, typer.Argument(help="A video, a photo or a folder of photos.")]


def ask(
    question: Annotated[str | None, typer.Argument(help="Unless it is spoken, in --audio.")] = None,
    audio: Annotated[Path | None, typer.Option(metavar="FILE", help="A recording of the question.")] = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="A video or a folder of photos.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When to ask: 40, 0:40, 00:00:40. Default: at the end.")
    ] = None,
    image: Annotated[Path | None, typer.Option(metavar="FILE", help="A photo of what is in view now.")] = None,
    gaze: Gaze = None,
    memory: Memory = None,
    as_json: Json = False,
) -> None:
    """Answer one question: about a video or a photo, or else from the running service."""
    from wearbuddy import Question, Settings
    from wearbuddy.errors import InputError
    from wearbuddy.web.client import Client
    from wearbuddy_tools.commands.output import print_answer

    settings = Settings()
    if (question is None) == (audio is None):
        raise InputError("Give either a question or --audio FILE.")
    if (at is not None or gaze) and not video:
        raise InputError("--at and --gaze belong to a video. Add --video FILE.")
    service = None if video or image or memory else Client.find(settings.home)
    if not (service or video or image or memory):
        raise InputError("No service is running. Start one with `wearbuddy run SOURCE`, or add --video or --image.")
    question = _heard(audio, settings, service) if audio else question or ""
    asked = Question(question=question, at=0 if at is None else at)
    if service:
        print_answer(service.ask(question), as_json, with_question=False)
        return

    from wearbuddy import Buddy
    from wearbuddy.capture.photo import read_photo
    from wearbuddy.capture.recording import open_recording, require_within

    photo = read_photo(image, str(image)) if image else None
    if video:
        require_within(open_recording(video), asked.at, settings.fps)
    with Buddy(settings, memory=memory) as buddy:
        if video:
            with progress_bar(f"Watching {video.name}", asked.at or None) as progress:
                buddy.watch(video, until=at, gaze=gaze, progress=progress)
        if photo:
            buddy.observe(photo)
        print_answer(buddy.ask(question), as_json, with_question=False)


def replay(
    video: Source,
    questions: Annotated[
        Path, typer.Option(metavar="FILE", help="Records with `at` and `question`: JSON Lines, JSON or CSV.")
    ],
    realtime: Annotated[bool, typer.Option("--realtime", help="Play at the recording's own speed.")] = False,
    gaze: Gaze = None,
    memory: Memory = None,
    as_json: Json = False,
) -> None:
    """Play a recording as a stream, and ask each question at its time."""
    from wearbuddy.files.questions import read_questions

    _replay(video, read_questions(questions), as_json, realtime=realtime, gaze=gaze, memory=memory)


def demo(
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own video instead of the built-in walk.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Watch a short walk, and answer a question about the present, one from memory and a follow-up."""
    from wearbuddy import Settings
    from wearbuddy_tools.demo import demo_scene

    with demo_scene(video, Settings().fps) as (path, questions):
        _replay(path, questions, as_json)


def probe(source: Source, as_json: Json = False) -> None:
    """Show a recording's size as displayed, its length, and how many frames would be sampled."""
    from wearbuddy import Settings
    from wearbuddy.capture import recording

    found = recording.probe(recording.open_recording(source), Settings().fps)
    say(found.model_dump_json() if as_json else "\n".join(f"{name}: {value}" for name, value in found))


def _heard(audio: Path, settings: "Settings", service: "Client | None") -> str:
    from wearbuddy.capture.sound import MAX_BYTES, read_sound
    from wearbuddy.errors import InputError
    from wearbuddy.files.text import read_bytes
    from wearbuddy.runtime.loading import speech_folder
    from wearbuddy_models.speech import Recogniser

    samples = read_sound(data := read_bytes(audio, MAX_BYTES), str(audio))
    if service:
        with suppress(WearbuddyError):  # the question will meet the same trouble, and report it
            service.post("/prepare")
        text: str = service.request("POST", "/transcribe", content=data)["text"]
    else:
        text = Recogniser(speech_folder(settings), settings.threads).transcribe(samples)
    if not text:
        raise InputError(f"No speech was heard in {audio}, so nothing was asked.")
    log.info("Heard: %s", text)
    return text


def _replay(
    video: Path,
    questions: "list[Question]",
    as_json: bool,
    *,
    realtime: bool = False,
    gaze: Path | None = None,
    memory: Path | None = None,
) -> None:
    from wearbuddy import Buddy, Settings
    from wearbuddy.capture.recording import open_recording, require_within
    from wearbuddy_tools.commands.output import print_answer

    settings, end = Settings(), max(question.at for question in questions)
    require_within(open_recording(video), end, settings.fps)
    with Buddy(settings, memory=memory) as buddy, progress_bar(f"Watching {video.name}", end) as progress:
        for answer in buddy.replay(video, questions, realtime=realtime, gaze=gaze, progress=progress):
            print_answer(answer, as_json)
