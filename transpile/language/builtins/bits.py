"""Bit fields and integer dot products: two extensions that OpenCL C 3.1 made core."""

from __future__ import annotations

from ..types import INTEGERS
from .notation import ALL_WIDTHS, family

_FIELDS = """
gentype bitfield_insert(gentype base, gentype insert, uint offset, uint count)
igentype bitfield_extract_signed(gentype base, uint offset, uint count)
ugentype bitfield_extract_unsigned(gentype base, uint offset, uint count)
gentype bit_reverse(gentype base)
"""
_DOT = """
{sum} dot({a} a, {b} b)
{sum} dot_acc_sat({a} a, {b} b, {sum} acc)
{sum} dot_4x8packed_{signs}_{sum}(uint a, uint b)
{sum} dot_acc_sat_4x8packed_{signs}_{sum}(uint a, uint b, {sum} acc)
"""
_BYTES = {"u": "uchar4", "s": "char4"}
_DOTS = "\n".join(
    _DOT.format(a=_BYTES[a], b=_BYTES[b], signs=a + b, sum=sum_).strip()
    for a, b, sum_ in (("u", "u", "uint"), ("s", "s", "int"), ("u", "s", "int"), ("s", "u", "int"))
)

ROWS = [
    *family(
        "bits", _FIELDS, INTEGERS, ALL_WIDTHS, lanewise=True, extension="cl_khr_extended_bit_ops"
    ),
    *family("bits", _DOTS, entry="dot", extension="cl_khr_integer_dot_product"),
]
