"""Bit fields and integer dot products, against Python's integers."""

import numpy as np
import pytest

from support import run, zeros


def signed(value, bits):
    return value - (value >> bits - 1 << bits) if bits else 0


@pytest.mark.parametrize(
    ("type_", "bits"), [("char", 8), ("ushort", 16), ("int", 32), ("ulong", 64)]
)
def test_bit_fields_of_every_place_and_length(device, type_, bits):
    source = f"""
        kernel void k(global ulong *out, global const uint2 *fields, ulong x)
        {{
            uint offset = fields[get_global_id(0)].x, count = fields[get_global_id(0)].y;
            {type_}2 base = ({type_}2)(0, x);
            out += 4 * get_global_id(0);
            out[0] = bitfield_extract_unsigned(base, offset, count).y;
            out[1] = bitfield_extract_signed(base.y, offset, count);
            out[2] = bitfield_insert(base.y, ({type_})~x, offset, count);
            out[3] = bit_reverse(base).y;
        }}"""
    x = 0x9E3779B97F4AFC95 % 2**bits
    fields = [(offset, n) for offset in range(bits + 1) for n in range(bits + 1 - offset)]
    expected = []
    for offset, count in fields:
        field, mask = x >> offset & 2**count - 1, 2**count - 1 << offset
        whole = [x & ~mask | ~x << offset & mask, int(f"{x:0{bits}b}"[::-1], 2)]
        whole = whole if type_[0] == "u" else [signed(value, bits) for value in whole]
        expected += [value % 2**64 for value in (field, signed(field, count), *whole)]
    out, given = zeros(len(expected), np.uint64), np.array(fields, np.uint32)
    assert run(device, source, out, given, np.uint64(x), size=len(fields)).tolist() == expected


def test_dot_products_follow_the_signs_and_saturate(device):
    source = """
        kernel void k(global long *p, uint a, uint b)
        {
            p[0] = dot(as_uchar4(a), as_uchar4(b)); p[1] = dot_4x8packed_uu_uint(a, b);
            p[2] = dot(as_char4(a), as_char4(b));   p[3] = dot_4x8packed_ss_int(a, b);
            p[4] = dot(as_uchar4(a), as_char4(b));  p[5] = dot_4x8packed_us_int(a, b);
            p[6] = dot(as_char4(a), as_uchar4(b));  p[7] = dot_acc_sat_4x8packed_su_int(a, b, 0);
            p[8] = dot_acc_sat(as_uchar4(a), as_uchar4(b), UINT_MAX - 1);
            p[9] = dot_acc_sat_4x8packed_us_int(a, b, INT_MIN + 1);
        }"""
    a, b = np.array([[0xFF80017F], [0x80FE03F0]], np.uint32)
    signs = [("u1", "u1"), ("i1", "i1"), ("u1", "i1"), ("i1", "u1")]
    dots = [a.view(x).astype(int) @ b.view(y).astype(int) for x, y in signs]
    out = run(device, source, zeros(10, np.int64), a[0], b[0], options="-cl-std=CL3.1")
    assert out.tolist() == [*np.repeat(dots, 2), 2**32 - 1, -(2**31)]
