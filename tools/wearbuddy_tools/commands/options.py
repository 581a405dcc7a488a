"""Options that every command takes, before or after its name."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from wearbuddy_tools.console import start_logging

Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]
Gaze = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A t,x,y table, or a Pupil Core or Neon export or recording.")
]
Memory = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Keep the memory in this folder instead of a temporary one.")
]

_SETTINGS = {
    "backend": ("auto|tensorrt|cuda|cpu", "Where the encoders run."),
    "preset": ("NAME", "cpu, orin-nano, orin-nx, agx-orin or paper. Default: by the board."),
    "placement": ("auto|device|host", "Who answers, once a host is paired."),
    "bundle": ("FOLDER", "Use this exported bundle, offline."),
    "fps": ("RATE", "Frames sampled each second (default 1)."),
    "threads": ("N", "Threads for the models."),
    "config": ("FILE", "A TOML file of settings."),
}


def with_common_options(command: Callable[..., None]) -> Callable[..., None]:
    """A flag becomes its `WEARBUDDY_*` variable, which gives it precedence here and in every child process."""

    @functools.wraps(command)
    def run(*, verbose: bool, **arguments: Any) -> None:
        for name in _SETTINGS:
            if (value := arguments.pop(name)) is not None:
                os.environ[f"WEARBUDDY_{name.upper()}"] = value
        start_logging(verbose)
        command(**arguments)

    options: dict[str, tuple[Any, Any]] = {
        name: (str | None, typer.Option(None, metavar=metavar, help=text))
        for name, (metavar, text) in _SETTINGS.items()
    }
    options["verbose"] = (bool, typer.Option(False, "--verbose", help="Log the back ends' own messages."))
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=default)
        for name, (kind, default) in options.items()
    ]
    signature = inspect.signature(command)
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {name: kind for name, (kind, _) in options.items()}
    return run
