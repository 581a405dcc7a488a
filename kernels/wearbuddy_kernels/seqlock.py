"""A sequence lock over shared memory, with the ordering that aarch64 needs and Python cannot promise.

A slot's counter is 0 while the slot is empty, odd while it is being written, and `2 * (number + 1)`
once it holds record `number`. The writer never waits. A reader copies the slot, and keeps the copy
only if the counter named its record both before and after.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from wearbuddy_kernels.jit import Array, kernel


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    counters = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(counters.data, [arguments[1]])


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store_atomic(arguments[2], _address(context, builder, signature, arguments), "release", 8)
    return context.get_dummy_value()


def _emit_fence(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
    builder.fence("seq_cst")
    return context.get_dummy_value()


_load_acquire = intrinsic(lambda _typing, counters, index: (types.int64(counters, types.intp), _emit_load))
_store_release = intrinsic(
    lambda _typing, counters, index, value: (types.void(counters, types.intp, types.int64), _emit_store)
)
_fence = intrinsic(lambda _typing: (types.void(), _emit_fence))


@kernel
def written(counters: Array) -> int:
    """How many records have been published. The count follows the slots' counters."""
    return int(_load_acquire(counters, len(counters) - 1))


@kernel
def publish(counters: Array, slots: Array, record: Array) -> int:
    """Writes `record`, which may be shorter than a slot, over the oldest one. Returns its number."""
    number = written(counters)
    slot = number % len(slots)
    _store_release(counters, slot, 2 * number + 1)
    _fence()
    target = slots[slot]
    for offset in range(len(record)):
        target[offset] = record[offset]
    _store_release(counters, slot, 2 * (number + 1))
    _store_release(counters, len(slots), number + 1)
    return number


@kernel
def fetch(counters: Array, slots: Array, number: int, out: Array) -> bool:
    """Copies the start of record `number` into `out`. False if it is gone, not there yet or was torn."""
    slot = number % len(slots)
    if number < 0 or _load_acquire(counters, slot) != 2 * (number + 1):
        return False
    source = slots[slot]
    for offset in range(len(out)):
        out[offset] = source[offset]
    _fence()
    return bool(_load_acquire(counters, slot) == 2 * (number + 1))


@kernel
def erase(counters: Array, slots: Array, slot: int) -> None:
    _store_release(counters, slot, 0)
    _fence()
    slots[slot, :] = 0
