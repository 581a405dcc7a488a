"""What the doubles of TensorRT and pycuda share: the rules of CUDA, and a log of the calls made."""

import atexit
import functools
import json
import os
import sys
import threading

FAULTS = os.environ.get("DOUBLE_FAULTS", "").split(",")
memory = {}  # by device address
graphs = set()  # that are not destroyed yet
_threads, stack = set(), []


def rule(holds, message):
    if not holds:
        print(f"GPU rule broken: {message}", file=sys.stderr, flush=True)
        os._exit(134)


def on_the_gpu_thread():
    _threads.add(threading.get_ident())
    rule(len(_threads) == 1, "CUDA was used from two threads")


def in_context():
    on_the_gpu_thread()
    rule(stack, "no context is current")


def record(name, arguments=None):
    with open(os.environ["DOUBLE_LOG"], "a") as log:  # noqa: PTH123
        print(json.dumps([name, arguments]), file=log)


def recorded(cls):
    """Logs each call with its arguments' types, and returns the documented failure if a fault names it."""

    def wrap(method):
        @functools.wraps(method)
        def call(self, *arguments):
            record(f"{cls.__name__}.{method.__name__}", [type(each).__name__ for each in arguments])
            in_context()
            if method.__name__ in FAULTS:
                return False if method.__name__.startswith(("set_", "execute", "parse")) else None
            return method(self, *arguments)

        return call

    for name, member in list(vars(cls).items()):
        if isinstance(member, property):
            setattr(cls, name, property(lambda self, m=member, n=name: record(f"{cls.__name__}.{n}") or m.fget(self)))
        elif callable(member) and (name == "__init__" or not name.startswith("_")):
            setattr(cls, name, wrap(member))
    return cls


atexit.register(lambda: rule(not stack, "a context is still pushed at exit"))
