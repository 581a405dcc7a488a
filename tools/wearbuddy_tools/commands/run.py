"""`wearbuddy run`."""

import logging
import sys
from typing import Annotated
from urllib.parse import urlsplit

import typer

from wearbuddy_tools.commands.options import DossierFolder, Flags, Gaze
from wearbuddy_tools.console import say, stop_on_signals

log = logging.getLogger(__name__)


def run(
    flags: Flags,
    source: Annotated[
        str,
        typer.Argument(
            help="/dev/video0, neon://HOST, rtsp://, rtmp://, http:// (MJPEG or snapshots), "
            "rtmp+listen://ADDRESS/live/KEY, udp://ADDRESS:PORT, csi://0, gst:PIPELINE, a file, or browser."
        ),
    ],
    port: Annotated[int | None, typer.Option(metavar="N", help="Default: 8470. 0 picks a free one.")] = None,
    listen: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Default: 127.0.0.1.")] = None,
    https: Annotated[bool | None, typer.Option("--https/--no-https", help="Default: on, beyond loopback.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file again and again.")] = False,
    gaze: Gaze = None,
    dossier: DossierFolder = None,
) -> None:
    """Watch a live source, remember it, and answer questions until stopped."""
    stop_on_signals()
    from wearbuddy.sources.gaze_files.fitting import read_gaze
    from wearbuddy.sources.recording import open_recording
    from wearbuddy.sources.schemes import parse_source
    from wearbuddy.web.server import serve

    settings = flags.settings(port=port, listen=listen, https=https, dossier=dossier)
    parsed = parse_source(source, loop=loop)
    track = read_gaze(gaze, open_recording(parsed.address) if parsed.finite else None) if gaze else None
    log.info("Loading the models.")
    serve(settings, parsed, track, announce)


def announce(links: list[str]) -> None:
    """Prints the links that sign a browser in. On a terminal, one that a phone can reach is also drawn as a QR code."""
    import segno

    from wearbuddy.web.guard import is_loopback

    say(f"Ready. Open {' or '.join(links)}")
    for_a_phone = next((link for link in links if not is_loopback(urlsplit(link).hostname or "")), None)
    if for_a_phone is None:
        log.info("To use a phone, start it with --listen 0.0.0.0.")
    elif sys.stderr.isatty():
        segno.make_qr(for_a_phone).terminal(sys.stderr, compact=True)
