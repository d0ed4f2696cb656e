"""A launcher gives a filtered image a texture, wherever its pixels lie."""

import re

import pytest
from emulation.compiler import link_program
from outputs.test_launchers import quietly, tool

from command import read, succeed, write

KERNELS = """
constant sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void flat(global float *out, image2d_t in, sampler_t s) {
    out[0] = read_imagef(in, s, (float2)1).x;
    out[1] = get_image_channel_order(in) == CLK_R;
}
kernel void row(global float *out, image2d_t in) {
    *out = 0;
    for (int x = 0; x < 2; x++) *out += read_imagef(in, (int2)(x, 0)).y;
}
kernel void deep(global float *out, image3d_t in) { *out = read_imagef(in, smooth, (float4)1).x; }
"""

HOST = r"""
#include <stdio.h>
#include <string.h>
#include "k.h"

#define CHECK(fact) if (!(fact)) return printf("line %d: %s\n", __LINE__, #fact), 1
#define OK(call) CHECK((call) == 0)

int main()
{
    const size_t one = 1;
    const int smooth = CL2CUDA_ADDRESS_CLAMP | CL2CUDA_FILTER_LINEAR;
    float *pixels, *out, given[1024], got[2];
    OK(cl2cuda_allocate(&pixels, sizeof given));
    OK(cl2cuda_allocate(&out, sizeof got));
    for (int turn = 0; turn < 400; turn++) {  // more than are kept, in place and copied
        int start = turn % 2 * turn, row = turn % 3 ? 8 : 3, slice = 3 * row;
        for (int k = 0; k < 1024; k++)
            given[k] = 8 * k + turn;
        OK(cl2cuda_copy(pixels, given, sizeof given, NULL));
        cl2cuda_image image;
        memset(&image, 0xff, sizeof image);  // what has no name has any value
        image.data = pixels + start, image.row_pitch = 4 * row, image.slice_pitch = 4 * slice;
        image.width = 3, image.height = 2, image.depth = 1;
        image.order = CL2CUDA_R, image.type = CL2CUDA_FLOAT;
        OK(flat_launch(1, &one, NULL, NULL, out, &image, smooth, NULL));
        OK(cl2cuda_copy(got, out, sizeof got, NULL));
        CHECK(got[0] == given[start] + 4 * (1 + row) && got[1] == 1);
        TEXTURED
        image.depth = 2, image.slice_pitch += turn % 5 ? 0 : 4;  // some no copy can take
        OK(deep_launch(1, &one, NULL, NULL, out, &image, NULL));
        OK(cl2cuda_copy(got, out, sizeof got, NULL));
        CHECK(got[0] == given[start] + 4 * (1 + row) + image.slice_pitch);
    }
    unsigned char bytes[3 * 21];  // rows that end within a word, and start anywhere
    for (int k = 0; k < 3 * 21; k++)
        bytes[k] = k % 21 == 20 ? 255 : 0;
    OK(cl2cuda_copy(pixels, bytes, sizeof bytes, NULL));
    cl2cuda_image narrow = {(char *)pixels + 19, 21, 0, 2, 3, 1, CL2CUDA_R, CL2CUDA_UNORM_INT8};
    OK(flat_launch(1, &one, NULL, NULL, out, &narrow, smooth, NULL));
    OK(cl2cuda_copy(got, out, sizeof got, NULL));
    CHECK(got[0] > 0.4999f && got[0] < 0.5001f);

    const float floats[] = {1, 2, 3, 4, 5, 6, 7, 8};  // 1 has the bytes 0, 0, 128, 63
    OK(cl2cuda_copy(pixels, floats, sizeof floats, NULL));
    const struct { int order, type; float sum; } formats[] = {{CL2CUDA_RGBA, CL2CUDA_FLOAT, 8},
        {CL2CUDA_RG, CL2CUDA_FLOAT, 6}, {CL2CUDA_R, CL2CUDA_FLOAT, 0},
        {CL2CUDA_RGBA, CL2CUDA_UNORM_INT8, 0}, {CL2CUDA_RG, CL2CUDA_UNORM_INT8, 63 * (1 / 255.f)}};
    for (auto format : formats) {
        cl2cuda_image image = {pixels, 32, 32, 2, 1, 1, format.order, format.type};
        OK(row_launch(1, &one, NULL, NULL, out, &image, NULL));
        OK(cl2cuda_copy(got, out, sizeof got, NULL));
        CHECK(got[0] == format.sum);
    }
    OK(cl2cuda_copy(pixels, given, sizeof given, NULL));
    MORE
    return !puts("right");
}
"""
SOME = "extern int emulated_textures; CHECK(emulated_textures);"  # at once, for the sampler given
COUNTED = """extern int emulated_textures, emulated_arrays;
    CHECK(emulated_arrays && emulated_arrays <= emulated_textures && emulated_textures <= 256);"""

GRAPH = """
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    cl2cuda_image odd = {pixels, 12, 24, 3, 2, 1, CL2CUDA_R, CL2CUDA_FLOAT};
    OK(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(flat_launch(1, &one, NULL, NULL, out, &odd, smooth, stream));
    OK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&replay, graph));
    CHECK(!cudaGraphDestroy(graph));
    for (int turn = 0; turn < 600; turn++) {
        odd.data = pixels + turn;
        OK(flat_launch(1, &one, NULL, NULL, out, &odd, smooth, stream));
    }
    given[0] += 4;
    OK(cl2cuda_copy(pixels, given, sizeof given, stream) || cudaGraphLaunch(replay, stream));
    OK(cl2cuda_copy(got, out, sizeof got, stream));
    CHECK(got[0] == given[0] + 13);
"""


def test_the_formats_of_a_faster_entry_follow_from_the_reads():
    source = """
    kernel void k(global float4 *p, image2d_t a, image2d_t b, image2d_t c, image2d_t d) {
        for (int k = 0; k < 9; k++)
            p[k] = read_imagef(a, (int2)k) * read_imagef(b, (int2)k).x * read_imageui(c, (int2)k).y
                * get_image_dim(b).x * get_image_dim(d).x;
    }
    kernel void split(image2d_t in, write_only image2d_t all, write_only image2d_t one) {
        write_imagef(all, (int2)0, read_imagef(in, (int2)0));
        write_imagef(one, (int2)0, 1.0f);
    }"""
    write({"k.cl": KERNELS + source})
    succeed("k.cl -o k.cu --header k.h")
    assert re.findall(r'CL2CUDA_FOR_IMAGES.*"(.*)"', read("k.cu")) == [
        ".ts",
        ".F+",
        ".t",
        ".FfU.+",
        "FWw",
    ]


@pytest.mark.slow
def test_on_the_emulator(emulator):
    write({"k.cl": KERNELS, "main.cpp": HOST.replace("MORE", COUNTED).replace("TEXTURED", SOME)})
    succeed("k.cl -o k.cu --header k.h")
    quietly("c++", "-c", "main.cpp")
    link_program("main", "main.o", "k.cu")
    assert tool("./main").stdout == "right\n"


def test_on_the_gpu_and_in_a_graph(gpu):
    write({"k.cl": KERNELS, "main.cu": HOST.replace("MORE", GRAPH).replace("TEXTURED", "")})
    succeed("k.cl -o k.cu --header k.h")
    quietly("nvcc", "-arch=native", "main.cu", "k.cu", "-o", "main")
    assert tool("./main").stdout == "right\n"
