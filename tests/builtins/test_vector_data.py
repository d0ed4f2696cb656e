import numpy as np
import pytest
from exact import DTYPES, MODES, rounded

from support import run

WIDTHS = (2, 3, 4, 8, 16)


@pytest.mark.parametrize(
    "name", ["float", *(pytest.param(n, marks=pytest.mark.slow) for n in ("uchar", "half", "long"))]
)
def test_loads_and_stores_work_at_every_alignment_and_touch_nothing_else(device, name):
    copies = "".join(
        f"vstore{n}(vload{n}(1, in + i), 2, out + ({row} * 17 + i) * 80 + 16 - i);"
        for row, n in enumerate(WIDTHS)
    )
    source = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global {name} *out, global const {name} *in) {{
            int i = get_global_id(0);
            prefetch(in, 4);
            {copies}
        }}"""
    values = np.arange(1, 65).astype(DTYPES[name])
    expected = np.zeros((len(WIDTHS), 17, 80), values.dtype)
    for row, n in enumerate(WIDTHS):
        for i in range(17):
            expected[row, i, 16 - i + 2 * n :][:n] = values[i + n :][:n]
    out = run(device, source, np.zeros_like(expected), values, size=17)
    np.testing.assert_array_equal(out, expected)


def test_every_address_space(device):
    source = """
        constant int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
        kernel void k(global int *out, constant int *in) {
            local int shared[12];
            int own[12], i = in[0];
            vstore4(vload4(0, table + i), 1, shared + i);
            vstore4(vload4(1, shared + i) + vload4(1, in), 1, own + i);
            vstore4(vload4(1, own + i), 0, out);
        }"""
    for shift in (0, 1):
        out = run(device, source, np.zeros(4, np.int32), np.int32([shift, 0, 0, 0, 10, 20, 30, 40]))
        assert out.tolist() == [11 + shift, 22 + shift, 33 + shift, 44 + shift]


def test_half_storage_rounds_and_steps_by_three_or_four(device):
    stores = "".join(
        f"vstore_half_{mode}(x[0], {i}, out + 16);vstore_half2_{mode}(vload2(0, y), {i}, out + 20);"
        for i, mode in enumerate(MODES)
    )
    source = f"""
        kernel void k(global half *out, global float *x, global double *y, global const half *in) {{
            vstore_half3(vload_half3(1, in), 1, out);
            vstorea_half3(vloada_half3(1, in), 2, out);
            vstore_half4(vloada_half4(2, in) + vload_half(1, in), 3, out);
            {stores}
        }}"""
    x, y = np.float32([-1.0007]), np.float64([1 + 2**-11 + 2**-40, -1e9])
    out = run(device, source, np.full(28, -1, np.float16), x, y, np.arange(12, dtype=np.float16))
    assert out[:16].tolist() == [-1, -1, -1, 3, 4, 5, -1, -1, 4, 5, 6, -1, 9, 10, 11, 12]
    assert out[16:20].tolist() == [rounded(x.item(), "half", mode) for mode in MODES]
    assert out[20:].tolist() == [rounded(v, "half", mode) for mode in MODES for v in y.tolist()]
