"""The .c file by itself: its entry functions, under each compiler and with no helpful flag."""

import shutil
import subprocess

import pytest

import cl2cuda
from support import SAMPLES, compile_with, run, zeros

COMPILERS = ["gcc", "clang"]
ASSEMBLY = """kernel void plain(global int *out) { *out = 4; }
kernel void k(global int *out) {
    asm("mov.u32 %0, %%laneid;" : "=r"(*out));
}"""


def printed(compiler, folder, source, host, *flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    (folder / "kernel.c").write_text(cl2cuda.translate(source, "c").code)
    (folder / "main.c").write_text(host)
    command = [compiler, "-O3", *flags, "kernel.c", "main.c", "-lm", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)
    return subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("compiler", COMPILERS)
def test_sizes_offsets_and_results(compiler, tmp_path):
    source = """kernel void ids(global int *out) { out[get_global_id(0) - 5] = get_global_id(0); }
        __attribute__((reqd_work_group_size(2, 1, 1))) kernel void pairs(local int *scratch) {}"""
    host = """#include <stddef.h>
        #include <stdio.h>
        int ids(unsigned, const size_t *, const size_t *, const size_t *, int *);
        int pairs(unsigned, const size_t *, const size_t *, const size_t *, size_t);
        int main(void) {
            size_t six = 6, four = 4, three = 3, five = 5, none = 0;
            int out[6] = {0};
            printf("%d ", ids(1, &six, NULL, &five, out));
            printf("%d %d %d ", out[0], out[5], ids(1, &none, NULL, NULL, NULL));
            printf("%d %d ", ids(1, &six, &four, NULL, NULL), ids(4, &six, NULL, NULL, NULL));
            printf("%d %d ", pairs(1, &six, NULL, NULL, 8), pairs(1, &six, &three, NULL, 8));
            printf("%d", pairs(1, &six, NULL, NULL, (size_t)-8));
        }"""
    assert printed(compiler, tmp_path, source, host) == "0 5 10 0 2 2 0 2 1"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_aliasing_contraction_and_division_need_no_flag(compiler, tmp_path):
    source = """kernel void k(global float *f, global int *i, global int *out, int zero) {
            float x = f[0], square = x * x;
            out[0] = square - f[1] == 0;
            f[0] = 1; i[0] = 0;
            out[1] = f[0] == 0;
            out[2] = 7 / zero * 0 + 1;
        }"""
    host = """#include <stddef.h>
        #include <stdio.h>
        int k(unsigned, const size_t *, const size_t *, const size_t *, void *, void *, int *, int);
        int main(void) {
            size_t one = 1;
            float f[2] = {1 + 0x1p-13f, 1 + 0x1p-12f};
            int out[3];
            k(1, &one, NULL, NULL, f, f, out, 0);
            printf("%d %d %d", out[0], out[1], out[2]);
        }"""
    assert printed(compiler, tmp_path, source, host, "-march=native") == "1 1 1"


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.slow)])
@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.cl")), ids=lambda path: path.stem)
def test_samples_compile_with_no_warning(sample, compiler):
    code = cl2cuda.translate(sample, "c", "-cl-std=CL3.0" * (sample.stem == "energy")).code
    assert compile_with([compiler, "-fopenmp", "-Wall"], code, ".c") == ""


def test_assembly_is_an_error_only_for_a_kernel_that_reaches_it():
    assert run("cpu", ASSEMBLY, zeros(1), kernel="plain")[0] == 4
    with pytest.raises(cl2cuda.CompileError, match=r":3:.*inline assembly"):
        run("cpu", ASSEMBLY, zeros(1))
    unit = cl2cuda.translate(ASSEMBLY, "c")
    assert list(unit.kernels) == ["plain"]
    assert "Kernel k is left out" in unit.code
