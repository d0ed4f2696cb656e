"""Image functions against the formulas of the specification, worked out with NumPy."""

import itertools

import numpy as np
import pytest

import cl2cuda
from support import run

# The stored channels of each order, as colours. "i" is all four colours, and "l" the first three.
ORDERS = {
    "R": "r", "A": "a", "RG": "rg", "RA": "ra", "RGBA": "rgba", "BGRA": "bgra", "ARGB": "argb",
    "ABGR": "abgr", "INTENSITY": "i", "LUMINANCE": "l",
}  # fmt: skip
COLOURS = {"r": [0], "g": [1], "b": [2], "a": [3], "i": [0, 1, 2, 3], "l": [0, 1, 2]}
TYPES = {
    "UNORM_INT8": np.uint8, "UNORM_INT16": np.uint16, "SNORM_INT8": np.int8,
    "SNORM_INT16": np.int16, "HALF_FLOAT": np.float16, "FLOAT": np.float32,
    "SIGNED_INT8": np.int8, "SIGNED_INT16": np.int16, "SIGNED_INT32": np.int32,
    "UNSIGNED_INT8": np.uint8, "UNSIGNED_INT16": np.uint16, "UNSIGNED_INT32": np.uint32,
}  # fmt: skip
PACKED = {
    "UNORM_SHORT_565": (np.uint16, (5, 6, 5)),
    "UNORM_SHORT_555": (np.uint16, (5, 5, 5)),
    "UNORM_INT_101010": (np.uint32, (10, 10, 10)),
}
# Each order and each type once, and each size of pixel.
QUICK_FORMATS = [
    ("BGRA", "UNORM_INT8"), ("LUMINANCE", "UNORM_INT16"), ("ARGB", "SNORM_INT8"),
    ("RA", "SNORM_INT16"), ("INTENSITY", "HALF_FLOAT"), ("RGBA", "FLOAT"), ("ABGR", "SIGNED_INT8"),
    ("RGBA", "SIGNED_INT16"), ("RG", "SIGNED_INT32"), ("A", "UNSIGNED_INT8"),
    ("RG", "UNSIGNED_INT16"), ("R", "UNSIGNED_INT32"),
]  # fmt: skip
OTHER_FORMATS = [
    pytest.param(order, type_, marks=pytest.mark.slow)
    for order in ("R", "RG", "RGBA")
    for type_ in TYPES
    if (order, type_) not in QUICK_FORMATS
]
# The shape of the pixels, and the type of an integer coordinate.
KINDS = {
    "1d": ((5,), "int"), "1d_buffer": ((5,), "int"), "1d_array": ((3, 5), "int2"),
    "2d": ((3, 5), "int2"), "2d_array": ((2, 3, 5), "int4"), "3d": ((2, 3, 5), "int4"),
}  # fmt: skip
EXACT = "--exact-filtering"
LANES = {"int": "x", "int2": "xy", "int4": "xyzw"}


def read_and_write(device, pixels, colours, order, type_):
    """The colours of a row of pixels and then of the border, and the pixels that colours become."""
    element, letter = {"f": ("float", "f"), "i": ("int", "i"), "u": ("uint", "ui")}[
        colours.dtype.kind
    ]
    source = f"""
        kernel void k(global {element}4 *read, read_only image2d_t in, write_only image2d_t out,
                      global const {element}4 *colours) {{
            int2 at = (int2)(get_global_id(0), 0);
            read[at.x] = read_image{letter}(in, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, at);
            if (at.x < get_image_width(out))
                write_image{letter}(out, at, colours[at.x]);
        }}"""
    images = [cl2cuda.Image(array[None], "2d", order, type_) for array in (pixels, pixels * 0)]
    read = np.zeros((len(pixels) + 1, 4), colours.dtype)
    run(device, source, read, *images, colours, size=len(read))
    return read, images[1].read()[0]


@pytest.mark.parametrize(("order", "type_"), QUICK_FORMATS + OTHER_FORMATS)
def test_formats_convert_reorder_and_saturate(device, order, type_):
    random, stored, channels = np.random.default_rng(0), TYPES[type_], ORDERS[order]
    if "FLOAT" in type_:
        pixels = random.normal(0, 50, (256, len(channels))).astype(stored)
        values, colours = pixels, random.normal(0, 50, (256, 4)).astype(np.float32)
        fitted = colours
    else:
        low, high = np.iinfo(stored).min, np.iinfo(stored).max
        pixels = random.integers(low, high, (256, len(channels)), stored, endpoint=True)
        pixels[:3] = [[low], [high], [0]]
        if "NORM" in type_:
            values = np.maximum(pixels / high, -1)
            colours = random.uniform(-1.5, 1.5, (256, 4)).astype(np.float32)
            colours[:3] = [[np.nan], [np.inf], [-np.inf]]
            fitted = np.clip(np.nan_to_num(np.rint(colours * np.float32(high))), low, high)
        else:
            values = pixels
            colours = random.integers(0, 2**32, (256, 4), np.uint32)
            colours = colours.view(np.int32 if low else np.uint32)
            colours >>= random.integers(0, 32, (256, 4), colours.dtype)
            fitted = np.clip(colours, low, high)
    expected = np.zeros((257, 4))
    expected[:, 3] = not {"a", "i"} & set(channels)
    for position, channel in enumerate(channels):
        expected[:256, COLOURS[channel]] = values[:, [position]]
    read, written = read_and_write(device, pixels, colours, order, type_)
    np.testing.assert_allclose(read, expected, rtol=1.2e-7 * ("NORM" in type_))
    assert (read[abs(expected) == 1] == expected[abs(expected) == 1]).all()
    kept = fitted[:, [COLOURS[channel][0] for channel in channels]]
    np.testing.assert_array_equal(written, kept.astype(stored))


@pytest.mark.parametrize("type_", PACKED)
def test_packed_formats_hold_red_in_the_high_bits(device, type_):
    stored, bits = PACKED[type_]
    greatest = 2 ** np.array(bits) - 1
    fields = np.random.default_rng(0).integers(0, greatest, (64, 3), endpoint=True)
    fields[0] = greatest
    pixels = (fields << [bits[1] + bits[2], bits[2], 0]).sum(1, keepdims=True).astype(stored)
    colours = np.hstack([fields / greatest, np.ones((64, 1))]).astype(np.float32)
    beyond = colours.copy()
    beyond[0] = 7
    read, written = read_and_write(device, pixels, beyond, "RGB", type_)
    np.testing.assert_allclose(read, [*colours, [0, 0, 0, 1]], rtol=1.8e-7)
    np.testing.assert_array_equal(written, pixels)


def test_srgb_is_linear_in_the_kernel(device):
    pixels = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 4, 1)
    c = pixels / 255
    colours = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4).astype(np.float32)
    colours[:, 3] = c[:, 3]
    read, written = read_and_write(device, pixels, colours, "sRGBA", "UNORM_INT8")
    np.testing.assert_allclose(read[:256], colours, rtol=2e-6)
    np.testing.assert_array_equal(written, pixels)


def taps(s, size, normalized, addressing, filter_):
    """The indices and weights along one axis."""
    if addressing == "REPEAT":
        s = s - np.floor(s)
    if addressing == "MIRRORED_REPEAT":
        s = abs(s - 2 * np.rint(s / 2))
    u = s * size if normalized else s
    if filter_ == "NEAREST":
        found = [(np.floor(u), 1)]
    else:
        low = np.floor(u - 0.5)
        found = [(low, 1 - (u - 0.5 - low)), (low + 1, u - 0.5 - low)]
    if addressing == "REPEAT":
        return [(int(index) % size, weight) for index, weight in found]
    if addressing == "CLAMP":
        return [(int(index), weight) for index, weight in found]
    return [(min(max(int(index), 0), size - 1), weight) for index, weight in found]


def sampled(pixels, kind, point, *sampler):
    axes = [taps(s, size, *sampler) for s, size in zip(point, pixels.shape[-2::-1], strict=False)]
    if kind.endswith("array"):
        axes[-1] = [(min(max(round(point[len(axes) - 1]), 0), len(pixels) - 1), 1)]
    total = np.zeros(4)
    for corner in itertools.product(*reversed(axes)):
        place = tuple(index for index, _ in corner)
        if all(0 <= index < size for index, size in zip(place, pixels.shape, strict=False)):
            total += pixels[place] * np.prod([weight for _, weight in corner])
    return total


SAMPLERS = [
    (normalized, addressing, filter_)
    for addressing in ("CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT")
    for normalized in (True, False)
    for filter_ in ("NEAREST", "LINEAR")
    if normalized or "REPEAT" not in addressing
]


@pytest.mark.parametrize(
    "kind",
    [
        "2d",
        *(pytest.param(k, marks=pytest.mark.slow) for k in ("1d", "1d_array", "2d_array", "3d")),
    ],
)
def test_every_sampler_follows_the_specification(device, kind):
    shape, coordinate = KINDS[kind]
    constants = [
        f"CLK_NORMALIZED_COORDS_{str(normalized).upper()} "
        f"| CLK_ADDRESS_{mode} | CLK_FILTER_{filter_}"
        for normalized, mode, filter_ in SAMPLERS
    ]
    reads = "".join(
        f"const sampler_t s{i} = {bits}; out[i * {len(SAMPLERS)} + {i}] = look(image, s{i}, at[i]);"
        for i, bits in enumerate(constants)
    )
    source = f"""
        float4 look(read_only image{kind}_t image, sampler_t sampler, float4 at) {{
            return read_imagef(image, sampler, at.{LANES[coordinate]});
        }}
        kernel void k(global float4 *out, read_only image{kind}_t image, global const float4 *at) {{
            int i = get_global_id(0);
            {reads}
        }}"""
    random = np.random.default_rng(0)
    pixels = random.uniform(1, 2, (*shape, 4)).astype(np.float32)
    points = np.vstack(
        [random.integers(-12, 44, (60, 4)) / 8, random.integers(-999, 999, (30, 4)) / 512]
    )
    wild = np.array(list(itertools.product([np.nan, np.inf, -np.inf, 3e38, -(2.0**31)], repeat=2)))
    at = np.vstack([points, np.hstack([wild, wild])]).astype(np.float32)
    out = np.zeros((len(at), len(SAMPLERS), 4), np.float32)
    run(device, source, out, cl2cuda.Image(pixels, kind), at, size=len(at), options=EXACT)
    expected = [
        [sampled(pixels, kind, point, *sampler) for sampler in SAMPLERS] for point in points
    ]
    np.testing.assert_allclose(out[: len(points)], expected, rtol=5e-7)
    assert ((out >= 0) & (out <= 2)).all()  # wild coordinates find pixels or the border


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "1d_buffer"])
def test_a_gpu_filters_alike_with_and_without_a_texture(any_gpu, kind):
    """An image has one texture, so a second linear sampler is computed."""
    shape, coordinate = KINDS[kind]
    source = f"""
        constant sampler_t first = CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
        kernel void k(global float4 *out, image{kind}_t a, image{kind}_t b, sampler_t given,
                      global const float4 *points) {{
            int i = get_global_id(0);
            out[3 * i] = read_imagef(a, given, points[i].{LANES[coordinate]});
            out[3 * i + 1] = read_imagef(b, given, points[i].{LANES[coordinate]});
            out[3 * i + 2] = read_imagef(b, first, points[i].{LANES[coordinate]});
        }}"""
    random = np.random.default_rng(0)
    pixels = random.uniform(1, 2, (*shape, 4)).astype(np.float32)
    points = random.uniform(-1.5, 5.5, (64, 4)).astype(np.float32)
    points[32:] /= 4
    image, out = cl2cuda.Image(pixels, kind), np.zeros((len(points), 3, 4), np.float32)
    kernel = cl2cuda.build(source, device=any_gpu).k
    for sampler in (sampler for sampler in SAMPLERS if "LINEAR" in sampler):
        kernel(len(points), None, out, image, image, cl2cuda.Sampler(*sampler), points)
        np.testing.assert_allclose(out[:, 0], out[:, 1], rtol=4e-7)
        exact = [sampled(pixels, kind, point, *sampler) for point in points]
        np.testing.assert_allclose(out[:, 0], exact, atol=4 / 256)


@pytest.mark.parametrize("kind", KINDS)
def test_integer_coordinates_queries_and_writes_of_every_kind(device, kind):
    shape, coordinate = KINDS[kind]
    flat = kind.startswith("1d")
    layers = "get_image_array_size(in)" if "array" in kind else "1"
    layers = "get_image_depth(in)" if kind == "3d" else layers
    source = f"""
        kernel void k(global int *sizes, read_only image{kind}_t in,
                      read_write image{kind}_t both) {{
            int4 id = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0) - 1;
            {coordinate} at = id.{LANES[coordinate]};
            write_imagei(both, at, read_imagei(in, at) * 2);
            atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel,
                                   memory_scope_work_item);
            write_imagei(both, at, read_imagei(both, at) + 1);
            sizes[0] = get_image_width(in);
            sizes[1] = {"1" if flat else "get_image_height(in) * (get_image_dim(in).y == 3)"};
            sizes[2] = {layers};
            sizes[3] = get_image_channel_order(in) == CLK_RG;
            sizes[4] = get_image_channel_data_type(both) == CLK_SIGNED_INT16;
        }}"""
    pixels = np.arange(np.prod(shape) * 2, dtype=np.int16).reshape(*shape, 2)
    images = [cl2cuda.Image(array, kind, "RG", "SIGNED_INT16") for array in (pixels, pixels * 0)]
    size = tuple(n + 2 for n in reversed(shape))  # writes outside the image are dropped
    sizes = run(device, source, np.zeros(5, np.int32), *images, size=size, options="-cl-std=CL2.0")
    depth = shape[0] if kind == "3d" or "array" in kind else 1
    assert sizes.tolist() == [5, 1 if flat else 3, depth, 1, 1]
    np.testing.assert_array_equal(images[1].read(), pixels * 2 + 1)


def test_half_colours_and_a_sampler_argument(device):
    source = """
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(write_only image1d_t out, read_only image1d_t in, sampler_t sampler) {
            int i = get_global_id(0);
            write_imageh(out, i, read_imageh(in, sampler, (float)i));
        }"""
    ramp = cl2cuda.Image(np.float32([[2], [4], [8]]), "1d", "R", "FLOAT")
    for addressing, expected in (("CLAMP", [1, 3, 6, 4]), ("CLAMP_TO_EDGE", [2, 3, 6, 8])):
        out = cl2cuda.Image(np.zeros((4, 1), np.float16), "1d", "R", "HALF_FLOAT")
        run(device, source, out, ramp, cl2cuda.Sampler(False, addressing, "LINEAR"), size=4)
        assert out.read().ravel().tolist() == expected
