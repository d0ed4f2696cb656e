"""Linear filtering on a GPU: which images get a texture, and how long it lives."""

import ctypes
import gc

import numpy as np
import pytest
from emulation import compiler

import cl2cuda
from cl2cuda.launch.textures import Filter

SOURCE = """
constant sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void flat(global float *out, image2d_t in) { *out = read_imagef(in, smooth, (float2)1).x; }
kernel void deep(global float *out, image3d_t in) { *out = read_imagef(in, smooth, (float4)1).x; }
kernel void paint(write_only image3d_t out, float c) { write_imagef(out, (int4)0, c); }
"""


@pytest.fixture
def program(any_gpu):
    return cl2cuda.build(SOURCE, device=any_gpu)


def middle(program, image):
    out = program.device.upload(np.zeros(1, np.float32))
    (program.deep if image.kind == "3d" else program.flat)(1, None, out, image)
    return program.device.download(out)[0]


def count(name):
    return ctypes.c_int.in_dll(
        ctypes.CDLL(str(compiler.machine_library())), f"emulated_{name}"
    ).value


def test_the_samplers_that_reach_an_image_are_found():
    source = """
    constant sampler_t smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR, sharp = CLK_FILTER_NEAREST;
    float look(image2d_t in, sampler_t s) { return read_imagef(in, s, (float2)0).x; }
    kernel void k(global float *out, image2d_t a, image2d_t b, image3d_t c, image2d_t d,
                  sampler_t unused, sampler_t given) {
        *out = look(a, smooth) + read_imagef(b, sharp, (float2)0).x
            + read_imagef(c, given, (float4)0).x + read_imagef(d, smooth, (int2)0).x;
    }"""

    def filters(options):
        return [p.filter for p in cl2cuda.build(source, options, "cpu").k.signature.parameters[1:5]]

    assert filters("") == [0x24, 0, Filter.VOLUME | Filter.FIRST_ARGUMENT << 1, 0]
    assert filters("--exact-filtering") == [0, 0, 0, 0]


@pytest.mark.parametrize(("options", "wanted"), [("", 77 / 256), ("--exact-filtering", 0.3)])
def test_weights_have_eight_bits_unless_they_are_to_be_exact(any_gpu, options, wanted):
    source = """kernel void k(global float *out, image1d_t in, sampler_t s)
        { *out = read_imagef(in, s, 0.8f).x; }"""
    out, ramp = np.zeros(1, np.float32), cl2cuda.Image(np.float32([0, 1]), "1d")
    cl2cuda.build(source, options, any_gpu).k(1, None, out, ramp, cl2cuda.Sampler(filter="LINEAR"))
    assert out[0] == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize(("width", "start"), [(8, 0), (3, 0), (8, 1)])
def test_a_wrapped_array_is_read_as_it_now_is(program, width, start):
    whole = program.device.upload(np.zeros(17, np.float32))
    image = cl2cuda.Image(whole[start : start + 2 * width].reshape(2, width))
    for value in range(4):
        whole[...] = value
        assert middle(program, image) == value


def test_a_volume_is_read_as_a_kernel_or_a_graph_left_it(program):
    volume = cl2cuda.Image(np.zeros((2, 2, 2), np.float32), "3d")
    for value in range(4):
        program.paint(1, None, volume, 8.0 * value)
        assert [middle(program, volume), middle(program, volume)] == [value, value]
    with cl2cuda.Graph() as graph:
        program.paint(1, None, volume, 80.0)
    for _ in range(3):
        program.paint(1, None, volume, 0.0)
        assert middle(program, volume) == 0
        graph.replay()
        assert middle(program, volume) == 10


def test_an_image_that_takes_the_memory_of_another_has_its_own_pixels(program):
    for value in range(4):
        assert middle(program, cl2cuda.Image(np.full((2, 2, 2), value, np.float32), "3d")) == value


def test_an_unchanged_volume_is_copied_once(emulator, program):
    volume, before = cl2cuda.Image(np.ones((2, 2, 2), np.float32), "3d"), count("array_copies")
    assert [middle(program, volume) for _ in range(4)] == [1] * 4
    assert count("array_copies") == before + 1


def test_textures_are_destroyed_but_for_those_of_a_graph(emulator, program, monkeypatch):
    monkeypatch.setattr("cl2cuda.runtime.textures._MOST_TEXTURES", 4)
    pixels, out = (program.device.upload(np.ones(shape, np.float32)) for shape in ((2, 3), 1))
    with cl2cuda.Graph() as graph:
        program.flat(1, None, out, cl2cuda.Image(pixels))
    graph.replay()
    gc.collect()
    for width in range(2, 22):
        assert middle(program, cl2cuda.Image(np.full((2, width), width, np.float32))) == width
    assert count("arrays") <= count("textures") <= 6  # with the graph's, and the last image's
    pixels[...] = 7
    graph.replay()
    assert program.device.download(out)[0] == 7


def test_the_copy_of_an_image_lasts_as_long_as_the_image(emulator, program, monkeypatch):
    monkeypatch.setattr("cl2cuda.runtime.textures._MOST_COPIED", 1)
    volumes = [cl2cuda.Image(np.ones((2, 2, 2), np.float32), "3d") for _ in range(3)]
    before = count("array_copies")
    assert [middle(program, volume) for volume in volumes * 2] == [1] * 6
    assert count("array_copies") == before + 3
    before = count("arrays")
    volumes.clear()
    gc.collect()
    program.device.upload(np.zeros(1))
    assert count("arrays") == before - 3


def test_an_image_too_wide_for_a_texture_may_follow_small_ones(program):
    for width in (8, 8, 8, 70_000, 70_000, 70_000, 8):
        pixels = program.device.upload(np.full((2, width), width, np.float32))
        assert middle(program, cl2cuda.Image(pixels)) == width
