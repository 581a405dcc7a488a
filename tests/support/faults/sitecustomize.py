"""Breaks the service's processes on cue. A fault holds while a file of its name is in the folder $FAULTS."""

import os
import signal
import sys
import time
from pathlib import Path


def _holds(fault):
    return Path(os.environ["FAULTS"], fault).exists()


def _break(owner, method, fault, misbehave):
    working = getattr(owner, method)

    def broken(*arguments, **named):
        if _holds(fault):
            misbehave()
        return working(*arguments, **named)

    setattr(owner, method, broken)


def _fail():
    from wearbuddy_models.errors import ModelError

    raise ModelError("The GPU fell off the bus.")


def _crash():
    os.kill(os.getpid(), signal.SIGABRT)


if sys.orig_argv[-1] == "perceive":
    from wearbuddy_models.encoders import IndexEncoder

    _break(IndexEncoder, "embed_pixels", "encoder-fails", _fail)
    _break(IndexEncoder, "embed_phrase", "text-encoder-crashes", _crash)
    _break(IndexEncoder, "__init__", "loading-hangs", lambda: time.sleep(600))
elif sys.orig_argv[-1] == "reason":
    from wearbuddy.perception.senses.summariser import Summariser

    _break(Summariser, "notice", "summary-crashes", _crash)
elif "run" in sys.orig_argv and "LOAD_SECONDS" in os.environ:
    from wearbuddy.live import supervisor

    supervisor.LOAD_SECONDS = float(os.environ["LOAD_SECONDS"])
