import struct

import numpy as np
import pytest

from cl2cuda import LaunchError
from support import built, zeros

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char tag; double weight; float3 at; short ids[3]; } Body;

kernel void integers(global long *out, char a, uchar b, short c, ushort d, int e, uint f, long g,
                     ulong h) {
    vstore8((long8)(a, b, c, d, e, f, g, h), 0, out);
}
kernel void reals(global double *out, half a, float b, double c) {
    vstore3((double3)(a, b, c), 0, out);
}
kernel void vectors(global double *out, char pad, float3 a, uchar2 b, double16 c) {
    vstore8((double8)(a.x, a.y, a.z, b.x, b.y, c.s0, c.sf, pad), 0, out);
}
kernel void body(global double *out, char pad, Body b) {
    vstore4((double4)(b.tag, b.weight, b.at.z, b.ids[2]), 0, out);
}
"""
KINDS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]


@pytest.fixture
def program(device):
    return built(device, SOURCE)


def integers(program, *values):
    out = zeros(8, np.int64)
    program.integers(1, None, out, *values)
    return out.tolist()


def test_integers_reach_both_ends_of_their_types(program):
    least, most = ([getattr(np.iinfo(kind), end) for kind in KINDS] for end in ("min", "max"))
    assert integers(program, *least) == least
    assert integers(program, *most) == [*most[:7], -1]


def test_any_whole_number_converts(program):
    given = True, np.int64(2), 3.0, np.float32(4), np.uint8(5), np.array(6), np.True_, 8
    assert integers(program, *given) == [1, 2, 3, 4, 5, 6, 1, 8]


@pytest.mark.parametrize("position", range(8))
def test_an_integer_out_of_range_is_refused(program, position):
    limits = np.iinfo(KINDS[position])
    for value in (limits.min - 1, limits.max + 1):
        values = [value if k == position else 0 for k in range(8)]
        with pytest.raises(LaunchError, match=rf"'{'abcdefgh'[position]}' .* out of range"):
            integers(program, *values)


@pytest.mark.parametrize("value", [1.5, float("nan"), float("inf"), "1", None, 1j, [1], 10**500])
def test_what_is_not_an_integer_is_refused(program, value):
    with pytest.raises(LaunchError, match="argument 6, 'e'"):
        integers(program, 0, 0, 0, 0, value, 0, 0, 0)


def test_reals_are_rounded_to_their_type(program):
    out = zeros(3, np.float64)
    program.reals(1, None, out, 0.1, 0.1, 0.1)
    assert out.tolist() == [float(np.float16(0.1)), float(np.float32(0.1)), 0.1]


def test_infinities_and_denormals_arrive(program):
    out = zeros(3, np.float64)
    program.reals(1, None, out, -np.inf, 2.0**-149, 5e-324)
    assert out.tolist() == [-np.inf, 2.0**-149, 5e-324]


@pytest.mark.parametrize("values", [(7e4, 0, 0), (0, 1e39, 0), (0, 0, 10**400)])
def test_a_real_that_would_overflow_is_refused(program, values):
    with pytest.raises(LaunchError, match="out of range"):
        program.reals(1, None, zeros(3, np.float64), *values)


@pytest.mark.parametrize(
    "triple", [(1, 2, 3), [1.0, 2.0, 3.0, 0.0], np.arange(1, 4), struct.pack("4f", 1, 2, 3, 9)]
)
def test_a_vector_is_any_sequence_or_its_bytes(program, triple):
    out = zeros(8, np.float64)
    program.vectors(1, None, out, 8, triple, (4, 5), np.linspace(6, 7, 16))
    assert out.tolist() == [1, 2, 3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ((1, 2, 3), "expected 2 components, got 3"),
        (1, "expected a sequence of 2"),
        ((1, 256), "256 is out of range"),
        (b"abc", "got 3 bytes, but its size is 2"),
    ],
)
def test_a_bad_vector_is_refused(program, pair, message):
    with pytest.raises(LaunchError, match=rf"'b' \(uchar2\): {message}"):
        program.vectors(1, None, zeros(8, np.float64), 0, (1, 2, 3), pair, range(16))


def test_a_struct_is_a_structured_scalar_or_its_bytes(program):
    body = np.array([(1, 2.5, (0, 0, 3, 0), (0, 0, 4))], program.dtype("Body"))
    for value in (body[0], body, struct.pack("=b7xd4f3h10x", 1, 2.5, 0, 0, 3, 0, 0, 0, 4)):
        out = zeros(4, np.float64)
        program.body(1, None, out, 0, value)
        assert out.tolist() == [1, 2.5, 3, 4]


def test_a_struct_of_another_layout_is_refused(program):
    unpadded = np.zeros(1, "i1,f8,4f4,3i2")[0]
    with pytest.raises(LaunchError, match=r"'b' \(Body\): .* does not have its layout"):
        program.body(1, None, zeros(4, np.float64), 0, unpadded)
