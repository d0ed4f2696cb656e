"""A launcher's faster entry is taken where it suits, and changes no result."""

import re

import pytest
from emulation.compiler import link_program
from outputs.test_launchers import quietly, tool

from command import read, succeed, write

KERNELS = """
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void tally(global uint *counts, global long *least, global ulong *bits, global int *seen) {
    size_t id = get_global_id(1) * get_global_size(0) + get_global_id(0);
    atomic_inc(&counts[id % 7]);
    atom_min(&least[id % 3], 5 - (long)id);
    atom_xor(bits, 1ul << id % 64);
    seen[id] = get_group_id(1) + get_num_groups(0);
}
kernel void running(global float *in, global float *out, int n) {
    for (int k = 1; k < n; k++) out[k] = in[k - 1] + in[k];
}
kernel void peek(global float4 *out, read_only image2d_t image) {
    *out = read_imagef(image, (int2)0);
}
"""

HOST = r"""
#include <stdio.h>
#include <vector>
#include "k.h"

#define CHECK(fact) if (!(fact)) return printf("line %d: %s\n", __LINE__, #fact), 1
#define OK(call) CHECK((call) == CL2CUDA_SUCCESS)

template <class T> T *sent(const std::vector<T> &values)
{
    T *memory;
    cl2cuda_allocate(&memory, values.size() * sizeof(T));
    cl2cuda_copy(memory, values.data(), values.size() * sizeof(T), NULL);
    return memory;
}

template <class T> std::vector<T> got(const T *memory, size_t count)
{
    std::vector<T> values(count);
    cl2cuda_copy(values.data(), memory, count * sizeof(T), NULL);
    return values;
}

int main()
{
    const size_t size[] = {96, ROWS}, group[] = {32, 1}, items = size[0] * size[1], one = 1;
    for (size_t length : {7, 100000}) {  // the second is too large for bins
        uint32_t *counts = sent(std::vector<uint32_t>(length, 10));
        int64_t *least = sent<int64_t>({0, INT64_MIN, 0});
        uint64_t *bits = sent<uint64_t>({1});
        int32_t *seen = sent(std::vector<int32_t>(items));
        OK(tally_launch(2, size, group, NULL, counts, least, bits, seen, NULL));
        std::vector<uint32_t> wanted(7, 10);
        uint64_t flipped = 1;
        for (size_t id = 0; id < items; id++)
            wanted[id % 7] += STEP, flipped ^= 1ull << id % 64;
        CHECK(got(counts, 7) == wanted && got(bits, 1)[0] == flipped);
        CHECK(got(least, 3) == std::vector<int64_t>({8 - (long)items, INT64_MIN, 6 - (long)items}));
        std::vector<int32_t> places = got(seen, items);
        for (size_t id = 0; id < items; id++)
            CHECK(size_t(places[id]) == id / 96 + 3);
    }

    float *ones = sent(std::vector<float>(40, 1)), *sums = sent(std::vector<float>(40));
    OK(running_launch(1, &one, NULL, NULL, ones, sums, 40, NULL));
    CHECK(got(sums, 40)[39] == 2);
    OK(running_launch(1, &one, NULL, NULL, ones, ones, 40, NULL));  // they overlap
    CHECK(got(ones, 40)[39] == 40);

    float *pixel = sent<float>({1, 2, 3, 4});
    for (int order : {CL2CUDA_R, CL2CUDA_RG, CL2CUDA_RGBA}) {
        cl2cuda_image image = {pixel, 16, 16, 1, 1, 1, order, CL2CUDA_FLOAT};
        OK(peek_launch(1, &one, NULL, NULL, (cl2cuda_float4 *)sums, &image, NULL));
        std::vector<float> color = got(sums, 4);
        CHECK(color[1] == (order == CL2CUDA_R ? 0 : 2) && color[2] == (order == CL2CUDA_RGBA) * 3);
    }
    return !puts("right");
}
"""

# An update that is not marked, as an edit may add, goes to the buffer itself.
EDIT = "    seen[id] =", "    atomicAdd(&counts[id % 7], 2);\n    seen[id] ="


def translated(rows):
    write({"k.cl": KERNELS, "main.cpp": HOST})
    succeed("k.cl -o k.cu --header k.h")
    write({"k.cu": read("k.cu").replace(*EDIT)})
    quietly("c++", f"-DROWS={rows}", "-DSTEP=3", "-c", "main.cpp")


def test_each_kernel_gets_the_entry_that_suits_it():
    write({"k.cl": KERNELS})
    succeed("k.cl -o k.cu --header k.h")
    assert re.findall(r'CL2CUDA_FOR_.*"\)', read("k.cu")) == [
        'CL2CUDA_FOR_BINS(tally, 4, "+<^.")',
        'CL2CUDA_FOR_FEW_GROUPS(running, 3, "r..")',
        'CL2CUDA_FOR_IMAGES(peek, 2, ".F")',
    ]
    succeed("k.cl -o k.cu --header k.h -cl-opt-disable")
    assert "CL2CUDA_FOR_" not in read("k.cu")


@pytest.mark.slow
def test_on_the_emulator(emulator):
    translated(rows=13)
    link_program("main", "main.o", "k.cu")
    assert tool("./main").stdout == "right\n"


def test_on_the_gpu(gpu):
    translated(rows=30001)
    quietly("nvcc", "-arch=native", "main.o", "k.cu", "-o", "main")
    assert tool("./main").stdout == "right\n"
