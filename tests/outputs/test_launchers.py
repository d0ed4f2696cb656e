"""One host program in C runs against both targets."""

import re
import shutil
import subprocess

import pytest
from emulation.compiler import link_program

from command import fail, read, succeed, write

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

KERNELS = """
#define count_of(a) (sizeof a / sizeof *a)
#define result 3
#define kind 4
typedef struct { char tag; float3 place; long id; } Body;

kernel void visit(global int *seen, int width, int height) {
    size_t x = get_global_id(0) - 5, y = get_global_id(1) - 7;
    atomic_add(&seen[y * width + x], get_global_size(0) == width && get_global_size(1) == height);
}
kernel void rows(global uint *out) {
    out[get_global_id(1)] = get_group_id(1) + get_num_groups(1);
}
kernel void edges(global int *out) {
    out[get_global_id(0)] = 100 * get_enqueued_local_size(0) + get_local_size(0);
}
kernel void evenly(global int *out) {
    out[get_global_id(0)] = get_local_size(0) * get_num_groups(0) + get_work_dim();
}
kernel void staged(global double *out, local char *small, local double4 *large, int stream) {
    local int own[1000];
    int id = get_local_id(0);
    own[id] = small[id] = id;
    large[stream - 1 - id] = (double4)(id * 0.5);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = own[2 - id] + small[1] + large[stream - 3].w + (size_t)large % 32;
}
kernel void values(global long *out, char c, Body body, ushort local_size, int8 v, double d) {
    long all[] = {c, body.tag, body.place.z, body.id, local_size, v.s7, d};
    for (int k = 0; k < count_of(all); k++) out[k] = all[k] * result / 3;
}
kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int *out) {
    out[0] = get_local_size(0) * 10 + get_local_size(1);
}
kernel void corner(global float *out, read_only image2d_t image, sampler_t sampler) {
    out[0] = read_imagef(image, sampler, (int2)(9, 9)).x;
}
kernel void nothing(void) {}
"""

OTHER = """
typedef struct { char tag; float3 place; long id; } Body;
kernel void xor(global Body *bodies) { bodies[get_global_id(0)].id ^= 6; }
"""

HOST = r"""
#include <stdio.h>
#include "k.h"
#include "other.h"

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define CHECK(fact) if (!(fact)) return printf("line %d: %s\n", __LINE__, #fact), 1
#define OK(call) CHECK((call) == CL2CUDA_SUCCESS)
#define RUN(call) OK(cl2cuda_fill(out, 0, sizeof got, NULL)); OK(call); \
    OK(cl2cuda_copy(&got, out, sizeof got, NULL))

static union { int32_t i[200000]; int64_t l[7]; double d[3]; float f[1]; Body b[2]; } got;

int main(void)
{
    void *out, *huge;
    int status = cl2cuda_allocate(&out, sizeof got);
    if (status)
        return puts(cl2cuda_error_text(status)), 2;

    /* An offset, and a local size left open for sizes that are prime. */
    RUN(visit_launch(2, SIZES(521, 13), NULL, SIZES(5, 7), out, 521, 13, NULL));
    for (int k = 0; k < 8000; k++) CHECK(got.i[k] == (k < 521 * 13));
    RUN(evenly_launch(1, SIZES(1042), NULL, NULL, out, NULL));
    CHECK(got.i[0] == 1043 && got.i[1041] == 1043 && got.i[1042] == 0);

    /* More groups than a CUDA grid has. */
    RUN(rows_launch(2, SIZES(1, 140000), SIZES(1, 1), NULL, out, NULL));
    for (int k = 0; k < 140000; k++) CHECK(got.i[k] == k + 140000);

    /* A smaller group at the edge. */
    RUN(edges_launch(1, SIZES(19), SIZES(8), NULL, out, NULL));
    CHECK(got.i[15] == 808 && got.i[16] == 803 && got.i[18] == 803 && got.i[19] == 0);

    /* Local arguments, of more than the 48 KB that CUDA allows at first. */
    RUN(staged_launch(1, SIZES(3), SIZES(3), NULL, out, 3, 1600 * 32, 1600, NULL));
    CHECK(got.d[0] == 4 && got.d[1] == 3 && got.d[2] == 2);

    Body body = {7, {{1, 2, 3}}, (int64_t)1 << 40};
    cl2cuda_int8 eight = {{0, 1, 2, 3, 4, 5, 6, 77}};
    RUN(values_launch(1, SIZES(1), NULL, NULL, out, -5, &body, 65535, &eight, 1e12, NULL));
    CHECK(got.l[0] == -5 && got.l[1] == 7 && got.l[2] == 3 && got.l[3] == body.id);
    CHECK(got.l[4] == 65535 && got.l[5] == 77 && got.l[6] == 1000000000000);

    RUN(fixed_launch(2, SIZES(4, 2), NULL, NULL, out, NULL));
    CHECK(got.i[0] == 42);
    RUN(xor_launch(1, SIZES(2), NULL, NULL, out, NULL));
    CHECK(got.b[1].id == 6);

    float pixels[] = {1, 2, 3, 4};
    cl2cuda_image image = {NULL, 8, 16, 2, 2, 1, CL2CUDA_R, CL2CUDA_FLOAT};
    OK(cl2cuda_allocate(&image.data, sizeof pixels));
    OK(cl2cuda_copy(image.data, pixels, sizeof pixels, NULL));
    uint32_t sampler = CL2CUDA_ADDRESS_CLAMP_TO_EDGE | CL2CUDA_FILTER_NEAREST;
    RUN(corner_launch(1, SIZES(1), NULL, NULL, out, &image, sampler, NULL));
    CHECK(got.f[0] == 4);

    RUN(edges_launch(1, SIZES(0), NULL, NULL, out, NULL));
    CHECK(got.i[0] == 0);
    CHECK(nothing_launch(4, SIZES(1), NULL, NULL, NULL) == CL2CUDA_INVALID_WORK_DIMENSION);
    CHECK(nothing_launch(1, NULL, NULL, NULL, NULL) == CL2CUDA_INVALID_GLOBAL_SIZE);
    CHECK(nothing_launch(1, SIZES(9), NULL, SIZES(SIZE_MAX), NULL) == CL2CUDA_INVALID_GLOBAL_SIZE);
    CHECK(nothing_launch(1, SIZES(8), SIZES(0), NULL, NULL) == CL2CUDA_INVALID_LOCAL_SIZE);
    CHECK(nothing_launch(2, SIZES(128, 128), SIZES(128, 128), NULL, NULL) == -54);
    CHECK(fixed_launch(2, SIZES(4, 2), SIZES(2, 2), NULL, out, NULL) == -54);
    CHECK(fixed_launch(1, SIZES(4), NULL, NULL, out, NULL) == -54);
    CHECK(xor_launch(1, SIZES(3), SIZES(2), NULL, out, NULL) == -54);  /* OpenCL C 1.2 */
    void *odd = (char *)out + 8;
    CHECK(xor_launch(1, SIZES(1), NULL, NULL, odd, NULL) == CL2CUDA_MISALIGNED);
    CHECK(corner_launch(1, SIZES(1), NULL, NULL, out, NULL, 0, NULL) == CL2CUDA_NULL_POINTER);
    for (size_t bytes = (size_t)1 << 50; bytes < SIZE_MAX / 64; bytes *= 64)
        CHECK(staged_launch(1, SIZES(3), SIZES(3), NULL, out, 3, bytes, 9, NULL) == -5);
    CHECK(cl2cuda_allocate(&huge, (size_t)1 << 60) == CL2CUDA_OUT_OF_MEMORY && !huge);

    OK(nothing_launch(1, SIZES(1), NULL, NULL, NULL));
    OK(cl2cuda_synchronize(NULL));
    OK(cl2cuda_free(out));
    OK(cl2cuda_free(image.data));
    return puts(cl2cuda_target()), 0;
}
"""


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, capture_output=True, text=True)


def quietly(*command):
    done = tool(*command)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr


def translate_both(suffix):
    write({"k.cl": KERNELS, "other.cl": OTHER, "main.c": HOST})
    succeed(f"k.cl -cl-std=CL2.0 -o k{suffix} --header k.h")
    succeed(f"other.cl -o other{suffix} --header other.h")
    quietly("cc", "-std=c11", *STRICT, "-c", "main.c")


@pytest.mark.parametrize("compiler", ["cc", pytest.param("clang", marks=pytest.mark.slow)])
def test_launchers_run_on_the_cpu(compiler):
    translate_both(".c")
    flags = "-fopenmp", "-Wall", "-Wno-psabi"
    quietly(compiler, *flags, "main.o", "k.c", "other.c", "-lm", "-o", "main")
    assert tool("./main").stdout == "c\n"


@pytest.mark.slow
def test_launchers_link_with_cuda():
    translate_both(".cu")
    quietly("nvcc", "main.o", "k.cu", "other.cu", "-o", "main")
    assert tool("./main").stdout in ("cuda\n", "there is no usable GPU, or no driver for it\n")


def test_launchers_run_on_the_emulator(emulator):
    translate_both(".cu")
    link_program("main", "main.o", "k.cu", "other.cu")
    assert tool("./main").stdout == "cuda\n"


def test_launchers_run_on_the_gpu(gpu):
    translate_both(".cu")
    quietly("nvcc", "-arch=native", "main.o", "k.cu", "other.cu", "-o", "main")
    assert tool("./main").stdout == "cuda\n"


def test_the_header_is_the_same_for_both_targets_and_names_no_cuda_header():
    write({"k.cl": KERNELS})
    succeed("k.cl -cl-std=CL2.0 -o k.cu --header cuda.h")
    succeed("k.cl -cl-std=CL2.0 -o k.c --header c.h")
    assert read("cuda.h") == read("c.h")
    includes = [line for line in read("c.h").splitlines() if line.startswith("#include")]
    assert includes == ["#include <stddef.h>", "#include <stdint.h>"]


TYPES = """
typedef int wide __attribute__((aligned(16)));
typedef long narrow __attribute__((aligned(2)));
typedef float Row[3];
enum Mode { OFF, ON };
struct Opaque;
struct __attribute__((packed)) Tight { char c; int i; float4 v; };
typedef struct Inner { uchar3 rgb; bool flag; half h[3]; } Inner;
typedef struct {
    char class;
    wide w;
    narrow n;
    Inner Inner;
    struct Tight tight[2];
    union { int bits; struct { short low, high; }; };
    struct { double16 big; } nameless;
    enum Mode mode;
    Row rows[2];
    char last __attribute__((aligned(8)));
} __attribute__((aligned(256))) Outer;
typedef union { float f; ulong u; } Either;
kernel void k(global Outer *Outer_, constant Row *rows, Either new, global struct Opaque *opaque,
              global void *raw, global const half *halves, enum Mode work_dim, local Outer *l) {}
kernel void k_launch(void) {}
"""


@pytest.mark.parametrize("language", [["cc", "-xc", "-std=c11"], ["c++", "-xc++", "-std=c++11"]])
def test_structs_are_declared_with_the_layout_that_kernels_see(language):
    host = """#include "k.h"
    CL2CUDA_ASSERT(offsetof(Outer, w) == 16 && offsetof(Outer, n) == 20);
    CL2CUDA_ASSERT(offsetof(Outer, Inner_) == 28 && offsetof(Outer, tight) == 40);
    CL2CUDA_ASSERT(offsetof(Outer, high) == 86 && offsetof(Outer, nameless) == 128);
    CL2CUDA_ASSERT(offsetof(Outer, last) == 288 && sizeof(Outer) == 512);
    int both(const float (*rows)[3], Either *e) {
        return k_launch_(1, 0, 0, 0, 0, rows, e, 0, 0, 0, 0, 0, 0) + k_launch_launch(1, 0, 0, 0, 0);
    }
    """
    write({"k.cl": TYPES, "host.txt": host})
    succeed("k.cl -o k.c --header k.h")
    quietly(*language, *STRICT, "-fsyntax-only", "host.txt")
    quietly("cc", "-fopenmp", "-c", "k.c")


@pytest.mark.parametrize("language", [["-xc", "-std=c11"], ["-xc++", "-std=c++14"]])
def test_the_header_suits_microsoft_s_abi_and_nothing_uses_a_gnu_keyword(language):
    write({"k.cl": KERNELS, "host.txt": '#include "k.h"\n'})
    succeed("k.cl -cl-std=CL2.0 -o k.cu --header k.h")
    windows = "--target=x86_64-pc-windows-msvc", "-ffreestanding"
    quietly("clang", *windows, *language, *STRICT, "-fsyntax-only", "host.txt")
    assert not re.findall(
        r"__(?:attribute|extension|typeof|builtin)\w*", read("k.cu") + read("k.h")
    )


PAIR = "typedef struct { int a; T b; } Pair; kernel void k(global Pair *p) { p->b = 1; }"


@pytest.mark.parametrize(("own", "accepted"), [("int64_t", True), ("int32_t", False)])
def test_a_host_s_own_struct_is_checked(own, accepted):
    host = f"#include <stdint.h>\nstruct Pair {{ int a; {own} b; }};\n#define CL2CUDA_OWN_Pair\n"
    write({"k.cl": PAIR, "host.cpp": host + '#include "k.h"\n'})
    succeed("k.cl -D T=long -o k.c --header k.h")
    done = tool("c++", "-fsyntax-only", "host.cpp")
    assert (done.returncode == 0, "another layout" not in done.stderr) == (accepted, accepted)


def test_two_structs_of_one_name_need_a_prefix():
    write({"k.cl": PAIR, "host.c": '#include "a.h"\n#include "b.h"\nint main(void) {}\n'})
    succeed("k.cl -D T=int -o a.c --header a.h")
    succeed("k.cl -D T=float -o b.c --header b.h")
    assert "another Pair" in tool("cc", "-fsyntax-only", "host.c").stderr
    succeed("k.cl -D T=float -o b.c --header b.h --prefix b_")
    assert "int b_k_launch(" in read("b.h")
    quietly("cc", "-fopenmp", "host.c", "a.c", "b.c", "-o", "host")


def test_a_kernel_with_assembly_says_that_the_cpu_cannot_run_it():
    source = 'kernel void ptx(void) { asm("membar.gl;"); } kernel void plain(void) {}'
    host = '#include "k.h"\nint main(void) { size_t n = 1; return -ptx_launch(1, &n, 0, 0, 0); }'
    write({"k.cl": source, "host.c": host})
    succeed("k.cl -o k.c --header k.h")
    quietly("cc", "-fopenmp", "-Wall", "host.c", "k.c", "-o", "host")
    assert tool("./host").returncode == 59


@pytest.mark.slow
def test_a_program_that_mixes_the_targets_is_told_so():
    host = """#include "a.h"
    #include "b.h"
    int main(void) { size_t n = 1; return -b_k_launch(1, &n, 0, 0, 0, 0); }"""
    write({"k.cl": PAIR, "host.c": host})
    succeed("k.cl -D T=int -o a.c --header a.h")
    succeed("k.cl -D T=int -o b.cu --header b.h --prefix b_")
    quietly("nvcc", "host.c", "a.c", "b.cu", "-o", "host")
    assert tool("./host").returncode == 34


def test_the_header_never_replaces_one_that_the_kernels_include():
    write({"k.cl": '#include "k.h"\nkernel void k(void) {}\n', "k.h": "// mine\n"})
    assert "will not write over k.h" in fail("k.cl -o k.cu --header k.h")
    assert read("k.h") == "// mine\n"


@pytest.mark.parametrize("output", ["k.cu", "k.c"])
def test_line_directives_leave_the_launchers_their_own_lines(output):
    write({"k.cl": "kernel void k(global int *p) { *p = 1; }\n"})
    succeed(f"k.cl -o {output} --header k.h --line-directives")
    lines = read(output).splitlines()
    banner = next(n for n, line in enumerate(lines, 1) if line.startswith("// ---- Launchers"))
    assert [line for line in lines if line.startswith("#line")][-1] == lines[banner - 2]
    assert lines[banner - 2] == f'#line {banner} "{output}"'


def test_a_kernel_may_have_a_name_that_the_launch_code_has():
    source = "kernel void cl2cuda_copy(global int *p) { *p = 3; } kernel void cl2cuda(void) {}"
    host = """#include "k.h"
    int main(void) {
        size_t n = 1;
        int32_t x = 0;
        return cl2cuda_launch_(1, &n, 0, 0, 0) + cl2cuda_copy_launch(1, &n, 0, 0, &x, 0) + x;
    }"""
    write({"k.cl": source, "host.c": host})
    succeed("k.cl -o k.c --header k.h")
    quietly("cc", "-fopenmp", "host.c", "k.c", "-o", "host")
    assert tool("./host").returncode == 3


def test_a_pointer_must_suit_the_widest_access_and_an_image_its_pixels():
    source = """
    kernel void k(global float *p) { ((global float4 *)p)[0] = 1; }
    kernel void look(global float4 *p, image2d_t image) { *p = read_imagef(image, (int2)0); }
    """
    host = r"""#include <stdio.h>
    #include "k.h"
    int k(unsigned, const size_t *, const size_t *, const size_t *, float *);
    int main(void) {
        _Alignas(16) float p[8] = {0};
        size_t n = 1;
        cl2cuda_image good = {p, 16, 0, 1, 2, 1, CL2CUDA_RGBA, CL2CUDA_FLOAT};
        cl2cuda_image bad[] = {good, good, good};
        bad[0].row_pitch = 20, bad[1].row_pitch = 1ull << 32, bad[2].type = 7;
        printf("%d %d", k_launch(1, &n, 0, 0, p + 1, 0), k(1, &n, 0, 0, p + 1));
        printf(" %d", k_launch(1, &n, 0, 0, p, 0));
        for (int j = 0; j < 4; j++)
            printf(" %d", look_launch(1, &n, 0, 0, (void *)p, j < 3 ? &bad[j] : &good, 0));
    }"""
    write({"k.cl": source, "host.c": host})
    succeed("k.cl -o k.c --header k.h")
    quietly("cc", "-O2", "-fopenmp", "-Wno-psabi", "host.c", "k.c", "-lm", "-o", "host")
    assert tool("./host").stdout == "-13 4 0 -13 -40 -40 0"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int n", "int n"),
        ("int n", "int n, int more = 0"),
        ("int n", "float n"),
        ("int n", "long long n"),
        ("float *", "double *"),
    ],
)
def test_a_launcher_does_not_compile_once_its_kernel_takes_something_else(old, new):
    write({"k.cl": "kernel void k(global float *restrict p, int n) { p[get_global_id(0)] = n; }"})
    succeed("k.cl -o k.cu --header k.h")
    kernels, banner, launchers = read("k.cu").partition("// ---- Launchers")
    head = re.compile(r"void \w*k\w*\(.*")
    write({"k.cu": head.sub(lambda m: m[0].replace(old, new), kernels) + banner + launchers})
    done = tool("nvcc", "-c", "k.cu")
    assert (done.returncode == 0) == (old == new), done.stderr
    assert ("parameters of k have changed" in done.stderr) == (old != new)
