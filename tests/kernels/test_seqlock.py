import re

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

from wearbuddy_kernels import seqlock


def arrays():
    return np.zeros(3, np.int64), np.zeros((2, 8), np.uint8), np.zeros(8, np.uint8)


def aarch64_barriers(kernel, *arguments):
    """The ordering instructions, in order, of the kernel's own LLVM code compiled for an Orin."""
    uncached = numba.njit(kernel.py_func)
    uncached(*arguments)
    code = uncached.inspect_llvm(uncached.signatures[0])
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine(cpu="cortex-a78")
    module = llvm.parse_assembly(code)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for helper in [function for function in module.functions if not function.is_declaration][1:]:
        helper.linkage = "available_externally"  # numba's wrappers and runtime hold x86 code
    body = machine.emit_assembly(module).split(".Lfunc_end0")[0]
    found = re.findall(r"^\s+(ldar|ldapr|stlr|dmb)\s", body, re.MULTILINE)
    return " ".join(found).replace("ldapr", "ldar")


def test_on_aarch64_the_writer_fences_before_the_payload_and_releases_after_it():
    assert "stlr dmb stlr stlr" in aarch64_barriers(seqlock.publish, *arrays())


def test_on_aarch64_the_reader_acquires_and_fences_before_it_checks_again():
    counters, slots, out = arrays()
    assert "ldar dmb ldar" in aarch64_barriers(seqlock.fetch, counters, slots, 0, out)


@pytest.mark.parametrize(("number", "found"), [(-1, False), (0, False), (1, True), (2, True), (3, False)])
def test_only_records_still_in_the_ring_are_fetched(number, found):
    counters, slots, out = arrays()
    for value in range(3):
        seqlock.publish(counters, slots, np.full(8, value, np.uint8))
    assert seqlock.fetch(counters, slots, number, out) == found
    assert not found or (out == number).all()


def test_a_slot_left_half_written_by_a_killed_writer_is_skipped_and_reused():
    counters, slots, out = arrays()
    counters[0] = 1
    assert not seqlock.fetch(counters, slots, 0, out)
    assert seqlock.publish(counters, slots, np.ones(8, np.uint8)) == 0
    assert seqlock.fetch(counters, slots, 0, out)
