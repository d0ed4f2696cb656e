import pickle

import numpy as np
import pytest

from cl2cuda import Image, LaunchError, Sampler
from support import built, zeros

SOURCE = """
kernel void flip(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 1 - read_imagef(in, at));
}
kernel void pick(global float *out, read_only image1d_t in, sampler_t sampler, float x) {
    *out = read_imagef(in, sampler, x).x;
}
kernel void layer(global int *out, read_only image2d_array_t in) {
    *out = read_imagei(in, (int4)(3, 2, 1, 0)).x;
}
"""
PIXELS = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)


@pytest.fixture
def program(device):
    return built(device, SOURCE)


def test_an_image_keeps_its_pixels_between_launches(program):
    blank = np.zeros_like(PIXELS)
    first, second, third = Image(PIXELS), Image(blank), Image(blank)
    program.flip((3, 2), None, first, second)
    program.flip((3, 2), None, second, third)
    np.testing.assert_array_equal(second.read(), 255 - PIXELS, strict=True)
    np.testing.assert_array_equal(third.read(), PIXELS, strict=True)
    assert not blank.any()


def test_an_image_moves_between_devices(gpu):
    first, second = Image(PIXELS), Image(np.zeros_like(PIXELS))
    built(gpu, SOURCE).flip((3, 2), None, first, second)
    built("cpu", SOURCE).flip((3, 2), None, second, first)
    np.testing.assert_array_equal(first.read(), PIXELS)


def test_an_image_wraps_a_device_array_with_no_copy(gpu):
    program = built(gpu, SOURCE)
    array = program.device.upload(np.zeros_like(PIXELS))
    program.flip((3, 2), None, Image(PIXELS), Image(array))
    np.testing.assert_array_equal(array.get(), 255 - PIXELS)


def test_axes_run_from_layers_to_channels(program):
    out = zeros(1)
    layers = np.arange(2 * 3 * 4, dtype=np.int16).reshape(2, 3, 4)
    program.layer(1, None, out, Image(layers, kind="2d_array"))
    assert out[0] == layers[1, 2, 3]


def test_each_launch_uses_its_own_sampler(program):
    ramp, out = Image(np.array([10, 20, 30, 40], np.float32), kind="1d"), zeros(1, np.float32)
    for sampler, x, expected in [
        (Sampler(), 9, 40),
        (Sampler(), 1.5, 20),
        (Sampler(addressing="CLAMP"), 9, 0),
        (Sampler(filter="LINEAR"), 2, 25),
        (Sampler(normalized=True, addressing="REPEAT"), 1.3, 20),
    ]:
        program.pick(1, None, out, ramp, sampler, x)
        assert out[0] == expected


@pytest.mark.parametrize(
    ("shape", "held", "order", "dtype"),
    [
        ((2, 3, 4), "u1", "RGBA", "UNORM_INT8"),
        ((2, 3, 2), "f2", "RG", "HALF_FLOAT"),
        ((2, 3), "f4", "R", "FLOAT"),
        ((2, 3, 1), "i4", "R", "SIGNED_INT32"),
    ],
)
def test_the_format_follows_from_the_array(shape, held, order, dtype):
    image = Image(np.ones(shape, held))
    assert (image.order, image.dtype) == (order, dtype)
    np.testing.assert_array_equal(image.read(), np.ones(shape, held), strict=True)


@pytest.mark.parametrize(
    ("array", "keywords", "message"),
    [
        (PIXELS, {"kind": "4d"}, "kind is '4d'"),
        (PIXELS, {"kind": "1d"}, r"shape \(width, channels\)"),
        (PIXELS[:0], {}, "has the shape"),
        (PIXELS[..., :3], {}, "pad it to RGBA"),
        (PIXELS, {"order": "RG"}, "last axis of 2"),
        (PIXELS, {"order": "CL_RGBA"}, "must be one of R, "),
        (PIXELS, {"dtype": "FLOAT"}, "needs an array of float32"),
        (PIXELS, {"order": "sRGBA", "dtype": "UNSIGNED_INT8"}, "only with UNORM_INT8"),
        (np.ones((2, 2)), {}, "cannot hold float64"),
        ([[1, 2]], {}, "expected an array"),
    ],
)
def test_a_bad_image_is_refused(array, keywords, message):
    with pytest.raises(LaunchError, match=message):
        Image(array, **keywords)


@pytest.mark.parametrize("keywords", [{"addressing": "WRAP"}, {"filter": 1}])
def test_a_bad_sampler_is_refused(keywords):
    with pytest.raises(LaunchError, match="must be one of"):
        Sampler(**keywords)


def test_an_image_parameter_takes_only_an_image_of_its_kind(program):
    with pytest.raises(LaunchError, match=r"'in' .* expected a cl2cuda\.Image"):
        program.flip((3, 2), None, PIXELS, Image(PIXELS))
    with pytest.raises(LaunchError, match=r"'out' .* kind='2d'"):
        program.flip((3, 2), None, Image(PIXELS), Image(PIXELS, kind="1d_array"))


def test_an_image_pickles():
    image = pickle.loads(pickle.dumps(Image(PIXELS, order="BGRA", dtype="UNSIGNED_INT8")))
    assert (image.order, image.dtype) == ("BGRA", "UNSIGNED_INT8")
    np.testing.assert_array_equal(image.read(), PIXELS)
