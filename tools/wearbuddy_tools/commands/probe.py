"""`wearbuddy probe`."""

from wearbuddy_tools.commands.options import Flags, Json, RecordingPath
from wearbuddy_tools.console import say


def probe(flags: Flags, source: RecordingPath, as_json: Json = False) -> None:
    """Show a recording's size as displayed, its length, and how many frames would be sampled."""
    from wearbuddy.sources import recording

    settings = flags.settings()
    found = recording.probe(recording.open_recording(source), settings.fps)
    if settings.rotate in (90, 270):
        found = found.model_copy(update={"width": found.height, "height": found.width})
    say(found.model_dump_json() if as_json else "\n".join(f"{name}: {value}" for name, value in found))
