"""What a C++ host that has left the OpenCL API needs, on each target, with a ported tree."""

import pytest
from emulation.compiler import link_program
from outputs.test_launchers import STRICT, quietly, tool

from command import read, succeed, write

TREE = {
    "src/place.h": "#pragma once\nint where(void) { return get_global_id(0); }\n",
    "src/marks.cl": """#include "place.h"
kernel void mark(global int *out, int tag) { out[where()] += tag + get_group_id(0); }
kernel void shout(global char *text, global long *count) { text[where()] -= 32; *count = 5; }
""",
    "src/deep/sums.cl": """#include "../place.h"
typedef struct { int low; int high; } Pair;
kernel void sum(global float4 *v, float4 more, Pair pair, local int *t, global int *none) {
    t[get_local_id(0)] = none ? 0 : pair.high;
    barrier(CLK_LOCAL_MEM_FENCE);
    v[where()] += more + (float)t[0];
}
kernel void sum_launch(global int *p) { *p = 9; }
""",
}

HOST = r"""
#include <stdio.h>
#include <string.h>
#include <thread>
#include <vector>
#include "marks.cl.h"
#include "deep/sums.cl.h"

#define CHECK(fact) if (!(fact)) return printf("line %d: %s\n", __LINE__, #fact), 1
#define OK(call) CHECK((call) == CL2CUDA_SUCCESS)

typedef union { alignas(16) float s[4]; } cl_float4;

static int devices()
{
    int count = 0, device = -1;
    cl2cuda_device info;
    OK(cl2cuda_device_count(&count));
    CHECK(cl2cuda_set_device(count) == CL2CUDA_INVALID_DEVICE);
    CHECK(cl2cuda_device_info(-1, &info) == CL2CUDA_INVALID_DEVICE);
    OK(cl2cuda_set_device(0));
    OK(cl2cuda_get_device(&device));
    OK(cl2cuda_device_info(device, &info));
    CHECK(device == 0 && info.name[0] && info.largest_group >= 1024 && info.memory_bytes > 1 << 20);
    return 0;
}

static int events()
{
    char *host, *text;
    long long *count;
    void *first, *second;
    cl2cuda_event start, end;
    double milliseconds = -1;
    int happened = 0;
    size_t length = 5;
    OK(cl2cuda_allocate_host(&host, 6));
    OK(cl2cuda_allocate(&text, 6) || cl2cuda_allocate(&count, 8));
    OK(cl2cuda_stream_create(&first) || cl2cuda_stream_create(&second));
    OK(cl2cuda_event_create(&start) || cl2cuda_event_create(&end));
    CHECK(cl2cuda_event_elapsed(start, end, &milliseconds) == CL2CUDA_INVALID_EVENT);
    strcpy(host, "hello");
    OK(cl2cuda_event_record(start, first));
    OK(cl2cuda_copy_async(text, host, 6, first));
    OK(shout_launch(1, &length, NULL, NULL, text, count, first));
    OK(cl2cuda_event_record(end, first));
    OK(cl2cuda_stream_wait(second, end));
    OK(cl2cuda_copy_async(host, text, 6, second) || cl2cuda_synchronize(second));
    CHECK(!strcmp(host, "HELLO"));
    OK(cl2cuda_event_query(end, &happened) || cl2cuda_event_elapsed(start, end, &milliseconds));
    CHECK(happened && milliseconds > 0 && milliseconds < 60000);
    CHECK(cl2cuda_event_record(NULL, first) == CL2CUDA_NULL_POINTER);
    OK(cl2cuda_event_destroy(start) || cl2cuda_event_destroy(end));
    OK(cl2cuda_stream_destroy(first) || cl2cuda_stream_destroy(second));
    return cl2cuda_free_host(host) || cl2cuda_free(text) || cl2cuda_free(count);
}

static int by_name()
{
    cl_float4 *v, got[2], more = {{1, 2, 3, 4}};
    Pair pair = {0, 10};
    size_t two = 2, largest = 0;
    cl2cuda_kernel_handle kernel, other;
    OK(cl2cuda_allocate(&v, sizeof got) || cl2cuda_fill(v, 0, sizeof got, NULL));
    OK(sum_launch_(1, &two, &two, NULL, v, &more, &pair, 8, NULL, NULL));

    CHECK(cl2cuda_kernel_create(&kernel, "su") == CL2CUDA_INVALID_KERNEL_NAME && !kernel);
    OK(cl2cuda_kernel_create(&kernel, "sum") || cl2cuda_kernel_create(&other, "mark"));
    OK(cl2cuda_kernel_set_argument(kernel, 0, sizeof v, &v));
    OK(cl2cuda_kernel_set_argument(kernel, 1, sizeof more, &more));
    OK(cl2cuda_kernel_set_argument(kernel, 2, sizeof pair, &pair));
    OK(cl2cuda_kernel_set_argument(kernel, 3, 8, NULL));
    CHECK(cl2cuda_kernel_launch(kernel, 1, &two, &two, NULL, NULL) == CL2CUDA_INVALID_KERNEL_ARGS);
    OK(cl2cuda_kernel_set_argument(kernel, 4, sizeof v, NULL));
    CHECK(cl2cuda_kernel_set_argument(kernel, 5, 4, &two) == CL2CUDA_INVALID_ARG_INDEX);
    CHECK(cl2cuda_kernel_set_argument(kernel, 1, 4, &two) == CL2CUDA_INVALID_ARG_SIZE);
    CHECK(cl2cuda_kernel_set_argument(kernel, 3, 0, NULL) == CL2CUDA_INVALID_ARG_SIZE);
    CHECK(cl2cuda_kernel_set_argument(kernel, 3, 8, &two) == CL2CUDA_INVALID_ARG_VALUE);
    CHECK(cl2cuda_kernel_set_argument(kernel, 2, 8, NULL) == CL2CUDA_INVALID_ARG_VALUE);
    pair.high = 0;  // the kernel has its own copy
    for (int k = 0; k < 2; k++)
        OK(cl2cuda_kernel_launch(kernel, 1, &two, &two, NULL, NULL));
    OK(cl2cuda_copy(got, v, sizeof got, NULL));
    CHECK(got[0].s[0] == 33 && got[1].s[3] == 42);
    OK(cl2cuda_kernel_largest_group(kernel, &largest));
    CHECK(largest >= 256);
    return cl2cuda_kernel_destroy(kernel) || cl2cuda_kernel_destroy(other) || cl2cuda_free(v);
}

// Each has a stream and an offset of its own, and the first has no offset.
static int threads()
{
    const size_t workers = 4, size = 64, group = 32, rounds = ROUNDS;
    int32_t *out, got[workers * size], results[workers] = {};
    OK(cl2cuda_allocate(&out, sizeof got) || cl2cuda_fill(out, 0, sizeof got, NULL));
    OK(cl2cuda_synchronize(NULL));
    std::vector<std::thread> all;
    for (size_t k = 0; k < workers; k++) {
        all.emplace_back([=, &results] {
            void *stream;
            size_t offset = k * size, sizes[] = {size, group};
            results[k] = cl2cuda_stream_create(&stream);
            for (size_t round = 0; round < rounds; round++)
                results[k] |= mark_launch(1, sizes, sizes + 1, &offset, out, int(k), stream);
            results[k] |= cl2cuda_synchronize(stream) | cl2cuda_stream_destroy(stream);
        });
    }
    for (std::thread &worker : all)
        worker.join();
    OK(cl2cuda_copy(got, out, sizeof got, NULL));
    for (size_t k = 0; k < workers * size; k++)
        CHECK(!results[k / size] && size_t(got[k]) == rounds * (k / size + k % size / group));
    return cl2cuda_free(out);
}

int main() { return devices() || events() || by_name() || threads() || !puts(cl2cuda_target()); }
"""

BY_HAND = r"""
#include <stdio.h>
#include "marks.cl.h"
#include "deep/sums.cl.h"
int main()
{
    float4 *v, got;
    cudaMalloc(&v, sizeof got);
    cudaMemset(v, 0, sizeof got);
    sum<<<1, 1, 4>>>(v, make_float4(1, 2, 3, 4), Pair{0, 10}, 0, nullptr);
    cudaMemcpy(&got, v, sizeof got, cudaMemcpyDeviceToHost);
    printf("%g %g", got.x, got.w);
}
"""

CUDA_FILES = "out/marks.cu", "out/deep/sums.cu"


def ported(target, rounds=3):
    write({**TREE, "main.cpp": HOST})
    succeed(f"port src -o out --headers --jobs 1 --target {target}")
    quietly("c++", "-std=c++11", *STRICT, f"-DROUNDS={rounds}", "-Iout", "-c", "main.cpp")


def test_on_the_cpu():
    ported("c")
    files = "out/marks.c", "out/deep/sums.c"
    quietly("cc", "-fopenmp", "-Wall", "-Wno-psabi", "main.o", *files, "-lstdc++", "-lm", "-omain")
    assert tool("./main").stdout == "c\n"


@pytest.mark.slow
def test_on_the_emulator(emulator):
    ported("cuda")
    link_program("main", "main.o", *CUDA_FILES)
    assert tool("./main").stdout == "cuda\n"


def test_on_the_gpu(gpu):
    ported("cuda", rounds=2000)
    write({"hand.cu": BY_HAND})
    quietly("nvcc", "-arch=native", "-O2", "-c", *CUDA_FILES)
    quietly("nvcc", "-arch=native", "main.o", "marks.o", "sums.o", "-o", "main")
    assert tool("./main").stdout == "cuda\n"
    quietly("nvcc", "-arch=native", "-Iout", "hand.cu", "marks.o", "sums.o", "-o", "hand")
    assert tool("./hand").stdout == "11 14"


@pytest.mark.slow
def test_outputs_and_their_headers_can_be_one_translation_unit():
    both = '#include "marks.cl.h"\n#include "marks.cu"\n#include "deep/sums.cu"\n'
    write(
        {
            **TREE,
            "all.cu": both + BY_HAND.replace("#include", "#define CL2CUDA_OWN_TYPES\n#include"),
        }
    )
    succeed("port src -o out --headers --jobs 1")
    quietly("nvcc", "-Iout", "-Xcompiler=-Wall,-Wextra", "all.cu", "-o", "all")


def test_a_kernel_stays_one_function_and_the_launch_code_is_written_once():
    write(TREE)
    succeed("port src -o out --headers --jobs 1")
    code = read("out/marks.cu")
    assert code.count("__global__") == 2 and code.count("__device__") == 0
    assert 'extern "C" __global__ void mark(int *out, int tag) {' in code
    assert len(code.splitlines()) < 30 and len(read("out/marks.cl.h").splitlines()) < 15


@pytest.mark.slow
def test_swapping_members_in_the_file_stops_its_build():
    write(TREE)
    succeed("port src -o out --headers --jobs 1")
    code = read("out/deep/sums.cu")
    write({"out/deep/sums.cu": code.replace("int low; int high;", "int high; int low;")})
    assert "a struct that sum takes has changed" in tool("nvcc", "-c", "out/deep/sums.cu").stderr


@pytest.mark.parametrize("wrong", ["int *", "double *", "const char *"])
def test_a_pointer_of_another_type_is_refused(wrong):
    call = "int f(T p) { return shout_launch(1, 0, 0, 0, p, 0, 0); }"
    write({**TREE, "host.cpp": f'#include "out/marks.cl.h"\ntypedef {wrong} T;\n{call}'})
    succeed("port src -o out --headers --jobs 1 --target c")
    assert tool("c++", "-fsyntax-only", "host.cpp").returncode
