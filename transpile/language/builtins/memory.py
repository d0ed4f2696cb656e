"""The rows of vector loads and stores, image functions, address space queries and `printf`."""

from __future__ import annotations

from ..types import DOUBLE, FLOAT, HALF, IMAGE_KINDS, INT, UINT, WIDTHS, ImageType
from .notation import ALL_WIDTHS, NUMBERS, Builtin, family
from .traits import Operation, Trait

_VECTOR_DATA = """
gentype vload{n}(size_t offset, const sgentype *p) [LOAD]
void vstore{n}(gentype data, size_t offset, sgentype *p) [STORE]
"""
_LOAD_HALF = "gentype vload%s_half{n}(size_t offset, const half *p) [LOAD_HALF]"
_STORE_HALF = "void vstore%s_half{n}{round}(gentype data, size_t offset, half *p) [STORE_HALF]"
_PREFETCH = "void prefetch(const global gentype *p, size_t n) [PREFETCH]"
_PRINTF = "int printf(const constant char *format, ...) [PRINTF]"
_ADDRESS_SPACES = """
global void *to_global(const volatile void *p)
local void *to_local(const volatile void *p)
private void *to_private(const volatile void *p)
cl_mem_fence_flags get_fence(const volatile void *p)
"""


def _images(accesses: str, kinds: tuple[str, ...] = IMAGE_KINDS) -> tuple[ImageType, ...]:
    return tuple(ImageType(kind, access) for kind in kinds for access in accesses.split())


def _image_rows() -> list[Builtin]:
    found = []
    sampled = _images("read_only", tuple(kind for kind in IMAGE_KINDS if kind != "1d_buffer"))
    flat = tuple(kind for kind in IMAGE_KINDS if kind != "3d")
    for letter, element in (("f", FLOAT), ("i", INT), ("ui", UINT), ("h", HALF)):
        for coord in ("imagecoord", "imagecoordf"):
            row = f"gentype read_image{letter}(image image, sampler_t sampler, {coord} coord)"
            row += " [SERIAL]"
            found += family("images", row, (element,), (4,), images=sampled, entry="read_sampled")
        row = f"gentype read_image{letter}(image image, imagecoord coord) [SERIAL]"
        images = _images("read_only read_write")
        found += family("images", row, (element,), (4,), images=images, entry="read_unsampled")
        row = f"void write_image{letter}(image image, imagecoord coord, gentype color) [HEAVY]"
        for kinds, extension in ((flat, ""), (("3d",), "cl_khr_3d_image_writes")):
            found += family(
                "images", row, (element,), (4,), images=_images("write_only read_write", kinds),
                traits=Trait.OUTPUT, extension=extension, entry="write_image",
            )  # fmt: skip
    for row, kinds in (
        ("int get_image_width(image image)", IMAGE_KINDS),
        ("int get_image_channel_order|get_image_channel_data_type(image image)", IMAGE_KINDS),
        ("int get_image_height(image image)", ("2d", "2d_array", "3d")),
        ("int get_image_depth(image image)", ("3d",)),
        ("imagedim get_image_dim(image image)", ("2d", "2d_array", "3d")),
        ("size_t get_image_array_size(image image)", ("1d_array", "2d_array")),
    ):
        found += family("images", row, images=_images("read_only write_only read_write", kinds))
    return found


ROWS = [
    *family("vector_data", _VECTOR_DATA, NUMBERS, WIDTHS),
    *family("vector_data", _LOAD_HALF % "", (FLOAT,), ALL_WIDTHS),
    *family("vector_data", _LOAD_HALF % "a", (FLOAT,), ALL_WIDTHS, aligned=True),
    *family("vector_data", _STORE_HALF % "", (FLOAT, DOUBLE), ALL_WIDTHS),
    *family("vector_data", _STORE_HALF % "a", (FLOAT, DOUBLE), ALL_WIDTHS, aligned=True),
    *family("vector_data", _PREFETCH, NUMBERS, ALL_WIDTHS),
    *_image_rows(),
    # The checker gives a call of `to_global` and its like the pointed-to type of its argument.
    *family("address_spaces", _ADDRESS_SPACES, version=200, operation=Operation.ADDRESS_SPACE),
    *family("printf", _PRINTF, traits=Trait.OUTPUT),
]
