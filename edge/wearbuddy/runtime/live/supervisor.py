"""Keeps one worker process alive: starts it, watches it, and starts it again."""

import logging
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from wearbuddy.errors import Unavailable
from wearbuddy.runtime.live.channel import Call, Channel, Lost
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import WearbuddyError

log = logging.getLogger(__name__)

CALL_SECONDS = 120.0
_SILENT_SECONDS = 15.0
_RESTART_SECONDS = 45.0
_MAX_BACKOFF = 30.0


class _Named:
    """Stands for an owner's class, so that the parent never imports llama.cpp or CUDA to name it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Callable[[str], Any], tuple[str]]:
        return pkgutil.resolve_name, (self._name,)


class Worker:
    """`owner` is a module and a class in this package. `on_call` serves the worker's own calls, each on a thread."""

    def __init__(
        self,
        name: str,
        owner: str,
        arguments: tuple[object, ...],
        timer: Timer,
        on_note: Callable[[Any], None] = lambda _: None,
        on_call: Callable[[Call], object] = lambda _: None,
    ) -> None:
        self.name, self.restarts, self._served = name, 0, False
        self.backends: dict[str, str] = {}
        self.failure: WearbuddyError | None = None  # of the very first start, which is not tried again
        self._owner, self._arguments, self._timer, self._on_note, self._on_call = (
            owner,
            arguments,
            timer,
            on_note,
            on_call,
        )
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: Channel | None = None
        self._started, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_alive, daemon=True)

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def ready(self) -> bool:
        return self._started.is_set() and self._channel is not None and not self._channel.ended

    def start(self) -> None:
        self._thread.start()

    def call(
        self,
        method: str,
        *arguments: object,
        cancel: Cancellation | None = None,
        on_event: Callable[[Any], None] | None = None,
        timeout: float = CALL_SECONDS,
    ) -> Any:
        """Waits for a restart that is under way. A worker that outlasts the `timeout` is killed."""
        deadline = time.monotonic() + min(timeout, _RESTART_SECONDS)
        while not self.ready:
            if cancel:
                cancel.check()
            if self._stopping.wait(0.05) or time.monotonic() > deadline:
                raise Unavailable(f"The {self.name} process is not running. See `wearbuddy status` and the log.")
        channel = self._channel
        assert channel is not None
        try:
            return channel.call(method, *arguments, cancel=cancel, on_event=on_event, timeout=timeout)
        except Lost:
            channel.hang_up()
            raise

    def restart(self) -> None:
        if self._channel:
            self._channel.hang_up()

    def stop(self) -> None:
        self._stopping.set()
        self.restart()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join(2)

    def _keep_alive(self) -> None:
        backoff = 0.0
        while not self._stopping.wait(backoff):
            began = time.monotonic()
            try:
                self._live()
            except Lost as error:
                if self.restarts > 1 and not self.backends:
                    self.failure = Unavailable(f"The {self.name} process dies as it starts. Run `wearbuddy doctor`.")
                log.debug("%s", error)
            except WearbuddyError as error:
                if not self.backends:
                    self.failure = error
                    return
                log.error("%s", error)
            if not self._stopping.is_set():
                log.warning("The %s process ended. Restarting it.", self.name)
                self.restarts += 1
                backoff = (
                    min(2 * backoff + 0.1, _MAX_BACKOFF) if time.monotonic() - began < 1 or not self._served else 0.0
                )

    def _live(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            command = [
                sys.executable,
                "-m",
                f"{__package__}.worker",
                str(theirs.fileno()),
                str(log.getEffectiveLevel()),
            ]
            # A session of its own: Ctrl-C reaches the parent alone, and one signal ends the worker's children.
            process = self._process = subprocess.Popen(
                [*command, self.name], stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )
        channel = self._channel = Channel(self.name, ours, lambda call: self._serve(channel, call), self._hear)
        listener = threading.Thread(target=channel.listen, daemon=True)
        listener.start()
        self._served = False
        try:
            if not self._stopping.is_set():
                self.backends |= channel.call("start", _Named(f"{__package__}.{self._owner}"), *self._arguments)
                self._served = True
                self._started.set()
                while listener.is_alive() and time.monotonic() - channel.heard < _SILENT_SECONDS:
                    listener.join(1)
        finally:
            self._started.clear()
            channel.hang_up()
            with suppress(subprocess.TimeoutExpired):
                process.wait(1.5)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _serve(self, channel: Channel, call: Call) -> None:
        threading.Thread(target=channel.serve, args=(call, partial(self._on_call, call)), daemon=True).start()

    def _hear(self, note: tuple[str, Any]) -> None:
        kind, value = note
        if kind == "timings":
            self._timer.add(value[0])
            self._timer.gauges.update(value[1])
        elif kind == "log":
            log.log(value[0], "%s", value[1])
        else:
            self._on_note(value)
