"""Launchers and their header follow a file of several configurations."""

import pytest
from emulation.compiler import compile_object, link_program
from outputs.test_launchers import STRICT, quietly, tool

from command import read, succeed, write

SOURCE = """
#if PRECISION == 64
typedef double real;
#elif PRECISION == 3232
typedef float2 real;
#else
typedef float real;
#endif
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void scale(global real *x, real by) {
    x[get_global_id(0)] = by * (real)(get_local_size(0));
}
#ifdef MASKED
kernel void clear(global int *x, global const int *mask) { x[0] &= mask[0]; }
kernel void extra(global real *x) { x[0] = 1; }
#else
kernel void clear(global int *x) { x[0] = 0; }
#endif
"""

PROJECT = """
[files."k.cl"]
options = "-D PRECISION=32 -D GROUP=2"
also = ["-D PRECISION=64 -D GROUP=4 -D MASKED", "-D PRECISION=3232 -D GROUP=8"]
"""

HOST = r"""
#include <stdio.h>
#include "k.cl.h"
int main()
{
    size_t size = 8;
#if PRECISION == 64
    double *x, got[2], by = 1.5;
#elif PRECISION == 3232
    cl2cuda_float2 pair = {{1.5f, 2.5f}}, *by = &pair;
    float *x, got[2];
#else
    float *x, got[2], by = 1.5f;
#endif
    int result = cl2cuda_allocate(&x, 64) || scale_launch(1, &size, NULL, NULL, x, by, NULL);
#ifdef MASKED
    result = result || extra_launch(1, &size, NULL, NULL, x, NULL);
#endif
    result = result || cl2cuda_copy(got, x, sizeof got, NULL);
    return printf("%g %g", got[0], got[1]), result;
}
"""


def ported():
    write({"src/k.cl": SOURCE, "src/cl2cuda.toml": PROJECT, "main.cpp": HOST})
    succeed("port src -o out --headers --jobs 1")


def test_a_launcher_is_written_once_unless_its_parameters_differ_in_number():
    ported()
    for text, end in ((read("out/k.cu"), ","), (read("out/k.cl.h"), "(")):
        counts = [text.count(f" {name}_launch{end}") for name in ("scale", "extra", "clear")]
        assert counts == [1, 1, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("macros", "printed"),
    [
        ([], "3 3"),
        (["-DPRECISION=64", "-DGROUP=4", "-DMASKED"], "1 6"),
        (["-DPRECISION=3232", "-DGROUP=8"], "12 20"),
    ],
)
def test_each_configuration_runs(emulator, macros, printed):
    ported()
    quietly("c++", "-Iout", *macros, "-c", "main.cpp")
    compile_object(read("out/k.cu"), "k.o", ["-Iout", *macros], runtime=True)
    link_program("main", "main.o", "k.o")
    assert tool("./main").stdout == printed


@pytest.mark.parametrize("compiler", [["c++", "-xc++"], ["gcc", "-xc"]])
def test_a_host_with_other_macros_than_the_kernels_does_not_link(compiler):
    write({"k.cl": SOURCE, "main.txt": '#include "k.h"\nint main(void) { return 0; }\n'})
    double = "-DPRECISION=64 -DGROUP=2"
    succeed(f"k.cl -DPRECISION=32 -DGROUP=2 --also '{double}' -o k.c --header k.h")
    quietly("cc", "-fopenmp", "-c", "k.c")
    build = [*compiler, *STRICT, "-O2", "main.txt", "-xnone", "k.o", "-fopenmp", "-lm"]
    quietly(*build)
    assert "with_the_same_macros" in tool(*build, "-DCL_CONFIGURATION=2").stderr


def test_a_header_for_the_named_options_alone_asks_about_no_macro():
    write({"k.cl": SOURCE})
    succeed("k.cl -DGROUP=2 -o k.cu --header k.h")
    assert "MASKED" in read("k.h")
    succeed("k.cl -DGROUP=2 -o k.cu --header k.h --named-only")
    assert "MASKED" not in read("k.h") and "PRECISION" not in read("k.h")


@pytest.mark.slow
@pytest.mark.parametrize("macros", [[], ["-DSHIFT"]])
def test_a_kernel_may_ask_for_its_range_or_have_parameters_in_one_branch_only(emulator, macros):
    source = """
    #ifdef SHIFT
    kernel void k(global int *p) { *p = get_global_id(0) - get_global_offset(0); }
    kernel void z(int n) {}
    #else
    kernel void k(global int *p) { *p = get_global_id(0); }
    kernel void z(void) {}
    #endif
    """
    host = """#include "k.h"
    int main() {
        size_t one = 1, offset = 7;
        int32_t *p, got = -1;
        cl2cuda_allocate(&p, 4), k_launch(1, &one, 0, &offset, p, 0), cl2cuda_copy(&got, p, 4, 0);
        return got;
    }"""
    write({"k.cl": source, "main.cpp": host})
    succeed("k.cl -o k.cu --header k.h")
    quietly("c++", *macros, "-c", "main.cpp")
    compile_object(read("k.cu"), "k.o", macros, runtime=True)
    link_program("main", "main.o", "k.o")
    assert tool("./main").returncode == (0 if macros else 7)
