import numpy as np
import pytest

import cl2cuda
from cl2cuda.runtime.dtypes import fits
from support import built

SOURCE = """
typedef struct { char tag; float3 at; int grid[2][3]; } Cell;
struct __attribute__((packed)) Tight { char tag; int value; };
typedef union { uint bits; float real; uchar bytes[6]; } Word;
typedef struct { short id; struct { long low, high; }; Cell cell; } Nested;
typedef struct Hidden Hidden;
typedef ushort2 Pair;

kernel void fill(global Nested *out) {
    global Nested *n = out + get_global_id(0);
    n->id = sizeof(Nested);
    n->high = get_global_id(0);
    n->cell.at = (float3)(1, 2, 3);
    n->cell.grid[1][2] = 9;
}
"""


@pytest.mark.parametrize(
    ("name", "offsets", "size"),
    [
        ("Cell", {"tag": 0, "at": 16, "grid": 32}, 64),
        ("struct Tight", {"tag": 0, "value": 1}, 5),
        ("Tight", {"tag": 0, "value": 1}, 5),
        ("Word", {"bits": 0, "real": 0, "bytes": 0}, 8),
        ("Nested", {"id": 0, "low": 8, "high": 16, "cell": 32}, 96),
    ],
)
def test_a_struct_has_its_padding(name, offsets, size):
    dtype = built("cpu", SOURCE).dtype(name)
    assert {field: offset for field, (_, offset) in dtype.fields.items()} == offsets
    assert dtype.itemsize == size


@pytest.mark.parametrize(
    ("name", "dtype"), [("float3", "4f4"), ("Pair", "2u2"), ("long16", "16i8"), ("size_t", "u8")]
)
def test_a_vector_is_a_row_of_components(name, dtype):
    assert built("cpu", SOURCE).dtype(name) == np.dtype(dtype)


@pytest.mark.parametrize(
    ("name", "message"), [("Cel", "no type 'Cel'; it has Cell"), ("Hidden", "has no NumPy dtype")]
)
def test_a_type_with_no_layout_is_an_error(name, message):
    with pytest.raises(cl2cuda.Error, match=message):
        built("cpu", SOURCE).dtype(name)


def test_a_kernel_agrees_with_the_dtype(device):
    program = built(device, SOURCE)
    out = np.zeros(3, program.dtype("Nested"))
    program.fill(3, None, out)
    assert out["id"].tolist() == [96] * 3
    assert out["high"].tolist() == [0, 1, 2]
    assert out["cell"]["at"][2, :3].tolist() == [1, 2, 3]
    assert out["cell"]["grid"][2].tolist() == [[0, 0, 0], [0, 0, 9]]


def test_a_struct_without_its_padding_does_not_fit():
    with pytest.raises(cl2cuda.LaunchError, match=r"'out' .* of 96 bytes"):
        built("cpu", SOURCE).fill(1, None, np.zeros(1, "i2,i8,i8,i1,4f4,6i4"))


@pytest.mark.parametrize(
    ("given", "wanted", "expected"),
    [
        ("f4", "4f4", True),
        ("f4,f4,f4,f4", "4f4", True),
        ("f4,f4", "4f4", False),
        ("c8", "2f4", True),
        ("c16", "2f4", False),
        ("?", "i1", True),
        ("i4", "u4", False),
        ("f4", "f4,f4,f4", True),
        ("f4", "f4,i4", False),
        ("i4,f4", "f4,i4", False),
        ("V8", "f4,i4", True),
        ("V8", "f8", False),
    ],
)
def test_fitting_compares_layouts(given, wanted, expected):
    assert fits(np.dtype(given), np.dtype(wanted)) == expected
