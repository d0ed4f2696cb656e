"""C that is not C++, and OpenCL C that is neither. Each case gives values worked out by hand.

A case is file-scope text, a kernel's body, and what it leaves in `out`. `one` is a 1 that no
compiler can see.
"""

import numpy as np
import pytest

import cl2cuda
from support import compile_with, compile_with_nvrtc, run, zeros

CASES = {
    "half and 128 bits": (
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
        "long long a = -one; a <<= 3 * one; half h = a; a = h; a += h; out[0] = a;"
        "out[1] = a >> 100;",
        [-16, -1],
    ),
    "names of the compiler's": (
        "struct s { int __builtin_offsetof_x, __builtin_complex; };",
        "struct s v = {1, 2}; int cl2cuda_plan = 3; out[0] = v.__builtin_complex + cl2cuda_plan;",
        [5],
    ),
    "the size of an image": (
        "int size(image3d_t image) { return sizeof image; }",
        "out[0] = sizeof(image2d_t); out[1] = __alignof__(image1d_t);",
        [8, 8],
    ),
    "void pointers": (
        "void put(void *to, int v) { int *p = to; *p = v; }",
        "int a[2]; void *p = a; put(p, 3); put(p + 4, 4); p++; out[0] = a[0] + a[1];"
        "out[1] = (char *)p - (char *)a;",
        [7, 1],
    ),
    "enums are integers": (
        "enum colour { RED = 1, GREEN, BLUE = GREEN << 2 }; typedef enum { NO, YES } answer;",
        "enum colour c = one; c++; c |= BLUE; answer a = c > 3; out[0] = c; out[1] = a;"
        "out[2] = sizeof(c);",
        [10, 1, 4],
    ),
    "an enumerator that fits is an int": (
        "enum { LOW = 1, TOP = 0x80000000 };"
        "enum { U = 1u, BELOW = U - 2, HALF = (U - 3) / 2, SIGN = U - 2 < 0 };",
        "out[0] = LOW - 2 * one < 0; out[1] = TOP > one; out[2] = BELOW < 0; out[3] = HALF;"
        "out[4] = SIGN;",
        [1, 1, 1, -1, 1],
    ),
    "beside a large enumerator, the others are ints everywhere": (
        "enum { LOW = 1, MASK = 0xFF, BOTH = LOW | 2, TOP = 0x80000000 };"
        "enum { MINUS = -1, SMALL = 6, FAR = 0x100000000 };"
        "enum { COPY = LOW, UNDER = COPY - 2 < 0 };",
        "int n = -one; uint u = n; int a[2] = { n & MASK, BOTH }; out[0] = a[0] + a[1];"
        "switch (n & MASK) { case LOW: out[1] = 1; break; case MASK: out[1] = 2; }"
        "switch (n & MASK) { case -1: out[2] = 1; break; default: out[2] = 2; }"
        "out[3] = n < LOW; out[4] = (n & MASK) - 256; out[5] = n | LOW; out[6] = u + SMALL;"
        "out[7] = one ? n : LOW; out[8] = n == MINUS; out[9] = ~LOW; out[10] = max(n, LOW);"
        "n *= 9; n /= BOTH; out[11] = n; out[12] = UNDER; out[13] = (LOW - BOTH) * 1.0f;"
        "out[14] = (((one - 1) & MASK) ?: -1) < 0;",
        [258, 2, 2, 1, -1, -1, 5, -1, 1, -2, 1, -3, 1, -2, 1],
    ),
    "designators": (
        "struct point { int x, y, z[3]; };"
        "constant struct point far = { .z = { [2] = 5 }, .x = 1 };",
        "struct point p = { .y = one, .z[1] = 4, 6 }; int a[] = { [3] = 9, [1] = 2, 3 };"
        "out[0] = p.x + p.y + p.z[2]; out[1] = sizeof a; out[2] = a[2]; out[3] = far.z[2 * one];",
        [7, 16, 3, 5],
    ),
    "unions": (
        "union word { char bytes[4]; int whole; float real; };"
        "constant union word unit = { .real = 1.0f };",
        "union word w = { .whole = 0x01020304 * one }; out[0] = w.bytes[0]; out[1] = unit.whole;"
        "out[2] = (union word){ .real = 2.0f }.whole;",
        [4, 0x3F800000, 0x40000000],
    ),
    "compound literals": (
        "typedef struct { int a, b; } pair; int sum(pair *p) { return p->a + p->b; }",
        "int *p = (int[]){ 5, one, 7 }; p[1] += 2; out[0] = p[1] + p[2];"
        "out[1] = sum(&(pair){ .b = 4 }); out[2] = ((pair){ 1, 2 }).b;",
        [10, 4, 2],
    ),
    "narrowing in braces": (
        "",
        "float f[2] = { one, 2.5 }; char c[2] = { 300 * one, 2.9f }; uint u[1] = { -one };"
        "out[0] = f[0] + f[1] * 2; out[1] = c[0] + c[1]; out[2] = u[0];",
        [6, 46, 2**32 - 1],
    ),
    "jumps past initialisers": (
        "",
        "if (one) goto late; int skipped = 5; const int also[2] = { 1, 2 }; out[1] = also[0];"
        "late: skipped = 2;"
        "switch (one) { case 0:; int n = 3; case 1: n = 4; out[0] = n * skipped; }",
        [8, 0],
    ),
    "tags have their own names": (
        "struct size { int n; }; int size(struct size s) { return s.n; }"
        "struct outer { struct inner { int v; } in; enum { DEEP = 6 } e; };",
        "struct size s = { 3 }; struct inner inner = { DEEP }; out[0] = size(s) + inner.v;",
        [9],
    ),
    "names that the targets have taken": (
        "float sinf(float x) { return x + 1; } int y0(int x) { return 2 * x; }"
        "struct s { int new, this; };",
        "int class = 2, threadIdx = 3, blockDim = 4, min_ = 1; struct s template = { 5, 6 };"
        "out[get_global_id(0)] = class + threadIdx + blockDim + template.new + template.this;"
        "out[1] = sinf(one) + sin(0.0f) + y0(4) + min(min_, 7);",
        [20, 11],
    ),
    "a loop's variable declared again": (
        "",
        "for (int i = 0; i < 3; i++) { int j = i; int i = 10; out[0] += i + j; }",
        [33],
    ),
    "shift counts are masked": (
        "",
        "int n = 33 * one; long wide = 1; out[0] = 1 << n; out[1] = wide << (n + 32);"
        "char c = 1; c <<= n; out[2] = c; out[3] = (uint)-1 >> -one; out[4] = 4 >> 33;"
        "out[5] = ((uchar2)(1) << (uchar2)(9 * one)).x;",
        [2, 2, 2, 1, 2, 2],
    ),
    "char is signed and long has 64 bits": (
        "",
        "char c = 200 * one; out[0] = c; out[1] = 1L << 40; out[2] = '\\xff'; out[3] = sizeof('a');"
        "out[4] = max(4000000000, (long)one); out[5] = sizeof(one < 2);",
        [-56, 2**40, -1, 4, 4000000000, 4],
    ),
    "division by zero does not stop the kernel": (
        "",
        "volatile int sink = 7 / (one - 1) + 7 % (one - 1) + INT_MIN / -one; out[0] = 5;",
        [5],
    ),
    "statement expressions": (
        "#define LARGER(a, b) ({ typeof(a) x = (a); typeof(b) y = (b); x > y ? x : y; })\n",
        "int n = one; out[0] = LARGER(n++, 0) + LARGER(2.5f, 1) * 2; out[1] = n;"
        "for (int i = 0; i < 9; i++) { int v = ({ if (i == 3) break; i; }); out[2] += v; }",
        [6, 2, 3],
    ),
    "an omitted middle operand and case ranges": (
        "int kind(int v) { switch (v) { case 1 ... 3: return 1; case 10 ... 9999: return 2; }"
        "return 0; }",
        "int n = one; out[0] = n++ ?: 9; out[1] = (n - 2) ?: 9;"
        "out[2] = kind(n) * 100 + kind(5 * one) * 10 + kind(5000 * one);",
        [1, 9, 102],
    ),
    "anonymous members, packing and alignment": (
        "struct __attribute__((packed)) tight { char c; int n; };"
        "struct loose { char c; int n __attribute__((aligned(16))); union { int i; char b; }; };",
        "struct tight t = { 1, 77 * one }; struct loose l = { .i = 258 }; out[0] = sizeof t;"
        "out[1] = sizeof l; out[2] = t.n + l.b;",
        [5, 32, 79],
    ),
    "overloadable functions": (
        "__attribute__((overloadable)) int f(int x) { return 1; }"
        "__attribute__((overloadable)) int f(float2 x) { return 2; }"
        "__attribute__((overloadable)) int f(global long *x) { return 3; }"
        "__attribute__((overloadable)) int f(private long *x) { return 4; }",
        "long own; out[0] = f(one) * 1000 + f((float2)(0)) * 100 + f(out) * 10 + f(&own);",
        [1234],
    ),
    "const members and strings without room for the zero": (
        'struct fixed { const int n; }; constant char word[3] = "abc";'
        "extern constant int later[]; int first(void) { return later[0]; }"
        "constant int later[] = { 8, 9 };",
        "struct fixed a = { 4 }; struct fixed b = a; out[0] = b.n + word[2 * one] + first();",
        [111],
    ),
    "swizzles evaluate their vector once": (
        "",
        "int4 v[2] = { (int4)(1, 2, 3, 4), (int4)(0) }; int i = 0; v[i++].wx += (int2)(10, 20);"
        "v[0].hi.lo++; v[1] = v[0].wzyx; v[1].xy = v[1].yx; out[0] = i; out[1] = v[1].x;"
        "out[2] = v[1].y; out[3] = v[1][3 * one];",
        [1, 4, 14, 21],
    ),
    "vector truth is -1 and selects by the top bit": (
        "",
        "float3 v = (float3)(1, 2, 3) * one; int3 less = v < 2.5f; out[0] = less.x + less.z;"
        "int2 chosen = (int2)(1, -1) ? (int2)(5) : (int2)(6); out[1] = chosen.x * 10 + chosen.y;"
        "out[2] = (!(long2)(0, one)).x; out[3] = sizeof v + vec_step(v);",
        [-1, 65, -1, 20],
    ),
    "volatile vectors and structs": (
        "typedef struct { short a; char b; } small;",
        "volatile int2 v = (int2)(1, 2); v += one; v.y = 7; int2 w = v;"
        "volatile small s = { 1, 2 }; small t = s; s = t; out[0] = w.x * 10 + w.y + s.b;",
        [29],
    ),
    "the addresses of constants": (
        "constant int nine = 9, row[] = { 1, 2, 3 };"
        "constant int *constant picks[] = { &(nine), &row[nine - 8], row + 2 };",
        "for (int i = 0; i < 3; i++) out[i] = *picks[i * one];",
        [9, 2, 3],
    ),
    "products of bytes in a 64-bit sum": (
        "",
        "char a = one, b = -2 * one; uint big = -one; out[0] = (long)a * 3 + (long)b * 5 + big;"
        "long sum = INT_MAX - 1 + one; int square = b * b; sum += a * a; out[1] = sum + square;",
        [2**32 - 8, 2**31 + 4],
    ),
    "bool": (
        "",
        "bool b = 0.5f * one; b++; out[0] = b; b--; out[1] = b; b = out; out[2] = b + b;",
        [1, 0, 2],
    ),
}


def source_of(name):
    before, body, _ = CASES[name]
    return f"{before}\nkernel void k(global long *out, int one) {{\n{body}\n}}\n"


@pytest.mark.parametrize("name", CASES)
def test_the_result(device, name):
    wanted = CASES[name][2]
    assert run(device, source_of(name), zeros(len(wanted), np.int64), 1).tolist() == wanted


@pytest.mark.parametrize("name", CASES)
def test_nvrtc_compiles_the_file(name):
    assert ".entry k(" in compile_with_nvrtc(cl2cuda.translate(source_of(name)).code)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_nvcc_compiles_the_file(name):
    assert "error" not in compile_with(["nvcc"], cl2cuda.translate(source_of(name)).code, ".cu")


@pytest.mark.parametrize("name", ["xor", "exp10f", "write", "select_", "main_"])
def test_a_kernel_keeps_its_opencl_name(device, name):
    source = f"kernel void {name}(global int *out) {{ *out = 3; }}"
    assert run(device, source, zeros(1), kernel=name)[0] == 3
    symbol = cl2cuda.translate(source).kernels[name].symbol
    assert (symbol == name) == name.endswith("_")


def test_constant_data_beyond_64_kb(device):
    values = ", ".join(str(k * 3) for k in range(20000))
    source = f"""constant int table[] = {{{values}}};
    kernel void k(global int *out, constant int *more) {{ *out = table[*out] + more[*out]; }}"""
    assert (
        run(device, source, np.array([19999], np.int32), np.arange(20000, dtype=np.int32)) == 79996
    )


def test_denormals_are_kept(device):
    source = "kernel void k(global float *x) { x[0] = x[0] * 0.5f + x[1]; }"
    assert run(device, source, np.array([2**-140, 2**-149], np.float32))[0] == 2**-141 + 2**-149


def test_fp_contract_off_rounds_twice(device):
    source = """kernel void k(global float *x) {
        #pragma OPENCL FP_CONTRACT OFF
        x[0] = x[0] * x[0] - x[1];
    }"""
    assert run(device, source, np.array([1 + 2**-12, 1 + 2**-11], np.float32))[0] == 0


def test_program_scope_variables_outlive_a_launch(device):
    source = """global int count = 5;
    int next(void) { static global int calls; return ++calls; }
    kernel void add(int n) { count += n + next(); }
    kernel void get(global int *out) { *out = count * 10 + next(); }"""
    program, out = cl2cuda.build(source, "-cl-std=CL2.0", device=device), zeros(1)
    program.add(1, 1, 2)
    program.add(1, 1, 3)
    program.get(1, 1, out)
    assert out[0] == 133


@pytest.mark.parametrize(("mode", "steps"), [("rtz", [0, 0]), ("rtp", [1, 0]), ("rtn", [0, -1])])
def test_128_bits_are_rounded_as_a_pragma_says(mode, steps):
    source = f"""#pragma OPENCL EXTENSION cl_khr_select_fprounding_mode : enable
    #pragma OPENCL SELECT_ROUNDING_MODE {mode}
    kernel void k(global float *out, int one) {{
        long long a = ((long long)one << 100) + one;
        out[0] = a; out[1] = -a;
    }}"""
    out = np.zeros(2, np.float32)
    cl2cuda.build(source, device="cpu", options="-w").k((1,), None, out, 1)
    assert out.tolist() == [2.0**100 + steps[0] * 2.0**77, -(2.0**100) + steps[1] * 2.0**77]
