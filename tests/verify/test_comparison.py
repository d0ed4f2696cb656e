import pytest

from cl2cuda.verify.comparison import Difference, Tolerance, compare
from command import workload_of

PAIR = "typedef struct { char key; float2 at; } Pair;"


def buffers(type_, expected, found, keys=""):
    source = f"{PAIR} kernel void k(global {type_} *x, global {type_} *y) {{}}"
    text = f"buffers.x = {{ values = {expected}{keys} }}\nbuffers.y.values = {found}\n"
    return workload_of(source, text + "[[launch]]\nglobal = 1").data.values()


def test_integers_must_be_equal_however_large():
    found = compare(*buffers("long", [2**62, 1, "min"], [2**62 + 1, 1, "max"]), Tolerance(1, 1))
    assert (found.wrong, found.total, found.largest) == (2, 3, 2.0**64)
    assert found.first[0] == Difference("x[0]", str(2**62), str(2**62 + 1))


@pytest.mark.parametrize(
    ("type_", "expected", "found", "tolerance", "wrong"),
    [
        ("float", [100], [100.0005], Tolerance(), 0),
        ("float", [100], [100.005], Tolerance(), 1),
        ("double", [100], [100.0005], Tolerance(), 1),
        ("float", [100], [100.0005], Tolerance(rtol=0), 1),
        ("float", [100], [101], Tolerance(rtol=0.02), 0),
        ("float", [0], [0.5], Tolerance(atol=0.5), 0),
        ("float", [0, 1, 1], [1e-6, 1, 1], Tolerance(), 0),
        ("float", [1, 1, 1e30], [1, 2, 1e30], Tolerance(), 1),
        ("float", "[nan, inf, 0.0]", "[nan, inf, -0.0]", Tolerance(rtol=0), 0),
        ("float", "[nan, 1, inf, inf]", "[1, nan, -inf, 1]", Tolerance(1e9, 1e9), 4),
    ],
)
def test_floats_have_a_tolerance(type_, expected, found, tolerance, wrong):
    assert compare(*buffers(type_, expected, found), tolerance).wrong == wrong


def test_a_difference_names_its_field_and_padding_is_left_out():
    x, y = buffers("Pair", "[{}, { at = [1, 2] }]", "[{}, { at = [1, 3] }]")
    y.array.view("u1")[1] = 0xFF
    assert compare(x, y, Tolerance()).first == [Difference("x[1].at[1]", "2.0", "3.0")]


def test_sorting_keeps_each_element_whole():
    def wrong(found):
        pair = buffers("int2", [[1, 4], [2, 3]], found, ', compare = "sorted"')
        return compare(*pair, Tolerance()).wrong

    assert (wrong([[2, 3], [1, 4]]), wrong([[2, 4], [1, 3]])) == (0, 2)


def test_scratch_memory_is_not_compared():
    assert compare(*buffers("int", [1], [2], ', compare = "none"'), Tolerance()).total == 0


def test_the_command_lines_tolerance_holds_over_the_buffers():
    x, _ = buffers("float", [1], [1], ", rtol = 0.5, atol = 2")
    assert Tolerance(rtol=0).over(x.table) == Tolerance(0, 2)
