"""Launchers and their header follow a file of several configurations."""

import pytest
from emulation.compiler import compile_object, link_program
from outputs.test_launchers import quietly, tool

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
    for text in (read("out/k.cu"), read("out/k.cl.h")):
        counts = [text.count(f" {name}_launch") for name in ("scale", "extra", "clear")]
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
