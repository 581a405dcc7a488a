"""`wearbuddy memory` and `wearbuddy forget`. All but `import` work with the service running or not."""

import json
import math
import sys
import time
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Json, Yes
from wearbuddy_tools.commands.reaching import existing_store, settings_with
from wearbuddy_tools.console import counted, progress_bar, say

_TIMES = 'a stream time in the newest recording (0:40), "today 14:00", an ISO date and time, "10 min ago" or "now"'
Start = Annotated[str | None, typer.Option("--from", metavar="TIME", help=f"The start: {_TIMES}.")]
End = Annotated[str | None, typer.Option("--to", metavar="TIME", help="The end, likewise.")]


def history(
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest.")] = None,
    as_json: Json = False,
) -> None:
    """Show the questions asked, and their answers."""
    from wearbuddy.memory.reader import StoreReader
    from wearbuddy_tools.commands.output import print_answer

    with closing(StoreReader(settings_with().home)) as store:
        for exchange in store.history(limit or -1):
            print_answer(exchange.record(), as_json)


def search(
    text: Annotated[str, typer.Argument(help="What to look for.")],
    limit: Annotated[int, typer.Option(min=1, max=100, metavar="N")] = 10,
    start: Start = None,
    end: End = None,
    as_json: Json = False,
) -> None:
    """List the frames that best match some words."""
    from wearbuddy.clock import format_time, format_wall
    from wearbuddy.records import clean_text
    from wearbuddy.web.client import Client

    settings, text = settings_with(), clean_text(text, "search")
    if service := Client.find(settings.home):
        found = service.get("/search", q=text, limit=limit, **{"from": start, "to": end})
    else:
        from wearbuddy.runtime.offline import search_stored

        found = [each.model_dump(mode="json") for each in search_stored(settings, text, start, end, limit)]
    for each in found:
        when = f"{format_wall(each['wall'])} {format_time(each['t']):>9}"
        say(json.dumps(each) if as_json else f"{when}  score {each['score']:.3f}  frame {each['frame']}")


def timeline(start: Start = None, end: End = None, as_json: Json = False) -> None:
    """Show what was seen when, and the gaps."""
    from wearbuddy.clock import format_wall
    from wearbuddy.memory import browsing
    from wearbuddy.memory.reader import StoreReader
    from wearbuddy.records import Stretch
    from wearbuddy.web.client import Client

    home = settings_with().home
    if service := Client.find(home):
        stretches = [*map(Stretch.model_validate, service.get("/timeline", **{"from": start, "to": end}))]
    else:
        with closing(StoreReader(home)) as store:
            stretches = browsing.timeline(store, browsing.span_of(store, start, end))
    for each in stretches:
        what = each.text or f"{each.tier}{'' if each.cluster is None else f', cluster {each.cluster}'}"
        say(
            each.model_dump_json()
            if as_json
            else f"{format_wall(each.start)} {each.end - each.start:5.0f} s  {each.kind:7}  {what}"
        )


def import_(
    video: Annotated[Path, typer.Argument(help="A video, a photo or a folder of photos.")],
    recorded: Annotated[
        str | None, typer.Option(metavar="TIME", help='When it began, such as "today 9:30". Default: it ends now.')
    ] = None,
    as_json: Json = False,
) -> None:
    """Add a recording to the memory. The service must be stopped."""
    from wearbuddy.capture.recording import open_recording, probe
    from wearbuddy.clock import format_wall, parse_moment
    from wearbuddy.errors import InputError
    from wearbuddy.runtime.pipeline import Pipeline
    from wearbuddy.runtime.replay import Player

    settings, recording, now = settings_with(), open_recording(video), time.time()
    started = parse_moment(recorded, math.nan, now) if recorded else None
    if started is not None and not started <= now:
        raise InputError('--recorded should be a date and time that has passed, such as "yesterday 14:00".')
    found = probe(recording, settings.fps)
    with closing(Pipeline(settings, settings.home)) as pipeline, progress_bar(video.name, found.seconds) as progress:
        if started is None:
            started = max(now - found.seconds, pipeline.now.wall + 1 if pipeline.now else 0)
        list(Player(pipeline, progress=progress).play(recording, started=started))
    record = {"frames": found.frames, "seconds": found.seconds, "started": started}
    summary = f"Imported {counted(found.frames, 'frame')}, dated from {format_wall(started)}."
    say(json.dumps(record) if as_json else summary)


def export(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")] = Path("wearbuddy-memory.zip"),
    as_json: Json = False,
) -> None:
    """Write everything remembered to a ZIP file of JPEGs and JSON Lines."""
    from wearbuddy.memory.archive import new_archive, write_memory
    from wearbuddy.memory.reader import StoreReader

    with closing(StoreReader(settings_with().home)) as store, new_archive(file) as archive:
        frames = write_memory(store, archive)
    summary = f"Wrote {counted(frames, 'frame')} to {file}."
    say(json.dumps({"file": str(file), "frames": frames}) if as_json else summary)


def forget(
    start: Start = None,
    end: End = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget everything.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Erase a span of time, or everything, with all that was derived from it. This cannot be undone."""
    from wearbuddy.clock import format_wall
    from wearbuddy.errors import InputError
    from wearbuddy.memory.browsing import span_of
    from wearbuddy.memory.reader import StoreReader
    from wearbuddy.web.client import Client

    if [start is None, end is None] != [everything] * 2:
        raise InputError("Say what to forget: --from TIME --to TIME, or --all.")
    home = settings_with().home
    with closing(StoreReader(home)) as reader:
        span = span_of(reader, start, end)
        what = "everything" if everything else f"{format_wall(span.start)} to {format_wall(span.end)}"
        if not yes and not sys.stdin.isatty():
            raise InputError(f"This would forget {what}, for good. Add --yes.")
        if not yes:
            frames = counted(len(reader.frames(span)), "frame")
            typer.confirm(f"Forget {what} ({frames}), for good?", abort=True, err=True)
    if service := Client.find(home):
        counts = service.post(
            "/forget", {"all": True} if everything else {"from": _iso(span.start), "to": _iso(span.end)}
        )
    else:
        with closing(existing_store(home)) as store:
            counts = store.forget(span).model_dump()
    listed = ", ".join(f"{name}: {number}" for name, number in counts.items())
    say(json.dumps(counts) if as_json else f"Forgot {what} ({listed}).")


def _iso(wall: float) -> str:
    """The span as it was confirmed: "10 min ago" has moved on since."""
    return datetime.fromtimestamp(wall, timezone.utc).isoformat()
