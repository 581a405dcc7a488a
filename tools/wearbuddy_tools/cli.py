"""The `wearbuddy` command."""

import io
import os
import signal
import sys
from collections.abc import Callable

import typer

from wearbuddy_models.errors import WearbuddyError
from wearbuddy_tools.commands import asking, banking, bridging, evaluating, measuring, models, remembering, serving
from wearbuddy_tools.commands.options import with_common_options
from wearbuddy_tools.console import plain

app = typer.Typer(
    help="Remembers what a wearable camera saw, and answers questions about it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_COMMANDS: list[Callable[..., None]] = [
    *(asking.demo, asking.ask, asking.replay, asking.probe),
    *(serving.run, serving.talk, serving.status, serving.pause, serving.resume, serving.feedback, remembering.forget),
    *(banking.teach, bridging.host, bridging.pair, models.export, models.doctor, measuring.bench, measuring.profile),
]
_GROUPS: dict[str, tuple[str, list[Callable[..., None]]]] = {
    "memory": (
        "Look through the wearer's memory, add to it, or copy it out.",
        [
            remembering.history,
            remembering.search,
            remembering.timeline,
            remembering.import_,
            remembering.export,
            bridging.sent,
        ],
    ),
    "bank": (
        "Look through the personal bank, or change it.",
        [banking.list_, banking.show, banking.edit, banking.retract, banking.delete, banking.export],
    ),
    "eval": (
        "Measure accuracy. Without labels, print the predictions alone.",
        [evaluating.qa, evaluating.followups, evaluating.personal],
    ),
}


def _add(group: typer.Typer, commands: list[Callable[..., None]]) -> typer.Typer:
    for command in commands:
        group.command(command.__name__.rstrip("_"))(with_common_options(command))
    return group


_add(app, _COMMANDS)
for name, (text, members) in _GROUPS.items():
    app.add_typer(_add(typer.Typer(help=text, no_args_is_help=True, rich_markup_mode=None), members), name=name)
app.callback()(with_common_options(lambda: None))


def main() -> None:
    # Unwinding removes a temporary memory, which holds the wearer's frames.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the models' cores
    if isinstance(sys.stdout, io.TextIOWrapper):  # a service's locale is often ASCII
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except WearbuddyError as error:
        print(f"wearbuddy: {plain(str(error))}", file=sys.stderr)
        sys.exit(1)
