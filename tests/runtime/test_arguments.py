import numpy as np
import pytest

import cl2cuda
from cl2cuda import LaunchError, LocalMemory
from support import built, zeros

SOURCE = """
kernel void scale(global float *out, global const float *in, float factor) {
    out[get_global_id(0)] = factor * in[get_global_id(0)];
}
kernel void is_null(global int *out, global int *maybe) { *out = maybe == 0; }
kernel void write_then_read(global int *a, global int *b) { a[1] = 7; b[2] = b[0] + 1; }
kernel void twice(global double16 *x) { x[get_global_id(0)] *= 2; }
kernel void sum3(global float *out, global float3 *v) { *out = v[1].x + v[1].y + v[1].z; }
kernel void anything(global int *out, global void *p) { *out = *(global uchar *)p; }
kernel void halves(global float *out, global half *p) { *out = vload_half(0, p); }
kernel void mixed(global long *wide, global char *narrow) { *wide = 1; *narrow = 2; }
kernel void lookup(global int *out, constant int *table, int i) { *out = table[i]; }
kernel void tiles(global long *out, local char *bytes, local long4 *wide, int last) {
    local int own[3];
    int i = get_local_id(0);
    own[i] = 100 * i;
    bytes[i] = i;
    wide[last - i] = 10 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = own[2 - i] + bytes[2 - i] + wide[last - 2 + i].w + (size_t)wide % 32 * 1000;
}
"""


@pytest.fixture
def program(device):
    return built(device, SOURCE)


def floats(count=4):
    return np.arange(count, dtype=np.float32)


def misaligned(values, offset):
    """A copy that starts `offset` bytes past a multiple of 128."""
    room = np.zeros(values.nbytes + 256, np.uint8)
    start = -room.ctypes.data % 128 + offset
    copy = room[start : start + values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


def test_an_array_is_updated_in_place_and_keeps_what_the_kernel_leaves(program):
    out = np.full(6, -1, np.float32)
    program.scale(4, None, out, floats(), 2)
    assert list(out) == [0, 2, 4, 6, -1, -1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((floats(), floats()), r"takes 3 .* got 2; missing: factor"),
        ((floats(), floats(), 1, 2), r"takes 3 .*\(out, in, factor\), but got 4$"),
        ((floats(), np.zeros(4), 1), r"argument 2, 'in' .* float64 does not fit; use float32"),
        ((zeros(4), floats(), 1), r"'out' .* int32 does not fit"),
        ((floats().astype(">f4"), floats(), 1), r"'out' .* >f4 does not fit"),
        ((floats(), np.zeros(4, object), 1), r"'in' .* object does not fit"),
        ((floats(8)[::2], floats(), 1), r"'out' .* not C-contiguous"),
        ((floats(), floats().reshape(2, 2).T, 1), r"'in' .* not C-contiguous"),
        (([0.0] * 4, floats(), 1), r"'out' .* expected an array, got a value of type list"),
        ((LocalMemory(16), floats(), 1), r"'out' .* expected an array"),
        ((floats(), floats(), floats()), r"'factor' .* expected a number, got an array"),
    ],
)
def test_a_bad_argument_is_named(program, arguments, message):
    with pytest.raises(LaunchError, match=f"^kernel 'scale': .*{message}"):
        program.scale(4, None, *arguments)


def test_a_read_only_array_serves_only_where_the_kernel_does_not_write(program):
    frozen, out = np.frombuffer(floats().tobytes(), np.float32), floats()
    program.scale(4, None, out, frozen, 3)
    assert list(out) == [0, 3, 6, 9]
    with pytest.raises(LaunchError, match=r"'out' .* read-only"):
        program.scale(4, None, frozen, out, 3)


def test_bytes_fit_any_type(program):
    out = np.zeros(16, np.uint8)
    program.scale(4, None, out, floats().view(np.uint8), -1)
    assert list(out.view(np.float32)) == [0, -1, -2, -3]


def test_any_array_fits_a_void_pointer(program):
    out = zeros(1)
    program.anything(1, None, out, np.array([0x0505], np.int16))
    assert out[0] == 5


def test_untyped_pairs_of_bytes_are_not_taken_for_half(program):
    with pytest.raises(LaunchError, match="use float16"):  # this is how bfloat16 presents itself
        program.halves(1, None, floats(), np.zeros(1, "V2"))


@pytest.mark.parametrize(("maybe", "expected"), [(None, 1), (zeros(1), 0)])
def test_none_is_a_null_pointer(program, maybe, expected):
    out = np.array([-1], np.int32)
    program.is_null(1, None, out, maybe)
    assert out[0] == expected


def test_an_empty_array_can_be_passed(program):
    out = np.array([-1], np.int32)
    program.is_null(1, None, out, zeros(0))
    assert out[0] in (0, 1)


def test_overlapping_views_alias(program):
    memory = zeros(6)
    program.write_then_read(1, None, memory[:4], memory[1:])
    assert list(memory) == [0, 7, 0, 8, 0, 0]


def test_one_array_can_be_input_and_output(program):
    x = floats()
    program.scale(4, None, x, x, 2)
    assert list(x) == [0, 2, 4, 6]


@pytest.mark.parametrize("offset", [0, 1, 8, 64])
def test_an_array_works_however_it_is_aligned(program, offset):
    x = misaligned(np.arange(48.0), offset)
    program.twice(3, None, x)
    assert list(x) == list(range(0, 96, 2))


@pytest.mark.parametrize(
    ("body", "alignment"),
    [
        ("vstore_half16(vload_half16(1, p), 0, p);", 2),
        ("vstorea_half16(vload_half16(1, p), 0, p);", 32),
        ("vstore_half3(vloada_half3(1, p), 0, p);", 8),
        ("*(global int4 *)p = 0;", 16),
        ("ulong address = (ulong)p; *(global long *)address = 0;", 8),
    ],
)
def test_an_array_is_aligned_and_copied_back_for_every_way_it_is_used(body, alignment):
    kernel = built("cpu", f"kernel void k(global half *p) {{ {body} }}").k
    (parameter,) = kernel.signature.parameters
    assert (parameter.alignment, parameter.writes) == (alignment, True)


def test_misaligned_views_still_alias(program):
    memory = misaligned(zeros(6), 1)
    program.write_then_read(1, None, memory[:4], memory[1:])
    assert list(memory) == [0, 7, 0, 8, 0, 0]


def test_views_that_cannot_both_be_aligned_are_refused(program):
    memory = np.zeros(32, np.uint8)
    with pytest.raises(LaunchError, match="'a' and 'b' overlap"):
        program.write_then_read(1, None, memory[:16], memory[2:18])


def test_views_of_different_types_alias(program):
    memory = misaligned(np.zeros(16, np.uint8), 3)
    program.mixed(1, None, memory[:8], memory[7:])
    assert list(memory[:9]) == [1, 0, 0, 0, 0, 0, 0, 2, 0]


def test_a_vector_of_three_needs_rows_of_four(program):
    out = floats(1)
    program.sum3(1, None, out, floats(8).reshape(2, 4))
    assert out[0] == 4 + 5 + 6
    with pytest.raises(LaunchError, match="last axis of 4"):
        program.sum3(1, None, out, floats(12).reshape(4, 3))


def test_constant_data_may_be_large(program):
    out = zeros(1)
    program.lookup(1, None, out, np.arange(1 << 18, dtype=np.int32), 200_000)
    assert out[0] == 200_000


def test_an_array_of_another_library_comes_through_dlpack(program):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    out = floats()
    program.scale(4, None, out, Foreign(floats()), 5)
    assert list(out) == [0, 5, 10, 15]


def test_an_uploaded_array_stays_on_its_device(program):
    device = program.device
    x = device.upload(floats())
    for _ in range(3):
        program.scale(4, None, x, x, 2)
    assert list(device.download(x)) == [0, 8, 16, 24]


@pytest.mark.parametrize("vectors", [3, 2000])
def test_local_arguments_are_aligned_and_apart(program, vectors):
    if 32 * vectors > program.device.local_memory_size:
        pytest.skip("this GPU has 48 KB of local memory")
    out = zeros(3, np.int64)
    program.tiles(3, 3, out, LocalMemory(3), LocalMemory(32 * vectors), vectors - 1)
    assert list(out) == [222, 111, 0]


def test_too_much_local_memory_is_refused(program):
    everything = LocalMemory(program.device.local_memory_size)
    with pytest.raises(LaunchError, match=r"'wide' .* bytes of local memory"):
        program.tiles(3, 3, zeros(3, np.int64), LocalMemory(3), everything, 2)


def test_a_local_pointer_takes_no_array(program):
    with pytest.raises(LaunchError, match=r"'bytes' .* expected a cl2cuda\.LocalMemory"):
        program.tiles(3, 3, zeros(3, np.int64), zeros(3, np.int8), LocalMemory(96), 2)


@pytest.mark.parametrize("nbytes", [-1, 2.5, "8", None])
def test_local_memory_takes_a_count_of_bytes(nbytes):
    with pytest.raises(cl2cuda.Error, match="number of bytes"):
        LocalMemory(nbytes)
