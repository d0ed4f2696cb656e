import pickle

import pytest

from cl2cuda.language import tree, types
from cl2cuda.language.types import (
    CHAR,
    FLOAT,
    INT,
    VECTORS,
    Array,
    Field,
    Pointer,
    Record,
    Space,
    Struct,
)


def laid_out(keyword, *fields, **properties):
    record = Record(keyword, "s", **properties)
    record.define(list(fields))
    return [field.offset for field in fields], record.size, record.alignment


@pytest.mark.parametrize(
    ("name", "size"),
    [("bool", 1), ("long", 8), ("size_t", 8), ("char3", 4), ("float3", 16), ("double16", 128)],
)
def test_a_type_is_aligned_to_its_size(name, size):
    assert (types.NAMED[name].size, types.NAMED[name].alignment) == (size, size)


def test_a_struct_pads_each_member_and_its_end():
    fields = Field("a", CHAR), Field("b", VECTORS["float3"]), Field("c", Array(CHAR, 3))
    assert laid_out("struct", *fields) == ([0, 16, 32], 48, 16)


def test_a_union_is_its_largest_member_rounded_up():
    assert laid_out("union", Field("a", Array(CHAR, 5)), Field("b", INT)) == ([0, 0], 8, 4)


def test_packing_removes_padding_but_for_what_is_aligned():
    fields = Field("a", CHAR), Field("b", INT), Field("c", INT, aligned=2)
    assert laid_out("struct", *fields, packed=True) == ([0, 1, 6], 10, 2)


def test_an_aligned_typedef_sets_the_alignment_of_a_member():
    loose = types.Scalar("int", 32, alias=tree.Typedef("loose", INT, aligned=1))
    assert laid_out("struct", Field("a", CHAR), Field("b", loose), aligned=4) == ([0, 1], 8, 4)


def test_spelling_takes_no_part_in_equality_and_qualifiers_do():
    assert types.SIZE_T == types.ULONG
    assert INT.qualified(const=True) != INT == INT.qualified(const=True).unqualified()
    assert Struct(Record("struct", "s")) != Struct(Record("struct", "s"))


def test_an_array_passes_its_qualifiers_to_its_elements():
    table = Array(Array(INT, 2), 3).qualified(const=True, space=Space.LOCAL)
    assert types.innermost(table) == INT.qualified(const=True, space=Space.LOCAL)


def test_types_are_described_as_opencl_spells_them():
    row = Array(FLOAT, 4).qualified(space=Space.GLOBAL)
    assert str(Array(Pointer(row, const=True), 2)) == "__global float (*const [2])[4]"


def test_a_type_survives_pickling():
    pointer = Pointer(INT.qualified(space=Space.GLOBAL)).qualified(const=True)
    assert pickle.loads(pickle.dumps(pointer)).unqualified() == Pointer(pointer.target)
