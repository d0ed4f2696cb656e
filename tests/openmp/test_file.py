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


WRAPPING = """int twice(int x) { return x + x; }
kernel void k(global int *out, int most, long wide, local int *tile) {
    int up = most, down = -most - 1, sum = most, shifted = most, turns = 0;
    for (int k = most - 1; k > 0; k++) turns++;
    BARRIER;
    sum += 5, shifted <<= 4;
    int2 pair = (int2)(most, down) + (int2)(1, -1);
    int results[] = {
        most + 1 > most, twice(most) / 2, -down < 0, up++ == most && up < 0, --down, sum, shifted,
        turns, most * most, -3 << 30, (wide + 1) >> 63, (ushort)most * (ushort)most,
        pair.x < pair.y, atomic_add(out + 20, most) + atomic_sub(out + 20, -most),
    };
    for (int k = 0; k < 14; k++) out[k] = results[k];
}"""


@pytest.mark.parametrize("barrier", ["", "barrier(CLK_LOCAL_MEM_FENCE)"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_signed_overflow_wraps_with_no_flag(compiler, barrier, tmp_path):
    host = """#include <stddef.h>
        #include <stdio.h>
        int k(unsigned, const size_t *, const size_t *, const size_t *, int *, int,
              long long, size_t);
        int main(void) {
            size_t one = 1;
            int out[21] = {0};
            k(1, &one, NULL, NULL, out, 0x7fffffff, 0x7fffffffffffffff, 4);
            for (int i = 0; i < 14; i++) printf("%d ", out[i]);
        }"""
    flags = "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"
    found = printed(compiler, tmp_path, WRAPPING.replace("BARRIER", barrier), host, *flags)
    most = 2**31 - 1
    wanted = [0, -1, 1, 1, most, 4 - 2**31, -16, 2, 1, 2**30, -1, 1 - 2**17, 1, most]
    assert list(map(int, found.split())) == wanted


@pytest.mark.parametrize("compiler", COMPILERS)
def test_any_types_alias_with_no_flag(compiler, tmp_path):
    source = """typedef struct { float a[2]; global int *p; } first;
        typedef struct { int a[2]; global float *p; } second;
        kernel void k(global long *one, global long *other, global int *out) {
            global first *f = (global first *)one;
            global second *s = (global second *)other;
            f->a[1] = 1; s->a[1] = 0; out[0] = f->a[1] == 0;
            f->p = out; s->p = 0; out[1] = !f->p;
            *(global float4 *)one = 1; ((global short *)other)[1] = 0; out[2] = !f->a[0];
            vstore2((float2)(1), 0, f->a); other[0] = 0; out[3] = !vload2(0, f->a).y;
        }"""
    host = """#include <stddef.h>
        #include <stdio.h>
        int k(unsigned, const size_t *, const size_t *, const size_t *, void *, void *, int *);
        int main(void) {
            _Alignas(16) char memory[16];
            size_t one = 1;
            int out[4];
            k(1, &one, NULL, NULL, memory, memory, out);
            printf("%d %d %d %d", out[0], out[1], out[2], out[3]);
        }"""
    assert printed(compiler, tmp_path, source, host) == "1 1 1 1"
