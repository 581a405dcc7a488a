"""`wearbuddy teach` and `wearbuddy bank`. All work with the service running or not."""

import base64
import json
import logging
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import typer

from wearbuddy_tools.commands.options import Json, Yes
from wearbuddy_tools.commands.reaching import client, existing_store, settings_with
from wearbuddy_tools.console import counted, say

log = logging.getLogger(__name__)

EntryId = Annotated[str, typer.Argument(metavar="ID", help="An entry's id, as `bank show` lists it.")]
_WAIT_SECONDS = 300


def teach(
    name: Annotated[str, typer.Argument(help='Such as "my backpack".')],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Photos or videos. Default: the service's live view.")
    ] = None,
    kind: Annotated[Literal["object", "person", "routine", "wearer"], typer.Option()] = "object",
    seconds: Annotated[float | None, typer.Option(help="How much of the live view to take.")] = None,
    as_json: Json = False,
) -> None:
    """Add a thing, a person, a routine or yourself to the personal bank."""
    from wearbuddy.bank.lessons import bank_name, read_footage, require_allowed
    from wearbuddy.web.client import Client

    settings, name, clips = settings_with(), bank_name(name), read_footage(files or [])
    if service := Client.find(settings.home) if clips else client():
        sent = [
            {"pictures": [base64.b64encode(each).decode() for each in c.jpegs], "seconds": c.seconds} for c in clips
        ]
        subject = service.post("/bank", {"name": name, "kind": kind, "clips": sent, "seconds": seconds})
        log.info("Stored. The service studies it between questions; stopping this command does not stop that.")
        deadline = time.monotonic() + _WAIT_SECONDS
        while subject["pending"] and time.monotonic() < deadline:
            time.sleep(0.3)
            subject = service.get("/bank/subject", name=name)
    else:
        from wearbuddy.runtime.pipeline import Pipeline

        require_allowed(kind, len(clips), settings.remember_people)
        with closing(Pipeline(settings, settings.home)) as pipeline:
            subject = pipeline.teach(name, kind, clips).public()
    _print(subject, as_json, entries=True)


def list_(as_json: Json = False) -> None:
    """List what has been taught."""
    from wearbuddy.memory.reader import StoreReader
    from wearbuddy.memory.schema import DATABASE

    if ((home := settings_with().home) / DATABASE).exists():
        with closing(StoreReader(home)) as store:
            for subject in store.bank.subjects():
                _print(subject.public(), as_json, entries=False)


def show(name: str, as_json: Json = False) -> None:
    """Show a subject's entries, each with its support and history."""
    from wearbuddy.bank.lessons import bank_name
    from wearbuddy.memory.reader import StoreReader

    with closing(StoreReader(settings_with().home)) as store:
        _print(store.bank.subject(bank_name(name)).public(), as_json, entries=True)


def edit(entry: EntryId, descriptor: str) -> None:
    """Reword an entry."""
    from wearbuddy.web.client import Client

    if service := Client.find(home := settings_with().home):
        service.request("PATCH", f"/bank/entries/{quote(entry)}", json={"descriptor": descriptor})
    else:
        with closing(existing_store(home)) as store:
            store.bank.edit(entry, descriptor)


def retract(entries: Annotated[list[str], typer.Argument(metavar="ID...", help="As `bank show` lists them.")]) -> None:
    """Stop using some entries. They stay visible, with their history."""
    from wearbuddy.web.client import Client

    for entry in entries:
        if service := Client.find(home := settings_with().home):
            service.post(f"/bank/entries/{quote(entry)}/retract")
        else:
            with closing(existing_store(home)) as store:
                store.bank.retract(entry)


def delete(name: str, yes: Yes = False) -> None:
    """Erase a subject with its pictures. This cannot be undone."""
    from wearbuddy.bank.lessons import bank_name
    from wearbuddy.web.client import Client

    if not yes and sys.stdin.isatty():
        typer.confirm(f"Erase {name} from the bank, for good?", abort=True, err=True)
    if service := Client.find(home := settings_with().home):
        service.request("DELETE", "/bank/subject", params={"name": name})
    else:
        with closing(existing_store(home)) as store:
            store.forget_subject(bank_name(name))


def export(file: Annotated[Path, typer.Argument(help="The ZIP file to write.")] = Path("wearbuddy-bank.zip")) -> None:
    """Write the bank to a ZIP file of JPEGs and JSON Lines."""
    from wearbuddy.memory.archive import new_archive, write_bank
    from wearbuddy.memory.reader import StoreReader

    with closing(StoreReader(settings_with().home)) as store, new_archive(file) as archive:
        count = write_bank(store, archive)
    say(f"Wrote {counted(count, 'subject')} to {file}.")


def _print(subject: dict[str, Any], as_json: bool, *, entries: bool) -> None:
    if as_json:
        return say(json.dumps(subject))
    waiting = f", {subject['pending']} waiting" if subject["pending"] else ""
    active = sum(entry["active"] for entry in subject["entries"])
    known, clips = counted(active, "entry", "entries"), counted(len(subject["clips"]), "clip")
    say(f"{subject['name']} ({subject['kind']}): {known} from {clips}{waiting}")
    for entry in subject["entries"] if entries else ():
        history = " ".join(event["name"] for event in entry["history"])
        say(f"  {entry['id']:5}{entry['type']:13}{entry['descriptor']} (support {entry['support']}; {history})")
    return None
