"""`wearbuddy status`, and `pause` and `resume`, which print it."""

import json
from typing import TYPE_CHECKING

import typer

from wearbuddy_tools.commands.options import Flags, Json
from wearbuddy_tools.commands.reaching import service
from wearbuddy_tools.console import say

if TYPE_CHECKING:
    from wearbuddy import Status


def status(flags: Flags, as_json: Json = False) -> None:
    """Show how the service is doing. Exit with 0 only when it is ready."""
    with service(flags) as client:
        found = client.status()
    _print(found, as_json)
    if not found.ready:
        raise typer.Exit(1)


def pause(flags: Flags, as_json: Json = False) -> None:
    """Stop recording and release the camera, until `resume`. Questions are still answered."""
    with service(flags) as client:
        _print(client.set_paused(True), as_json)


def resume(flags: Flags, as_json: Json = False) -> None:
    """Record again after `pause`."""
    with service(flags) as client:
        _print(client.set_paused(False), as_json)


def _print(found: "Status", as_json: bool) -> None:
    if as_json:
        say(json.dumps(found.model_dump(mode="json")))
        return
    say(f"{'Ready' if found.ready else 'Not ready'}, {_doing(found)}. {found.problem}".strip())
    say(f"source: {found.source}")
    if found.host:
        say(f"host: {found.host}")
    say(
        f"frames: {found.frames} stored at {found.fps} a second, {found.dropped} dropped, "
        f"{found.thinned} thinned out to fit the quota"
    )
    say(f"questions: {found.answered} answered, {found.waiting} waiting")
    say(f"disk: {found.stored_mb:.0f} of {found.quota_mb:.0f} MB; memory: {found.memory_mb:.0f} MB")
    for process in found.processes.values():
        if process.restarts:
            say(f"restarts: {process.restarts}. {process.failure}")


def _doing(found: "Status") -> str:
    if found.paused:
        return "paused"
    return "recording" if found.recording else "waiting for frames"
