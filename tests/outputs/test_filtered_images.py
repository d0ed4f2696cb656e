"""A launcher gives a filtered image a texture, wherever its pixels lie."""

import pytest
from emulation.compiler import link_program
from outputs.test_launchers import quietly, tool

from command import succeed, write

KERNELS = """
constant sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void flat(global float *out, image2d_t in, sampler_t s) {
    out[0] = read_imagef(in, s, (float2)1).x;
    out[1] = get_image_channel_order(in) == CLK_R;
}
kernel void deep(global float *out, image3d_t in) { *out = read_imagef(in, smooth, (float4)1).x; }
"""

HOST = r"""
#include <stdio.h>
#include <string.h>
#include "k.h"

#define CHECK(fact) if (!(fact)) return printf("line %d: %s\n", __LINE__, #fact), 1
#define OK(call) CHECK((call) == CL2CUDA_SUCCESS)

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
        image.depth = 2, image.slice_pitch += turn % 5 ? 0 : 4;  // some no copy can take
        OK(deep_launch(1, &one, NULL, NULL, out, &image, NULL));
        OK(cl2cuda_copy(got, out, sizeof got, NULL));
        CHECK(got[0] == given[start] + 4 * (1 + row) + image.slice_pitch);
    }
    MORE
    return !puts("right");
}
"""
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
    OK(cudaGraphDestroy(graph));
    for (int turn = 0; turn < 600; turn++) {
        odd.data = pixels + turn;
        OK(flat_launch(1, &one, NULL, NULL, out, &odd, smooth, stream));
    }
    given[0] += 4;
    OK(cl2cuda_copy(pixels, given, sizeof given, stream) || cudaGraphLaunch(replay, stream));
    OK(cl2cuda_copy(got, out, sizeof got, stream));
    CHECK(got[0] == given[0] + 13);
"""


@pytest.mark.slow
def test_on_the_emulator(emulator):
    write({"k.cl": KERNELS, "main.cpp": HOST.replace("MORE", COUNTED)})
    succeed("k.cl -o k.cu --header k.h")
    quietly("c++", "-c", "main.cpp")
    link_program("main", "main.o", "k.cu")
    assert tool("./main").stdout == "right\n"


def test_on_the_gpu_and_in_a_graph(gpu):
    write({"k.cl": KERNELS, "main.cu": HOST.replace("MORE", GRAPH)})
    succeed("k.cl -o k.cu --header k.h")
    quietly("nvcc", "-arch=native", "main.cu", "k.cu", "-o", "main")
    assert tool("./main").stdout == "right\n"
