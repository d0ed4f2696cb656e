"""What launch files mean. The values here hold for version 1 in every release."""

import re
import struct

import numpy as np
import pytest

from cl2cuda import Error, LocalMemory, Sampler
from command import workload_of, write

TYPES = """
typedef struct { char tag; double weight; short3 at; int list[2]; } Item;
typedef union { float f; uint bits; } Word;
"""


def argument(parameter, value, above=""):
    launches = f"{above}\n[[launch]]\nglobal = 1\n" + f"args.x = {value}" * bool(value)
    return workload_of(f"{TYPES} kernel void k({parameter} x) {{}}", launches).steps[0].arguments[0]


def buffer(type_, keys):
    return argument(f"global {type_} *", "", f"buffers.x = {{ {keys} }}").data.array


@pytest.mark.parametrize(
    ("type_", "keys", "expected"),
    [
        ("int", "count = 3", [0, 0, 0]),
        ("short", "shape = [2, 1], fill = -3", [[-3], [-3]]),
        ("ulong", 'values = ["max", "min", 1e3]', [2**64 - 1, 0, 1000]),
        ("long", "range = [9007199254740993, 9007199254740990, -2]", [2**53 + 1, 2**53 - 1]),
        ("double", "range = [0, 0.3, 0.1]", [0, 0.1, 0.2]),
        ("float", "values = [inf, -0.5]", [np.inf, -0.5]),
        ("int2", "range = [0, 4]", [[0, 1], [2, 3]]),
        ("int3", "range = [1, 7]", [[1, 2, 3, 0], [4, 5, 6, 0]]),
        ("uchar2", "values = [[1, 2], 3]", [[1, 2], [3, 3]]),
        ("void", 'type = "ushort", values = [300]', [300]),
    ],
)
def test_contents(type_, keys, expected):
    assert buffer(type_, keys).tolist() == expected


def test_a_struct_is_filled_field_by_field_with_its_padding():
    array = buffer("Item", "count = 2, fields = {tag = {range = [1, 3]}, at = {fill = [7, 8, 9]}}")
    assert array.tobytes() == b"".join(struct.pack("<b15x3h10x", n, 7, 8, 9) for n in (1, 2))


def test_seeded_random_data_is_made_from_the_bits_of_pcg64():
    bits = [int(word) for word in np.random.PCG64([5]).random_raw(4)]
    assert buffer("ulong", "count = 4, random = true, seed = 5").tolist() == bits
    integers = buffer("int", "count = 4, random = [-3, 7], seed = 5")
    assert integers.tolist() == [word % 10 - 3 for word in bits]
    floats = buffer("double", "count = 4, random = true, seed = 5")
    assert floats.tolist() == [(word >> 11) / 2**53 for word in bits]


def test_random_data_without_a_seed_follows_the_name():
    crc32_of_x = 0x8CDC1683
    bits = np.random.PCG64([0, crc32_of_x]).random_raw(4)
    assert buffer("ulong", "count = 4, random = true").tolist() == bits.tolist()


def test_random_floats_stay_below_the_upper_end():
    array = buffer("float", "count = 1000, random = [1, 1.0000002]")
    assert set(array.tolist()) == {1, 1 + 2**-23}


@pytest.mark.parametrize(
    ("type_", "saved", "expected"),
    [
        ("int", np.array([[1, 2], [3, 4]], ">i4").T, [[1, 3], [2, 4]]),
        ("float2", np.arange(4, dtype="f4"), [[0, 1], [2, 3]]),
        ("float3", np.array([[1, 2, 3]], "f4"), [[1, 2, 3, 0]]),
        ("ushort", np.array([1, 1, 2, 0], "u1"), [257, 2]),
    ],
)
def test_contents_from_a_file(type_, saved, expected):
    np.save("x.npy", saved)
    assert buffer(type_, 'file = "x.npy"').tolist() == expected


@pytest.mark.parametrize(
    ("parameter", "value", "expected"),
    [
        ("uchar", '"max"', b"\xff"),
        ("float", "2", struct.pack("<f", 2)),
        ("int3", "[1, 2, -3]", struct.pack("<4i", 1, 2, -3, 0)),
        ("short2", "5", struct.pack("<2h", 5, 5)),
        ("Item", "{ weight = 0.5, list = [1, 2] }", struct.pack("<8xd8x2i", 0.5, 1, 2)),
        ("Word", "{ f = 1 }", struct.pack("<I", 0x3F800000)),
        ("global int *", '"NULL"', None),
        ("local float3 *", "{ count = 4 }", LocalMemory(64)),
        ("local void *", "{ bytes = 5 }", LocalMemory(5)),
        ("sampler_t", '{ filter = "LINEAR" }', Sampler(filter="LINEAR")),
    ],
)
def test_arguments(parameter, value, expected):
    assert argument(parameter, value) == expected


def test_launches_share_named_buffers_and_not_those_described_on_the_spot():
    source = "kernel void k(global int *a, global int *b, global int *c) { *b = *a; }"
    launch = '[[launch]]\nglobal = 1\nargs = { b = "other", c = [1, 2] }\n'
    workload = workload_of(
        source, "buffers = { a = { count = 1 }, other = { count = 1 } }\n" + launch * 2
    )
    names = [[view.data.name for view in step.arguments] for step in workload.steps]
    assert names == [["a", "other", "c"], ["a", "other", "c.2"]]
    assert [name for name, data in workload.data.items() if data.written] == ["other"]


def test_images():
    image = argument("image3d_t", '{ size = [4, 3, 2], order = "RG", dtype = "SIGNED_INT16" }').data
    assert (image.pixels.shape, image.pixels.dtype) == ((2, 3, 4, 2), np.int16)

    write({"x.ppm": b"P6\n# two pixels\n2 1\n255\n\1\2\3\4\5\6"})
    image = argument("image2d_t", '{ file = "x.ppm" }').data
    assert (image.image.order, image.image.dtype) == ("RGBA", "UNORM_INT8")
    assert image.pixels.tolist() == [[[1, 2, 3, 255], [4, 5, 6, 255]]]


@pytest.mark.parametrize(
    ("parameter", "value", "message"),
    [
        ("int", "", "nothing is given for 'x' (int)"),
        ("int", "1\nargs.xx = 1", "no parameter 'xx'"),
        ("int", '1\nkernel = "kk"', "no kernel 'kk'"),
        ("int", "0.5", "not a whole number"),
        ("int", "nan", "not a whole number"),
        ("uchar", "256", "0 to 255"),
        ("float", "1e39", "outside float32's range"),
        ("int", "1979-05-27", "expected a number"),
        ("int", "[1]", "takes one number"),
        ("int2", "[1, 2, 3]", "takes 2 values, not 3"),
        ("Item", "{ wieght = 1 }", "did you mean 'weight'"),
        ("local int *", "4", "{ count = N } or { bytes = N }"),
        ("sampler_t", '{ filter = "LINEAER" }', "did you mean 'LINEAR'"),
        ("global int *", '"y"', "there is no buffer 'y'"),
        ("global int *", "3", "takes data"),
        ("global int *", "{ fill = 1 }", "'count', the number of elements, is missing"),
        ("global int *", "[]", "'count', the number of elements, is missing"),
        ("global int *", "{ count = 1, fill = 1, random = true }", "keep one"),
        ("global int *", "{ count = 3, values = [1] }", "has 1 for 3 elements"),
        ("global int *", "{ range = [4, 0] }", "is empty"),
        ("global char *", "{ range = [0, 200] }", "outside int8's range"),
        ("global int *", "{ count = 1, random = [2, 2] }", "2 is not below 2"),
        ("global int *", "{ count = 1, random = false }", "true or [low, high]"),
        ("global int *", "{ count = 9_000_000_000_000_000_000 }", "do not fit in memory"),
        ("global int *", "{ count = 1, fields.a = {} }", "not a struct"),
        ("global int *", '{ count = 1, compare = "sort" }', "did you mean 'sorted'"),
        ("global int *", "{ count = 1, rtol = -1 }", "not negative"),
        ("global float *", '{ file = "doubles.npy" }', "holds float64, but float needs float32"),
        ("global float *", '{ file = "absent.npy" }', "cannot read absent.npy"),
        ("global float *", '{ file = "k.toml" }', "not an array that numpy.save wrote"),
        ("global float *", '{ file = "objects.npy" }', "not an array that numpy.save wrote"),
        ("image2d_t", "{ size = 4 }", "needs size = [width, height]"),
        ("image2d_t", '{ file = "doubles.npy" }', "not this image2d_t's format"),
        ("image2d_t", '{ file = "cut.ppm" }', "not one whole picture"),
    ],
)
def test_what_does_not_fit_the_parameter_is_refused(parameter, value, message):
    np.save("doubles.npy", np.zeros(2))
    np.save("objects.npy", np.array([{}]))
    write({"cut.ppm": b"P6 2 2 255\n\0\0\0"})
    with pytest.raises(Error, match=re.escape(message)):
        argument(parameter, value)


def test_a_buffer_seen_as_two_types_must_state_one():
    source = "kernel void k(global int *a, global float *b) {}"
    launch = '[[launch]]\nglobal = 1\nargs.b = "a"'
    with pytest.raises(Error, match="give the buffer a 'type'"):
        workload_of(source, "buffers.a = { count = 1 }\n" + launch)
    workload = workload_of(source, 'buffers.a = { count = 1, type = "float" }\n' + launch)
    assert workload.data["a"].array.dtype == np.float32


@pytest.mark.parametrize("contents", ["values = [-2, 3]", "range = [-2, 4, 5]"])
def test_a_128_bit_integer_gets_the_value_that_is_written(contents):
    source = "kernel void k(global long long *x, unsigned long long a) {}"
    workload = workload_of(source, f"[[launch]]\nglobal = 1\nargs.a = 7\nargs.x = {{ {contents} }}")
    x, a = workload.data["x"], workload.steps[0].arguments[1]
    assert x.shape == (2,) and a == (7).to_bytes(16, "little")
    assert x.array.tobytes() == b"".join(n.to_bytes(16, "little", signed=True) for n in (-2, 3))
