"""A `char` or `short` wraps around, also where nvcc would assume that it does not."""

import re

import numpy as np
import pytest

import cl2cuda
from support import compile_with_nvrtc, run, zeros

SOURCE = """
int at(global const int *p, T i) { return p[i]; }
kernel void k(global int *restrict out, global T *restrict seen, global const int *restrict in) {
    global const int *middle = in + HALF;
    uint first = seen[3];
    #pragma unroll
    for (int k = 0; k < 3; k++) {
        T v = seen[k] = first + 16 * k;
        out[k] = READ;
    }
}"""
READS = [
    "middle[v]",
    "middle[(T)(first + 16 * k)]",
    "in[v + HALF]",
    "*(middle + v)",
    "at(middle, v)",
    "vload2(0, middle + v).x",
    "in[mad24(v, 1, HALF)]",
    "({ int wide = v; in[HALF + wide]; })",
]
TYPES = {"char": np.int8, "short": np.int16}


def program(read, type_):
    half = np.iinfo(TYPES[type_]).max + 1
    return SOURCE.replace("READ", read), f"-w -D T={type_} -D HALF={half}", half


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("read", READS)
def test_an_index_wraps(device, read, type_):
    source, options, half = program(read, type_)
    seen, table = np.full(4, half - 20, TYPES[type_]), np.arange(2 * half + 1, dtype=np.int32)
    found = run(device, source, zeros(3), seen, table, options=options)
    assert found.tolist() == [2 * half - 20, 2 * half - 4, 12]


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("read", READS)
def test_no_load_is_at_a_fixed_distance_from_another(read, type_):
    source, options, _ = program(read, type_)
    ptx = compile_with_nvrtc(cl2cuda.translate(source, options=options).code)
    assert len(set(re.findall(r"ld\.global.*32\s.*\[(%\w+)", ptx))) == 3


@pytest.mark.parametrize(
    "body",
    [
        "for (short k = 0; k < n; k++) out[k] = 0;",
        "for (short k = 0; k < 9; k++) out[n + k] = 0;",
        "int own[4] = {}; char k = n; own[k] = 1; *out = own[1];",
        "out[128 + small[n]] = 0;",
        "out[n + (char)out[n]] = 0;",
        "out[(uchar)(n + 1) + 1] = (char)(n * 7);",
    ],
)
def test_other_indexes_are_left_as_written(body):
    source = f"kernel void k(global int *out, global char *small, int n) {{ {body} }}"
    assert "cl_opaque" not in cl2cuda.translate(source).code


def test_a_hidden_product_is_not_taken_for_an_address():
    source = """kernel void k(global long *out, global char *seen, uint first) {
        for (int k = 0; k < 3; k++) out[k] += (long)(seen[k] = first + 16 * k) * 3;
    }"""
    code = cl2cuda.translate(source).code
    assert "cl_opaque" in code
    assert not re.search(r", (48|96);", compile_with_nvrtc(code))


@pytest.mark.parametrize(("step", "written"), [("v++", "v += 1"), ("--v", "v -= 1")])
def test_a_step_is_an_assignment(step, written):
    source = f"kernel void k(global int *out, char v, uchar u) {{ {step}; u++; *out = v + u; }}"
    assert f"{written}; u++;" in cl2cuda.translate(source).code
