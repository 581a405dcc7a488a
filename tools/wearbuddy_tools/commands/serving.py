"""Commands that run the live service, or control it."""

import json
import logging
import signal
import sys
from contextlib import closing
from typing import Annotated, Any

import typer

from wearbuddy_tools.commands.options import Gaze, Json
from wearbuddy_tools.commands.reaching import client, existing_store, settings_with
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)


def run(
    source: Annotated[
        str,
        typer.Argument(
            help="/dev/video0, rtsp://, rtmp://, http:// (MJPEG), csi://0, gst:PIPELINE, a file, or browser."
        ),
    ],
    port: Annotated[int | None, typer.Option(metavar="N", help="Default: 8470. 0 picks a free one.")] = None,
    listen: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Default: 127.0.0.1.")] = None,
    https: Annotated[bool | None, typer.Option("--https/--no-https", help="Default: on, beyond loopback.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    gaze: Gaze = None,
) -> None:
    """Watch a live source, remember it, and answer questions until stopped."""
    stop_on_signals()
    from wearbuddy.capture.gaze import read_gaze
    from wearbuddy.capture.recording import open_recording, require_within
    from wearbuddy.capture.sources import parse_source
    from wearbuddy.web.server import serve

    settings, parsed = settings_with(port=port, listen=listen, https=https), parse_source(source, loop=loop)
    if parsed.kind == "file":
        require_within(open_recording(parsed.address), 0, settings.fps)
    log.info("Loading the models.")
    serve(settings, parsed, read_gaze(gaze) if gaze else None, lambda link: say(f"Ready. Open {link}"))


def stop_on_signals() -> None:
    """Being told to stop is a server's normal end. A second signal must not cut the clean-up short."""

    def stop(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(0)

    for number in (signals := (signal.SIGINT, signal.SIGTERM)):
        signal.signal(number, stop)


def status(as_json: Json = False) -> None:
    """Show how the service is doing. Exit with 0 only when it is ready."""
    _show(client().get("/status"), as_json, require_ready=True)


def pause(as_json: Json = False) -> None:
    """Stop recording and release the camera, until `resume`. Questions are still answered."""
    _show(client().post("/pause"), as_json)


def resume(as_json: Json = False) -> None:
    """Record again after `pause`."""
    _show(client().post("/resume"), as_json)


def _show(found: dict[str, Any], as_json: bool, *, require_ready: bool = False) -> None:
    doing = "paused" if found["paused"] else "recording" if found["recording"] else "waiting for frames"
    lines = [
        f"{'Ready' if found['ready'] else 'Not ready'}, {doing}. {found['problem']}".strip(),
        "source: {source}",
        *(["host: {host}"] if found["host"] else []),
        "frames: {frames} stored at {fps} a second, {dropped} dropped, {thinned} thinned out to fit the quota",
        "questions: {answered} answered, {waiting} waiting",
        "disk: {stored_mb:.0f} of {quota_mb:.0f} MB; memory: {memory_mb:.0f} MB",
    ]
    say(json.dumps(found) if as_json else "\n".join([lines[0], *(line.format(**found) for line in lines[1:])]))
    if require_ready and not found["ready"]:
        raise typer.Exit(1)


def feedback(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[ID] [right|wrong]", help="Default: the latest answer.")
    ] = None,
    right: Annotated[bool | None, typer.Option("--right/--wrong", help="Whether the answer was right.")] = None,
    answer: Annotated[
        str | None, typer.Option("--answer", "--correct", metavar="TEXT", help="The correct answer.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Mark an answer as right or wrong, or correct it. Follow-ups use the correction."""
    from wearbuddy import Settings
    from wearbuddy.errors import InputError
    from wearbuddy.records import Feedback
    from wearbuddy.web.client import Client

    words = list(words or [])
    if words and words[-1] in ("right", "wrong"):
        right = words.pop() == "right"
    if (right is None and answer is None) or len(words) > 1:
        raise InputError('Write `wearbuddy feedback [ID]` with --right, --wrong or --answer "the correct answer".')
    id_, verdict, home = next(iter(words), None), Feedback(right=bool(right), answer=answer), Settings().home
    if service := Client.find(home):
        record = service.post("/feedback", {"id": id_, **verdict.model_dump()})
    else:
        with closing(existing_store(home)) as store:
            record = store.add_feedback(id_, verdict).record().model_dump(mode="json")
    say(json.dumps(record) if as_json else f"Noted for answer {record['id']}: {record['question']}")


def talk(
    recorder: Annotated[
        str, typer.Option(metavar="COMMAND", help="Writes the microphone to stdout.")
    ] = "arecord -q -f S16_LE -r 16000",
    speaker: Annotated[str, typer.Option(metavar="COMMAND", help="Speaks its stdin.")] = "espeak-ng --stdin",
) -> None:
    """Ask the running service through this machine's microphone, and hear the answers."""
    from wearbuddy_models.speech import require_voice
    from wearbuddy_tools import talking

    require_voice()
    talking.talk(client(), talking.command_of(recorder, "recorder"), talking.command_of(speaker, "speaker"))
