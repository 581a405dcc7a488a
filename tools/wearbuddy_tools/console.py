"""The terminal: results on stdout, progress and logs on stderr."""

import logging
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PACKAGES = ("wearbuddy", "wearbuddy_export", "wearbuddy_models", "wearbuddy_tools")


def plain(text: str) -> str:
    """Without the control characters through which a file's name or a model's words could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def say(text: str) -> None:
    # One write, so that another process's output cannot come between a line and its end.
    print(f"{plain(text)}\n", end="", flush=True)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(plain(prefix + self.format(record)), file=sys.stderr)


def start_logging(verbose: bool) -> None:
    for logger in map(logging.getLogger, _PACKAGES):
        logger.handlers = [_StderrHandler()]
        logger.setLevel(logging.DEBUG if verbose or logger.level == logging.DEBUG else logging.INFO)


@contextmanager
def progress_bar(title: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes how far the work has come. A log gets a line for each tenth instead of a bar."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task(escape(plain(title)), total=total)
            yield lambda done: bar.update(task, completed=done)
        return
    shown = 0

    def report(done: float) -> None:
        nonlocal shown
        if total and (tenths := int(10 * done / total)) > shown:
            shown = tenths
            print(f"{plain(title)}: {10 * tenths}%", file=sys.stderr)

    yield report


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def stop_on_signals() -> None:
    """Makes being told to stop a server's normal end. A second signal must not cut the clean-up short."""
    numbers = (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(0)

    for number in numbers:
        signal.signal(number, stop)
