"""Generic source gives one text in every configuration, and C++ reads it as OpenCL C did."""

import re
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest

from cl2cuda import cuda
from cl2cuda.emit.dialect import CUDA
from cl2cuda.emit.library import Library
from cl2cuda.emit.style import Style
from cl2cuda.language import builtins
from cl2cuda.language.errors import CompileError
from cl2cuda.language.options import Options
from cl2cuda.language.types import Scalar
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc, run, zeros

HALF = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


def kernel(body, parameters="global T *p, int n", before=""):
    return f"{HALF}{before}kernel void k({parameters})\n{{\n    {body}\n}}\n"


def lines_of(source, *configurations, **style):
    """The body's line in each configuration, which must compile."""
    programs = [analyse(source, options) for options in configurations]
    style = Style(common=cuda.common_spelling(programs), **style)
    codes = [generate(program, "cuda", style=style).code for program in programs]
    for code in codes:
        compile_with_nvrtc(code)
    return {re.search(r"\bk\(.*\n\{\n *(.*)", code)[1] for code in codes}


@pytest.mark.parametrize(
    ("line", "types"),
    [
        ("*p = sqrt(fabs(*p)) + mad(p[1], p[2], max(p[0], p[3]));", "float double half float3"),
        ("*p = clamp(min(p[0], p[1]), p[2], p[3]) + rotate(p[0], p[1]);", "uint long uchar8"),
        ("T sum = 0; sum += p[0] * p[1]; *p = sum; p[1] = (T)n;", "float half"),
        ("*p = TO(p[n]); p[1] = AS(*p);", "uchar int4 ushort"),
    ],
)
def test_a_generic_line_stays_as_it_is(line, types):
    options = [f"-DT={t} -DTO=convert_{t}_sat -DAS=as_{t}" for t in types.split()]
    assert lines_of(kernel(line), *options) == {line}


def test_a_cast_that_makes_a_vector_in_one_configuration_does_so_in_all():
    source = kernel("*p = (T)(n) + (T)2 * (T)(p[1]);")
    made = "*p = cl_make<T>(n) + cl_make<T>(2) * cl_make<T>(p[1]);"
    assert lines_of(source, "-DT=float", "-DT=uchar3", "-DT=double4", "-DT=half") == {made}
    assert lines_of(source, "-DT=float", "-DT=int") == {"*p = (T)(n) + (T)2 * (T)(p[1]);"}


def test_a_vector_literal_keeps_its_typedef():
    body = "int2 a = (pair)(n, 2.5f); *p = (quad)(a, (pair)n) + (quad)(1);"
    source = kernel(body, "global int4 *p, int n", "typedef int2 pair; typedef int4 quad;\n")
    assert "*p = cl_make<quad>(a, cl_make<pair>(n)) + " in lines_of(source, "").pop()


@pytest.mark.parametrize(
    ("opencl", "expected"),
    [
        ("mad24(n, small, u > 1)", None),
        ("min(small, small) + max(n, n < 2) * select(n, 3, n < 2)", None),
        ("fmax(x, 0)", "fmax(x, 0.0f)"),
        ("min(u, 3u) + clamp(x, 0, 1.0f)", "min(u, 3u) + clamp(x, 0.0f, 1.0f)"),
        ("clz(min(small, small))", "clz((unsigned char)min(small, small))"),
        ("clz(n ? small : small)", "clz((int)(n ? small : small))"),
        ("popcount(sizeof n)", "popcount((unsigned long long)sizeof n)"),
        ("any(n < 2)", "any((int)(n < 2))"),
    ],
)
def test_an_argument_is_cast_only_where_another_overload_could_win(opencl, expected):
    source = kernel(f"*p = {opencl};", "global int *p, int n, uint u, uchar small, float x")
    assert lines_of(source, "") == {f"*p = {expected or opencl};"}


ARGUMENTS = ["c", "n", "u", "x", "h", "1", "n < 2", "n ? c : c", "min(c, c)", "sizeof n", "ONE"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["abs_diff", "ldexp", "max", "pow", "step", "upsample"])
def test_cpp_picks_the_overload_that_opencl_did(name):
    """Every scalar overload is defined, and the type of the result shows which was picked."""
    library, helpers, lines = Library(CUDA, Options()), {}, []
    for overload in builtins.overloads(name):
        if isinstance(overload.result, Scalar):
            library.overloaded(overload)
    for a, b in product(ARGUMENTS, repeat=2):
        parameters = "uchar c, int n, uint u, float x, global half *p"
        source = kernel(f"half h = *p;\n{name}({a}, {b});", parameters, "enum { ONE = 1 };\n")
        try:
            program = analyse(source, "-w")
        except CompileError:
            continue
        result = program.kernels[0].body.statements[-1].expr.type
        generated = generate(program, "cuda")
        helpers.update(dict.fromkeys(code for _, code in generated.helpers))
        call = re.search(r"half h = \*p;\n(.*);", generated.code)[1]
        spelt = "int" if name == "max" and result.bits < 32 and not result.floating else None
        lines.append(f"static_assert(same<decltype({call}), {spelt or library.spell(result)}>);")
    assert len(lines) > 5
    opening = """
        template <class A, class B> constexpr bool same = false;
        template <class A> constexpr bool same<A, A> = true;
        enum { ONE = 1 };
        __device__ void f(unsigned char c, int n, unsigned u, float x, half h) {"""
    compile_with_nvrtc("\n".join([library.code(), *helpers, opening, *lines, "}"]), "-w")


def test_half_converts_as_opencl_says(device):
    body = """half h = p[0], a[2] = {2049, p[1]}; h += 1; h *= a[1];
        p[0] = h; p[1] = a[0]; p[2] = (int)(h / 4) + h * 0.5f; p[3] = (half)1.00048828125001;"""
    p = np.array([1.0004, 2.5, 0, 0], np.float32)
    assert run(device, kernel(body, "global float *p"), p).tolist() == [5, 2048, 3.5, 1 + 2**-10]


def test_a_port_keeps_the_words_that_cuda_can_ignore():
    parameters = "const __global int *p, int __global *q, __read_only image2d_t in, sampler_t s"
    body = "__private int a = *(__global const int *)p; *q = a + read_imagei(in, s, 0).x;"
    source = kernel(body.replace(", 0)", ", (int2)0)"), parameters)
    code = generate(analyse(source), "cuda", style=Style(any_range=True)).code
    assert f"k({parameters})" in code and body.partition("*q")[0] in code
    compile_with_nvrtc(code)
    assert "__global " not in generate(analyse(source), "cuda").code


def test_launch_bounds_follow_the_macros_of_a_required_size():
    source = "kernel __attribute__((reqd_work_group_size(X, Y, 1)))\nvoid k() {}"
    code = generate(analyse(source, "-DX=32 -DY=2+2"), "cuda").code
    assert "__launch_bounds__(X * (" in code and "\nvoid k() {}" in code
    assert re.search(r"\.maxntid 128\b", compile_with_nvrtc(code))


def test_two_files_with_the_same_helpers_are_one_translation_unit():
    body = "*p = mad(*p, (float8)2, convert_float8(abs((int8)n))) + work_group_reduce_add(n);"
    sources = [kernel(body, "global float8 *p, uint n").replace("k(", f"k{i}(") for i in (1, 2)]
    both = "".join(generate(analyse(source), "cuda").code for source in sources)
    assert re.findall(r"\.entry (\w+)", compile_with_nvrtc(both)) == ["k1", "k2"]


LAYOUTS = """
typedef struct __attribute__((packed)) { char c; int i; } wire;
#pragma pack(2)
struct two { char c; long l; wire w; };
#pragma pack()
struct __attribute__((aligned(32))) big { char a, b __attribute__((aligned(8))), c; };
typedef float strict __attribute__((aligned(16)));
struct tail { char c; strict s; double rest[]; };
enum { NEGATIVE = -1, TOP = 0x80000000, WRAPPED = TOP + TOP };
kernel void k(global long *out, global struct two *p)
{
    local uchar bytes[64];
    ((local uint *)bytes)[1] = ({ p->w.i ?: 1; });
    long sizes[] = {sizeof(wire), sizeof(struct two), sizeof(struct big), sizeof(struct tail),
                    [5] = WRAPPED, TOP > 0, -2147483648 < bytes[4]};
    for (int i = 0; i < 8; i++) out[i] = sizes[i];
}
"""


def test_layouts_are_kept_without_gnu_attributes(any_gpu):
    assert "__attribute__" not in generate(analyse(LAYOUTS), "cuda").code
    found = run(any_gpu, LAYOUTS, zeros(8, np.int64), zeros(16, np.uint8))
    assert found.tolist() == [5, 16, 32, 32, 0, 0, 1, 1]


def test_what_msvc_would_lay_out_differently_keeps_the_attribute_that_it_refuses():
    source = """struct __attribute__((packed)) s { char c; float4 v; };
        typedef float4 loose __attribute__((aligned(4)));"""
    code = generate(analyse(source), "cuda").code
    assert code.count("__attribute__") == 2
    compile_with_nvrtc(code + "static_assert(sizeof(s) == 17 && alignof(loose) == 4);")


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not installed")
def test_a_file_is_standard_cpp_and_has_its_layouts_on_windows():
    prelude = """#define __device__\n#define __global__\n#define __shared__ static
        #define __align__(n) __declspec(align(n))\n"""
    sizes = "sizeof(wire) == 5 && sizeof(two) == 16 && sizeof(big) == 32 && sizeof(tail) == 32"
    checks = f"static_assert({sizes} && TOP > 0 && WRAPPED == 0 && sizeof(long) == 4);"
    command = "clang++ -xc++ -std=c++17 -fsyntax-only -pedantic-errors --target=x86_64-windows-msvc"
    done = subprocess.run(
        [*command.split(), "-Wno-language-extension-token", "-"],
        input=prelude + generate(analyse(LAYOUTS), "cuda").code + checks,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def test_scalars_and_masks_among_vectors_keep_their_places(device):
    body = "*p = p[1] > 2 ? mad(p[1], n, 0.5f) : pow(2, p[1]);"
    source = kernel(body, "global float4 *p, int n")
    assert lines_of(source, "") == {"*p = cl_choose(p[1] > 2, mad(p[1], n, 0.5f), pow(2, p[1]));"}
    p = np.array([[0, 0, 0, 0], [1, 2, 3, 4]], np.float32)
    assert run(device, source, p, 10)[0].tolist() == [2, 4, 30.5, 40.5]


@pytest.mark.parametrize(
    "head",
    ["KERNEL SIZE(N, 1, 1) void k()", "FIXED KERNEL void k()", "kernel void FIXED k()"],
)
def test_a_required_size_may_come_from_a_macro_in_any_place(head):
    source = f"""#define KERNEL __kernel
        #define SIZE(x, y, z) __attribute__((reqd_work_group_size(x, y, z)))
        #define FIXED __attribute__((reqd_work_group_size(N, 1, 1)))
        {head} {{}}"""
    code = generate(analyse(source, "-DN=64"), "cuda").code
    assert re.search(r"\.maxntid 64\b", compile_with_nvrtc(code))


def test_a_list_that_a_macro_ends_with_a_comma_stays_as_it_is():
    source = kernel("T a[] = { LIST }; *p = a[n];", before="#define ITEM(x) x,\n")
    options = ["-DT=float -DLIST=ITEM(0.5f)ITEM(1)", "-DT=int -DLIST=ITEM(1)ITEM(2)ITEM(3)"]
    assert lines_of(source, *options) == {"T a[] = { LIST }; *p = a[n];"}
    assert "#define ITEM(x) x,\n" in generate(analyse(source, options[0]), "cuda").code
