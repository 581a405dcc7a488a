"""The host, pairing with it, and what has been sent to it."""

import json
import logging
import os
import re
import socket
from contextlib import closing
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Json
from wearbuddy_tools.commands.reaching import settings_with
from wearbuddy_tools.commands.serving import stop_on_signals
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)


def host(
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server. Key: WEARBUDDY_SERVER_KEY.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The server's model, or else a GGUF to load. Default: the bundle's."),
    ] = None,
    server_context: Annotated[
        int, typer.Option(min=512, metavar="TOKENS", help="The server's context for one request.")
    ] = 8192,
    parallel: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="Requests given to the server at once.")
    ] = 8,
    listen: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 admits paired devices on the network.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N")] = 8471,
    as_json: Json = False,
) -> None:
    """Answer, and build banks, for paired devices."""
    stop_on_signals()
    from wearbuddy.bridge.host import Engine, Host
    from wearbuddy.bridge.keys import Keys, to_code
    from wearbuddy.runtime.hosting import OwnEngine, ServerEngine

    settings = settings_with(
        **({} if server else {f"{role}_model": model for role in ("answer", "filter", "summary", "bank")})
    )
    keys = Keys(settings.home)
    engine: Engine = (
        ServerEngine(server, model, os.environ.get("WEARBUDDY_SERVER_KEY"), server_context, parallel)
        if server
        else OwnEngine(settings)
    )
    with closing(Host(keys, engine, listen, port)) as running:
        name = socket.gethostname() if listen in ("0.0.0.0", "::") else f"[{listen}]" if ":" in listen else listen
        ready = {
            "address": f"{name}:{running.port}",
            "key": to_code(keys.own("host")[0]),
            "model": engine.abilities.model,
        }
        say(
            json.dumps(ready)
            if as_json
            else "Ready, with {model}. To pair, run on the device:\n  wearbuddy pair {address} {key}".format(**ready)
        )
        if listen == "127.0.0.1":
            log.info("Only this machine can connect. For others, add --listen 0.0.0.0.")
        running.serve()


def pair(
    address: Annotated[str | None, typer.Argument(help="On the device: the host's NAME[:PORT].")] = None,
    key: Annotated[str | None, typer.Argument(help="The host's key, as `wearbuddy host` prints it.")] = None,
    allow: Annotated[str | None, typer.Option(metavar="KEY", help="On the host: admit this device.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call the device that is admitted.")] = None,
    revoke: Annotated[str | None, typer.Option(metavar="NAME", help="On the host: shut a device out, at once.")] = None,
    unpair: Annotated[bool, typer.Option("--unpair", help="On the device: stop using the host.")] = False,
    as_json: Json = False,
) -> None:
    """Exchange keys between a device and a host. With no arguments, show who is paired."""
    from wearbuddy.bridge.keys import Keys, Pairing, from_code, host_address, to_code
    from wearbuddy.errors import InputError

    keys = Keys(settings_with().home)
    if sum(map(bool, (address, allow, revoke, unpair))) > 1 or bool(address) != bool(key):
        raise InputError("Give one of: ADDRESS KEY, --allow KEY, --revoke NAME, --unpair.")
    if address and key:
        keys.pair(Pairing(host_address(address), from_code(key)))
        own = to_code(keys.own("device")[0])
        label = f"{re.sub(r'[^a-zA-Z0-9]+', '-', socket.gethostname())[:40].strip('-') or 'device'}-{own[:4]}"
        return say(
            json.dumps({"key": own})
            if as_json
            else f"Now run on the host:\n  wearbuddy pair --allow {own} --name {label}\n"
            "A running service uses the host from its next start."
        )
    if allow:
        keys.allow(name or f"device-{allow[:6].lower()}", from_code(allow))
    elif revoke:
        keys.revoke(revoke)
    elif unpair:
        keys.pair(None)
    pairing, devices = keys.pairing(), list(keys.allowed().values())
    record = {"host": pairing.address if pairing else None, "devices": devices}
    return say(
        json.dumps(record)
        if as_json
        else f"host: {record['host'] or 'none'}\ndevices allowed: {', '.join(devices) or 'none'}"
    )


def sent(as_json: Json = False) -> None:
    """Show what has left this device for a host."""
    from wearbuddy.bridge.sent_log import read_sent
    from wearbuddy.clock import format_wall

    for each in read_sent(settings_with().home):
        words = (
            f"the words of answer {each['answer']}, " if each["answer"] else "bank entries, " * (each["job"] == "build")
        )
        frames = " ".join(str(picture["frame"]) for picture in each["pictures"]) or "none"
        say(
            json.dumps(each)
            if as_json
            else f"{format_wall(each['wall'])} {each['job']} to {each['host']}: {words}frames {frames}"
        )
