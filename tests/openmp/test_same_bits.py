"""Every variant of a kernel gives the same bits, however far it is optimised."""

import numpy as np
import pytest

import cl2cuda
from support import enlarged, run, zeros

COUNT = 200
SOURCE = """
float twice(float v) { return v * 2.1f; }
float power(float v, float n) { return pow(v, n); }
int next(int *state) { return ++*state; }
kernel void k(global float *out, global const float *in) {
    int i = get_global_id(0), state = 0;
    float x = in[i], y = in[i + 1], z = in[i + 2], s = z;
    const float a = 0.1f, b = 0.7f;
    global float *own = out + i * 16;
    %s
}"""
BODIES = {
    "sums": """
        own[0] = x * y + z;  own[1] = z - x * y;  s -= x * y;  own[2] = s;
        own[3] = ((float2)(x * y, y * z) + z).y;  own[4] = ((float2)(x, y) * z).y + x;
        own[5] = twice(x) + y;  own[6] = (1 ? x * y : z) + z;  own[7] = (a * b - 0.07f) * x;
        own[8] = x * y + next(&state);  own[9] = next(&state) + x * next(&state);
        own[10] = z;  (own++)[10] += x * y;  own[10] = in[0] * in[1] + x;
        own[11] = ((float4)(z) + (x * y)).w;  s = z;  s += (double)x * y;  own[12] = s;""",
    "functions": """
        own[0] = sin(x * 50);  own[1] = cos(x * 1e5f);  own[2] = tan(x * 9);  own[3] = power(x, 3);
        own[4] = pow(x, (float)(i & 3));  own[5] = sincos(x * 40, own + 6);
        for (int n = 0; n < 3; n++) own[7 + n] = pown(x, n + 4);
        own[10] = tgamma(a + 4.3f);  own[11] = lgamma(b + 9);  own[12] = sin((double)x * 77);
        own[13] = i / (int)x;  own[14] = i % (int)x;  own[15] = exp(b) * log(x);""",
}


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize(
    "options", ["-w", pytest.param("-w -cl-fast-relaxed-math", marks=pytest.mark.slow)]
)
def test_quick_plain_and_lanes_agree(name, options, monkeypatch):
    given = np.random.default_rng(3).uniform(0.5, 2, COUNT + 2).astype(np.float32)

    def bits(variant, more=""):
        monkeypatch.setenv("CL2CUDA_TUNING", variant)
        out, source = zeros(COUNT * 16, np.float32), enlarged(SOURCE % BODIES[name])
        return run("cpu", source, out, given, size=COUNT, options=options + more).view(np.uint32)

    quick = bits("0")
    assert quick.any()
    for other in (bits("off"), bits("off", " -cl-opt-disable")):
        assert set(np.flatnonzero(other != quick) % 16) == set()


def test_a_fused_sum_keeps_the_order_of_calls():
    source = SOURCE % "own[0] = next(&state) + 10.0f * next(&state);"
    assert run("cpu", source, zeros(16, np.float32), zeros(3, np.float32))[0] == 21


@pytest.mark.parametrize("shape", [(9, 13), (9, 13, 4)], ids=["float", "bytes"])
def test_lanes_read_an_image_as_one_work_item_does(shape, monkeypatch):
    source = """constant sampler_t EDGE = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    float4 at(read_only image2d_t in, sampler_t how, float2 where) {
        return read_imagef(in, how, where);
    }
    kernel void k(global float4 *out, read_only image2d_t in, sampler_t given) {
        int i = get_global_id(0);
        float2 where = (float2)(i % 17 - 2.3f, i / 17 - 1.1f);
        if (i % 3) out[i] = at(in, EDGE, where) + 2 * at(in, given, where / 7);
    }"""
    pixels = np.random.default_rng(1).uniform(0, 255, shape)
    image = cl2cuda.Image(pixels.astype(np.float32 if len(shape) == 2 else np.uint8), "2d")
    sampler, results = cl2cuda.Sampler(True, "REPEAT", "NEAREST"), []
    for variant in ("0", "off"):
        monkeypatch.setenv("CL2CUDA_TUNING", variant)
        out = zeros((COUNT, 4), np.float32)
        results.append(run("cpu", enlarged(source), out, image, sampler, size=COUNT).tobytes())
    assert out.any() and results[0] == results[1]
