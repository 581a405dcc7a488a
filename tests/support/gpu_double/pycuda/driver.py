"""pycuda's driver module, strict about contexts and streams. Work happens only when its stream is synchronised."""

import os
from types import SimpleNamespace

import numpy as np
from double import FAULTS, in_context, memory, on_the_gpu_thread, rule, stack

INTEGRATED = bool(os.environ.get("DOUBLE_INTEGRATED"))
device_attribute, host_alloc_flags = SimpleNamespace(INTEGRATED=18), SimpleNamespace(DEVICEMAP=2)
streams = {}


class Error(Exception):
    pass


def init():
    if "init" in FAULTS:
        raise Error("cuInit failed: no CUDA-capable device is detected")


class Device:
    def __init__(self, _number):
        on_the_gpu_thread()

    def name(self):
        return "Orin" if INTEGRATED else "Card"

    def compute_capability(self):
        return 8, 7

    def get_attribute(self, attribute):
        return {18: int(INTEGRATED)}[attribute]

    def retain_primary_context(self):
        return SimpleNamespace(push=lambda: stack.append(on_the_gpu_thread()), pop=stack.pop)


def _allocate(data):
    in_context()
    rule(not any(stream.used for stream in streams.values() if stream.newest), "a buffer was allocated after a run")
    memory[address := 256 * (len(memory) + 1)] = data
    return address


class _Locked(bytearray):
    def get_device_pointer(self):
        rule(self.flags == host_alloc_flags.DEVICEMAP, "the memory is not mapped")
        return _allocate(np.frombuffer(self, np.uint8))


def pagelocked_empty(shape, dtype, mem_flags=0):
    in_context()
    data = _Locked(b"\xff" * (int(np.prod(shape)) * np.dtype(dtype).itemsize))
    data.flags = mem_flags
    return np.ndarray(shape, dtype, data)


def mem_alloc(size):
    rule(not INTEGRATED, "an integrated GPU needs no copy")
    return _allocate(np.full(size, 255, np.uint8))


class Stream:
    def __init__(self):
        in_context()
        self.handle, self.queue, self.used = len(streams) + 1, [], False
        self.capturing = False
        streams[self.handle] = self

    @property
    def newest(self):
        return self.handle == len(streams)

    def synchronize(self):
        in_context()
        rule(not self.capturing, "a stream was synchronised during its capture")
        self.used = True
        while self.queue:
            self.queue.pop(0)()


def memcpy_htod_async(target, source, stream):
    in_context()
    stream.queue.append(lambda: np.copyto(memory[target], np.frombuffer(source.base, np.uint8)))


def memcpy_dtoh_async(target, source, stream):
    in_context()
    stream.queue.append(lambda: np.copyto(np.frombuffer(target.base, np.uint8), memory[source]))


def memcpy_dtod_async(target, source, size, stream):
    in_context()
    stream.queue.append(lambda: np.copyto(memory[target][:size], memory[source][:size]))
