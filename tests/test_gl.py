import numpy as np
import pytest

import cl2cuda
from cl2cuda import LaunchError
from support import built

moderngl = pytest.importorskip("moderngl")

SOURCE = """
#pragma OPENCL EXTENSION cl_khr_gl_sharing : enable
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
kernel void shift(global float2 *points, float2 by) { points[get_global_id(0)] += by; }
kernel void first(global float *out, global const float *in) { *out = *in; }
kernel void invert(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 1 - read_imagef(in, at));
}
kernel void mark(write_only image3d_t out) { write_imagei(out, (int4)(2, 1, 0, 0), -7); }
"""
VERTEX = "#version 330\nin vec2 at; void main() { gl_Position = vec4(at, 0, 1); }"
FRAGMENT = "#version 330\nout vec4 colour; void main() { colour = vec4(1, 0, 0.2, 1); }"


@pytest.fixture(scope="module")
def context():
    try:
        context = moderngl.create_standalone_context(backend="egl")
    except Exception as error:  # glcontext raises no class of its own
        pytest.skip(f"no headless OpenGL: {error}")
    yield context
    context.release()


@pytest.fixture
def program(device, context):
    if device == "cuda" and "NVIDIA" not in context.info["GL_VENDOR"]:
        pytest.skip("the OpenGL context is not on the GPU")
    return built(device, SOURCE)


def test_opengl_draws_what_a_kernel_moved_and_a_kernel_reads_what_it_drew(context, program):
    corners = context.buffer(np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], "f4"))
    with cl2cuda.gl.acquire(corners, program.device) as points:
        program.shift(4, None, points, (1, 0))

    drawn, inverted = (context.texture((4, 2), 4) for _ in range(2))
    frame = context.framebuffer(drawn)
    frame.use()
    frame.clear()
    shaders = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    context.vertex_array(shaders, corners, "at").render(moderngl.TRIANGLE_STRIP)
    with (
        cl2cuda.gl.acquire(drawn, program.device, read_only=True) as source,
        cl2cuda.gl.acquire(inverted, program.device) as target,
    ):
        program.invert((4, 2), None, source, target)
    assert list(inverted.read()) == ([255] * 8 + [0, 255, 204, 0] * 2) * 2


@pytest.mark.parametrize(
    ("dtype", "held", "one", "components"),
    [("f1", "u1", 255, 1), ("nu2", "u2", 65535, 2), ("f2", "f2", 1, 4), ("f4", "f4", 1, 4)],
)
def test_a_texture_keeps_its_format_and_its_unwritten_pixels(
    context, program, dtype, held, one, components
):
    pixels = np.arange(6 * components).astype(held).reshape(2, 3, components)
    source, target = (context.texture((3, 2), components, pixels, dtype=dtype) for _ in range(2))
    with (
        cl2cuda.gl.acquire(source, program.device) as a,
        cl2cuda.gl.acquire(target, program.device) as b,
    ):
        np.testing.assert_array_equal(a.read(), pixels, strict=True)
        program.invert((3, 1), None, a, b)
    expected = np.stack([one - pixels[0], pixels[1]])
    np.testing.assert_array_equal(np.frombuffer(target.read(), held), expected.ravel())


def test_a_3d_texture_is_a_3d_image(context, program):
    volume = context.texture3d((3, 2, 2), 1, bytes(24), dtype="i2")
    with cl2cuda.gl.acquire(volume, program.device) as image:
        program.mark(1, None, image)
    assert np.frombuffer(volume.read(), "i2").tolist() == [0] * 5 + [-7] + [0] * 6


def test_a_buffer_is_an_array_on_the_device(context, program):
    buffer = context.buffer(np.arange(4, dtype="f4"))
    with cl2cuda.gl.acquire(buffer, program.device, dtype=program.dtype("float2")) as points:
        assert isinstance(points.array, program.device.native.type)
        assert points.array.tolist() == [[0, 1], [2, 3]]


def test_one_registration_serves_many_frames_and_a_new_size(context, program):
    buffer = context.buffer(reserve=8, dynamic=True)
    shared = cl2cuda.gl.Shared(buffer, program.device)
    for count in (1, 1, 3):
        if buffer.size != 8 * count:
            buffer.orphan(8 * count)
        buffer.write(np.full(2 * count, count, "f4"))
        with shared as points:
            program.shift(count, None, points, (10, 20))
        assert np.frombuffer(buffer.read(), "f4").tolist() == [count + 10, count + 20] * count
    shared.close()


def test_an_argument_is_refused_after_its_block(context, program):
    with cl2cuda.gl.acquire(context.buffer(reserve=8), program.device) as points:
        for _ in range(3):
            program.shift(1, None, points, (1, 1))
    with pytest.raises(LaunchError, match=r"'points' .* acquire it again"):
        program.shift(1, None, points, (1, 1))


def test_a_read_only_buffer_is_not_written(context, program):
    out = np.zeros(1, "f4")
    buffer = context.buffer(np.array([5, 6], "f4"))
    with cl2cuda.gl.acquire(buffer, program.device, read_only=True) as points:
        program.first(1, None, out, points)
        with pytest.raises(LaunchError, match="read-only"):
            program.shift(1, None, points, (1, 1))
    assert out[0] == 5


def test_an_exception_still_releases(context, program):
    buffer = context.buffer(bytes(8))
    with pytest.raises(KeyError), cl2cuda.gl.acquire(buffer, program.device) as points:
        program.shift(1, None, points, (1, 2))
        raise KeyError
    assert np.frombuffer(buffer.read(), "f4").tolist() == [1, 2]


def test_what_cannot_be_shared_is_refused(context):
    released = context.buffer(reserve=8)
    released.release()
    for resource, message in [
        (np.zeros(4), "expected a moderngl buffer or texture"),
        (released, "has been released"),
        (context.buffer(reserve=6), "6 bytes is not an array of float32"),
        (context.texture((2, 2), 3), "4 components"),
        (context.texture((2, 2), 4, samples=4), "multisample"),
    ]:
        acquired = cl2cuda.gl.acquire(resource, "cpu", dtype="f4")
        with pytest.raises(LaunchError, match=message), acquired:
            pass
