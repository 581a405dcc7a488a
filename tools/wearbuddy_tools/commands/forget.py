"""`wearbuddy forget`. It works with the service running or not."""

import json
import sys
from datetime import datetime, timezone
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import End, Flags, Json, Start, Yes
from wearbuddy_tools.commands.reaching import companion, stored
from wearbuddy_tools.console import counted, say


def forget(
    flags: Flags,
    start: Start = None,
    end: End = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget everything.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Erase a span of time, or everything, with all that was derived from it. This cannot be undone."""
    from wearbuddy.clock import format_wall
    from wearbuddy.errors import InputError
    from wearbuddy.runtime.companion import says_what_to_forget

    if not says_what_to_forget(start, end, everything):
        raise InputError("Say what to forget: --from TIME --to TIME, or --all.")
    with stored(flags) as memory:
        span = memory.span(start, end)
        what = "everything" if everything else f"{format_wall(span.start)} to {format_wall(span.end)}"
        if not yes and not sys.stdin.isatty():
            raise InputError(f"This would forget {what}, for good. Add --yes.")
        if not yes:
            frames = counted(len(memory.store.frames.within(span)), "frame")
            typer.confirm(f"Forget {what} ({frames}), for good?", abort=True, err=True)
    if not everything:  # the span as it was confirmed: "10 min ago" has moved on since
        start, end = (datetime.fromtimestamp(wall, timezone.utc).isoformat() for wall in span)
    with companion(flags, "write") as owner:
        counts = owner.forget(start, end, everything=everything).model_dump()
    listed = ", ".join(f"{name}: {number}" for name, number in counts.items())
    say(json.dumps(counts) if as_json else f"Forgot {what} ({listed}).")
