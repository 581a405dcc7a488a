"""`wearbuddy memory backup`, `restore`, `check` and `reindex`."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Flags, Json
from wearbuddy_tools.console import counted, say


def backup(
    flags: Flags,
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("wearbuddy-backup.zip"),
    as_json: Json = False,
) -> None:
    """Copy the whole memory to one file, even while the service runs."""
    from wearbuddy.store.backup import back_up
    from wearbuddy.store.store import Store

    home = flags.settings().home
    Store(home, "read").close()  # which has any interrupted forgetting finished first
    frames = back_up(home, file)
    summary = f"Backed up {counted(frames, 'frame')} to {file}. Forgetting does not reach this file."
    say(json.dumps({"file": str(file), "frames": frames}) if as_json else summary)


def restore(
    flags: Flags,
    file: Annotated[Path, typer.Argument(help="A file that `memory backup` wrote.")],
    as_json: Json = False,
) -> None:
    """Bring a backup back, into a home that has no memories. The service must be stopped."""
    from wearbuddy.store.backup import restore as restore_into
    from wearbuddy.store.folder import locked
    from wearbuddy.store.store import prepare_folder

    home = flags.settings().home
    with locked(home):
        prepare_folder(home)
        frames = restore_into(file, home)
    say(json.dumps({"frames": frames}) if as_json else f"Restored {counted(frames, 'frame')} to {home}.")


def check(
    flags: Flags,
    repair: Annotated[bool, typer.Option("--repair", help="Also mend it. The service must be stopped.")] = False,
    as_json: Json = False,
) -> None:
    """Read every frame, and say which times are lost. Exit with 1 if the memory needs a repair."""
    from wearbuddy.clock import format_wall
    from wearbuddy.store import checking, repairing

    home = flags.settings().home
    found = repairing.repair(home) if repair else checking.check(home)
    needs_repair = not repair and not found.sound
    if as_json:
        say(found.model_dump_json())
    else:
        for line in (*found.problems, *found.repairs):
            say(line)
        for loss in found.lost:
            say(f"Lost: {format_wall(loss.start)} to {format_wall(loss.end)} ({counted(loss.frames, 'frame')}).")
        verdict = "Run `wearbuddy memory check --repair`." if needs_repair else "The memory is sound."
        say(f"Whole frames: {found.frames}. {verdict}")
    if needs_repair:
        raise typer.Exit(1)


def reindex(flags: Flags, as_json: Json = False) -> None:
    """Index anew the frames that another encoder indexed. A running service does that by itself."""
    from wearbuddy.errors import StoreError
    from wearbuddy.runtime.local_runtime import LocalRuntime

    settings = flags.settings()
    with closing(LocalRuntime(settings, settings.home, "write")) as runtime:
        segments = runtime.store.segments
        identity = runtime.faculties.manifest.index.identity
        frames = sum(len(segments.slots(each.id)) for each in segments.not_indexed_by(identity))
        runtime.reindex()
        if segments.not_indexed_by(identity):
            raise StoreError("Some frames could not be re-indexed. Mend what is reported above, and run this again.")
    say(json.dumps({"frames": frames}) if as_json else f"Re-indexed {counted(frames, 'frame')}.")
