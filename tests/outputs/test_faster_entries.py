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
            wanted[id % 7] += 1, flipped ^= 1ull << id % 64;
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

EDITED = """
kernel void total(global uint *sum, global uint *last) { atomic_inc(sum); /* 1 */ }
kernel void relay(global const int *in, global int *out, int n) {
    int id = get_local_id(0);
    for (int k = 0; k < n; k++) out[id] += in[id];
    /* 2 */
}
kernel void widths(global int *out) { out[get_global_id(0)] = 1; /* 3 */ }
"""

# Each breaks what was known of its kernel: the first reads its bins, the second writes its input
# through a cast and synchronises, and the third counts on whole blocks.
EDITS = {
    "/* 1 */": "__threadfence(); if (atomicInc(last + 1, ~0u) == gridDim.x * blockDim.x - 1) "
    "*last = atomicAdd(sum, 0);",
    "/* 2 */": "int before = in[id]; __syncthreads(); if (id == 0) ((int *)in)[n] = before + 5; "
    "__syncthreads(); out[id] = in[id];",
    "/* 3 */": "__shared__ int n; n = 0; __syncthreads(); atomicAdd(&n, 1); __syncthreads(); "
    "out[get_global_id(0)] = n == blockDim.x;",
}

EDITED_HOST = (
    HOST[: HOST.index("int main")]
    + r"""
int main()
{
    const size_t many = 1 << 22, group = 64, prime = 1009;
    uint32_t *sum = sent<uint32_t>({0}), *last = sent<uint32_t>({0, 0});
    OK(total_launch(1, &many, &group, NULL, sum, last, NULL));
    CHECK(got(last, 1)[0] == many);
    int *in = sent(std::vector<int>(group, 1)), *out = sent(std::vector<int>(prime));
    OK(relay_launch(1, &group, &group, NULL, in, out, 40, NULL));
    CHECK(got(out, group)[40] == 6);
    OK(widths_launch(1, &prime, NULL, NULL, out, NULL));
    CHECK(got(out, prime) == std::vector<int>(prime, 1));
    return !puts("right");
}
"""
)


def translated(rows):
    write({"k.cl": KERNELS, "main.cpp": HOST})
    succeed("k.cl -o k.cu --header k.h")
    quietly("c++", f"-DROWS={rows}", "-c", "main.cpp")


def edited():
    write({"k.cl": EDITED})
    succeed("k.cl -o k.cu --header k.h")
    return re.sub(r"/\* \d \*/", lambda place: EDITS[place[0]], read("k.cu"))


def marked(code, architecture):
    """The entries whose launcher can see that nvcc has not proved them."""
    write({"built.cu": code})
    log = tool("nvcc", f"-arch={architecture}", "-cubin", "-Xptxas=-v", "built.cu").stderr
    entries = re.findall(r"entry function '\w*?(cl_(?:faster|probe)_[a-z]+)[\s\S]*?Used (.*)", log)
    return {name: "smem" in uses for name, uses in entries}


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["sm_75", "sm_100"])
def test_an_edit_turns_off_the_entry_that_it_breaks(architecture):
    after = edited()
    proved = {"cl_faster_relay": False, "cl_faster_total": False, "cl_probe_total": False}
    assert marked(read("k.cu"), architecture) == proved
    assert marked(after, architecture) == proved | {"cl_faster_relay": True, "cl_probe_total": True}


def test_edits_on_the_gpu(gpu):
    write({"k.cu": edited(), "main.cpp": EDITED_HOST})
    quietly("nvcc", "-arch=native", "main.cpp", "k.cu", "-o", "main")
    assert tool("./main").stdout == "right\n"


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
