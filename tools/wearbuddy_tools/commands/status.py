"""`wearbuddy status`, and `pause` and `resume`, which print it."""

import json
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

import typer

from wearbuddy_models.errors import WearbuddyError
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
    """Stop recording and release the camera, until `resume`. It works with the service running or not."""
    from wearbuddy.store.folder import save_paused

    with suppress(WearbuddyError) if _is_running(flags) else nullcontext():  # a service pauses even if it cannot save
        save_paused(flags.settings().home, True)  # first, so that it holds even if the service hangs
    _tell_service(flags, as_json, paused=True)


def resume(flags: Flags, as_json: Json = False) -> None:
    """Record again after `pause`."""
    from wearbuddy.store.folder import DATABASE, save_paused
    from wearbuddy.store.store import Store

    home = flags.settings().home
    if not _is_running(flags):
        if (home / DATABASE).exists():
            Store(home, "write").close()  # which takes over a pause that an earlier format kept in the database
        save_paused(home, False)
    _tell_service(flags, as_json, paused=False)


def _is_running(flags: Flags) -> bool:
    from wearbuddy.live.access import service_url

    return service_url(flags.settings().home) is not None


def _tell_service(flags: Flags, as_json: bool, *, paused: bool) -> None:
    if _is_running(flags):
        with service(flags) as client:
            _print(client.set_paused(paused), as_json)
    else:
        summary = f"No service is running. The next will start {'paused' if paused else 'recording'}."
        say(json.dumps({"ready": False, "recording": False, "paused": paused}) if as_json else summary)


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
    room = "" if found.days_that_fit is None else f"; about {found.days_that_fit:g} days of 8 hours will fit"
    say(f"days: {found.days_held} held{room}")
    for process in found.processes.values():
        if process.restarts:
            say(f"restarts: {process.restarts}. {process.failure}")


def _doing(found: "Status") -> str:
    if found.paused:
        return "paused"
    return "recording" if found.recording else "waiting for frames"
