"""An atomic that the hardware retries does not disturb the loop around it."""

import pytest

import cl2cuda
from support import compile_with_nvrtc, run, zeros

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
void add(local ulong *p, ulong v) { atom_add(p, v); }
kernel void k(global ulong *out, int n) {
    local ulong tally[2];
    local atomic_double sum;
    int me = get_local_id(0), i = 0;
    tally[me & 1] = 0;
    atomic_init(&sum, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    local ulong *own = tally + (me & 1);
    BODY
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = tally[0] + tally[1] + (ulong)atomic_load(&sum);
}"""
LOOPS = [
    "for (; i < n; i++) { atom_add(own, 3); if (me % 7 > 2) out[me + 1] = i; }",
    "while (i++ < n) add(own, 3);",
    "again: atom_add(own, 3); if (++i < n) goto again;",
    "for (; i < n; i++) atomic_fetch_add_explicit(&sum, 3.0, memory_order_relaxed);",
    "for (; i < n; i++) atomic_fetch_add((local atomic_ulong *)own, 3);",
]


def kernels_text(body):
    code = cl2cuda.translate(SOURCE.replace("BODY", body), options="--plain").code
    assert ".entry k(" in compile_with_nvrtc(code)
    return code[code.index("void add(" if " add(" in body else "void k(") :]


@pytest.mark.parametrize("body", LOOPS)
def test_every_turn_is_made(device, body):
    source, out = SOURCE.replace("BODY", body), zeros(65, "uint64")
    assert run(device, source, out, 5, size=64, local=64, options="--plain")[0] == 64 * 5 * 3


@pytest.mark.parametrize("body", LOOPS)
def test_the_warp_meets_before_the_retries(body):
    assert "cl_converged(" in kernels_text(body)


@pytest.mark.parametrize(
    "body",
    [
        "atom_add(own, 3);",
        "for (; i < n; i++) atom_add(out, 3);",
        "for (; i < n; i++) atomic_add((local int *)own, 3);",
        "for (; i < n; i++) atom_xchg(own, 3);",
    ],
)
def test_other_atomics_are_left_as_they_are(body):
    assert "cl_converged" not in kernels_text(body)
