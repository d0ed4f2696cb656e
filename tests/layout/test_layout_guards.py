"""Changing a macro that the translation relied on stops the build; changing another does not."""

import re

import pytest

import cl2cuda
from cl2cuda.emit.style import Style
from cl2cuda.translation import analyse, generate
from support import compile_with, compile_with_nvrtc


def translate(define, line, options=""):
    head = "kernel void k(global float *f, global float4 *v, int n)"
    return cl2cuda.translate(f"{define}\n{head} {{\n{line}\n}}", options=options).code


def edited(code, name, body):
    text, count = re.subn(rf"(?m)^(#define {name}(\(.*?\))?)( .*)?$", rf"\1 {body}", code)
    assert count == 1
    return text


RELIED_ON = [
    ("#define M float", "M a = f[0]; f[1] = sqrt(a);", "double"),
    ("#define M float4", "M a = v[0]; f[1] = a.x;", "int4"),
    ("typedef float real;\n#define M real", "M a = f[0]; f[1] = sqrt(a);", "double"),
    ("#define M 3", "f[0] = n << M;", "35"),
    ("#define M (1 + 2)", "f[0] = n << M;", "(1 + 32)"),
    ("#define M 2\n#define S (M + 1)", "f[0] = n << S;", "34"),
    ("#define M 1", "f[0] = M << n;", "1LL"),
    ("#define M 1L", "f[0] = M << n;", "1"),
    ("#define M 1L", "f[0] = M << 40;", "1"),
    ("#define M 1L", "f[0] = M << (n & 63);", "1u"),
    ("#define M 1", "f[0] = M << 40;", "1LL"),
    ("#define M 4294967296", "f[0] = (n * M) >> n;", "65536"),
    ("#define M sizeof(int)", "f[0] = (M << 2) >> n;", "4"),
    ("#define M ((ulong)1)", "f[0] = M << n;", "((unsigned)1)"),
    ("#define M 1L + 2", "f[0] = (n * M) << n;", "1 + 2"),
    ("#define M 1L\n#define BIT(k) (M << (k))", "f[0] = BIT(n);", "1"),
    ("#define M 1L", "f[0] = (n ? M : 2) << n;", "1"),
    ("#define M 1L", "f[0] = M << n;\n#undef M\nn++;", "1"),
    ("#define N 1L\n#define M N", "f[0] = M << n;\n#undef N\nn++;", "1"),
    ("#define M 1", "f[0] = ((uint)n + M) << n;", "1LL"),
    ("#define M 1L", "f[0] = clz(M);", "1"),
    ("#define M ((uchar)1)", "f[0] = clz(M);", "1"),
    ("#define M -3", "f[0] = abs(M);", "-3000000000LL"),
    ("#define M 2.0f", "f[0] = convert_long_sat(M);", "16777217.0"),
    ("#define M 2.0f", "f[0] = isinf(M);", "1e300"),
    ("#define M 2", "f[0] = sqrt(f[1] * M);", "2.0"),
    ("typedef float real;\n#define M ((real)2)", "f[0] = sqrt(M);", "2.0"),
    ("#pragma OPENCL FP_CONTRACT ON\n#define M 2.0f", "f[0] = f[1] * M;", "0.1"),
    ("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define M 2", "half h = M; f[0] = h;", "2.5f"),
    ("#define M 2", "f[0] = ({ n++; M; });", "2.5f"),
    ("#define M 2", "f[0] = M ?: n;", "2.5f"),
    ("#define M 2\nenum { A = 1, B = M };", "f[0] = n < A;", "0x80000000"),
    ("#define M 2\nenum { A = M, B = 0x80000000 };", "f[0] = n & A;", "-2"),
    ("#define M 2u\nenum { A = 1, B = M };", "f[0] = n < A;", "0x80000000u"),
    ("#define M 2", "f[0] = (n << M) + (M << n);", "2LL"),
    ("#define M 2", "f[0] = sizeof(M);", "2LL"),
    ("#define M 2.0f * M_PI_F", "f[0] = sqrt(f[1] * M);", "2.0 * 3.14"),
    ("#define M sqrt(2.0f)", "f[0] = sqrt(f[1] * M);", "2.0"),
    ("#define M 2.0f", "int cl_same_type = 1; f[0] = sqrt(M) + cl_same_type;\n#undef M\n;", "2.0"),
    ("#define M 2.0f", "f[0] = as_int(M);", "2"),
    ("#define M 2\nenum { A = M, B };", "int a[8] = { [B] = 1 }; f[0] = a[n];", "4"),
    ("#define M 2\nenum { A = M, B = A + 1 };", "int a[8] = { [B] = 1 }; f[0] = a[n];", "4"),
    ("#define M 2", "const int at = M; int a[8] = { [at] = 1 }; f[0] = a[n];", "4"),
    ("#define M 0", "f[0] = get_global_id(M);", "1"),
    ("#define M 1", "f[0] = v[0][M];", "2"),
    ("#define M 2.0f", "f[0] = sqrt(f[1] * M);", "2.0"),
    ("#define M 2", "#if M > 1\nf[0] = 1;\n#endif", "1"),
    ("#define M 2", "#if M > 2\nf[0] = 1;\n#endif", "3"),
    ("#define M 2", "#if M > 1 && defined(cl_khr_fp64)\nf[0] = 1;\n#endif", "1"),
    ("#define M 2", "#pragma unroll M\nfor (; n; n--) f[n] = 1;", "4"),
    ("#define M(x) sqrt(x)", "f[0] = M(f[1]) + M(f[2]) + M(2.0);", "expf(x)"),
    ("#define M 4\n#define J(a, b) a##b\n#define V(n) J(float, n)", "V(M) a = v[0];", "2"),
    ("#define M 3", "f[0] = n << M;\n#undef M\nn++;", "35"),
    ("#define M 2", "f[0] = n / M;", "0"),
    ("#define M 2", "f[0] = n % (4 - M);", "4"),
    ("#define M 2", "f[0] = n << (30 - M);", "-2"),
    ("#define M 31", "f[0] = n << (n & M);", "63"),
    ("#define M 2", "f[0] = fmax(f[1], M);", "1 / 2"),
    ("#define M 2\nenum { A = M, B };", "f[0] = B > n;", "2147483647"),
    ("#define M 2\nenum e { A = M };", "enum e a = n; f[0] = a < 0;", "-2"),
    ("#define M 16384", "local int a[M], b[8]; a[n] = b[n] = n; f[0] = a[0] + b[0];", "20000"),
    ("#define M 4", "int a[M], b[sizeof(a)] = {0}; f[0] = b[n] + (n << sizeof(b) / 4);", "9"),
    ("#define M(x) (x + 1.0f)", "f[0] = sqrt(M(f[1]));", "(x + 1.0)"),
    ("#define M(x) (x << 2)", "f[0] = M(n);", "(x << 34)"),
    ("#define M (n * 2)", "f[0] = M << n;", "(n * 2LL)"),
    ("#define M f[1]", "f[0] = sqrt(M);", "n"),
    ("#pragma OPENCL FP_CONTRACT ON\n#define M 2", "f[0] = n * M;", "2.5f"),
    ("#define M 2", 'printf("%d", M);', "2.5"),
    ("#define M 2\n#define N (1 << 33)", "f[0] = n >> (M + N);", "30"),
    ("#define M 13000", "local int a[3], b[M]; a[n] = b[n] = n; f[0] = a[0] + b[0];", "20000"),
    ("#define M", "M int a = n; f[0] = a << n;", "long"),
]


@pytest.mark.parametrize(("define", "line", "body"), RELIED_ON)
def test_changing_what_was_relied_on_stops_the_build(define, line, body):
    code = translate(define, line)
    compile_with_nvrtc(code)
    with pytest.raises(
        AssertionError, match=r"(changed|too much|type|not translated): .*translate again"
    ):
        compile_with_nvrtc(edited(code, "M", body))


@pytest.mark.parametrize(
    ("define", "line", "body", "shows"),
    [
        ("#define M 2.0f", "f[0] = M;", "3.0f", "1077936128"),
        ("#define M 2.0f", "f[0] = fmax(f[1], M);", "3.0f", "0f40400000"),
        ("#define M 2", "f[0] = fmax(f[1], M);", "3", "0f40400000"),
        ("#define M 2\n#define S(x) (x * M)", "f[0] = S(n) << (n * M);", "1234", "1234"),
        ("#define M 2\n#define H (M / 2)", "f[0] = n / M + n % (M - 1) + n * H;", "2468", "1234"),
        ("#define M 8", "local int a[M][M]; a[n][0] = n; f[0] = a[0][n];", "32", "[4096]"),
        ("#define M 2", "switch (n) { case M: f[0] = 1; }", "1234", "1234"),
        ("#define M 1L", "f[0] = M << n;", "1234LL", "1234"),
        ("#define M 1L", "f[0] = (M << 1) + n;", "617LL", "1234"),
        ("#define M 2", "#if M > 1\nf[0] = M;\n#endif", "3", "1077936128"),
        ("#define M 3", "f[0] = n << M;", "27", ", 27;"),
        ("#define M(x) (x<<2)", "f[0] = M(n);", " ( x << 2 ) /* the same */", "shl"),
    ],
)
def test_changing_anything_else_takes_effect(define, line, body, shows):
    assert shows in compile_with_nvrtc(edited(translate(define, line), "M", body))


@pytest.mark.parametrize("body", ["1e40f", "(-1e999)", "08", "1.2.3", "1 2", "(1", "-3", "0xFFu"])
def test_a_guard_compiles_whatever_the_macro_says(body):
    line = "#if defined(M) && defined(cl_khr_fp64)\nf[0] = 1;\n#endif"
    assert ".entry k" in compile_with_nvrtc(translate(f"#define M {body}", line))


CONSTANTS = (
    "2|2u|2L|2UL|-2|(2)|0x80000000|4294967296|0xFFFFFFFFFFFFFFFF|'a'|'\\xff'|true|(1 < 2)|!0|1 + 2"
    "|sizeof(int)|vec_step(int4)|(char)2|(bool)2|(size_t)2|(unsigned long)2|INT_MAX|LONG_MIN|A|B"
    "|2.0f|2.0|2.0h|(half)2|(float)1e60|1e-45f|M_PI|M_PI_F|FLT_MAX|INFINITY|NAN|1.0f / 3|(int)2.5f"
)
USES = (
    "f[0] = sqrt(f[1] * M) + fmax(f[2], (float)M) + pown(f[3], M) + convert_float_rtz(+M * 1);",
    "half h = M; f[0] = h * M + (M ?: n) + ({ M; }) + mul24(n, (int)(n ? M : 1));",
    "f[0] = convert_int_sat(n * M) + convert_int_sat((long)n + M) + convert_int_sat(M + 1u);",
)


@pytest.mark.parametrize("options", ["", "-cl-single-precision-constant"])
@pytest.mark.parametrize("use", USES)
def test_the_guards_of_every_kind_of_constant_hold_as_written(use, options):
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nenum { A = 1, B = 0x80000000 };\n"
    for k, constant in enumerate(CONSTANTS.split("|")):
        line = re.sub(r"\bM\b", f"M{k}", use)
        source += f"#define M{k} {constant}\nkernel void k{k}(global float *f, int n) {{{line}}}\n"
    code = cl2cuda.translate(source, options=f"-w {options}").code
    assert code.count("CL_SAME_TYPE(") > 10
    assert ".entry k0" in compile_with_nvrtc(code)


def test_a_double_is_refused_where_constants_are_single():
    code = translate("#define M 0.1", "f[0] = f[1] * M;", "-cl-single-precision-constant")
    compile_with_nvrtc(edited(code, "M", "0.2f"))
    with pytest.raises(AssertionError, match="has another type"):
        compile_with_nvrtc(edited(code, "M", "0.2"))


def test_an_option_is_guarded_like_a_definition():
    code = translate("", "REAL a = f[0]; f[1] = sqrt(a);", "-D REAL=float")
    with pytest.raises(AssertionError, match="REAL has changed: translate again"):
        compile_with_nvrtc(edited(code, "REAL", "double"))


def test_a_default_is_guarded_against_the_compilers_command_line():
    code = translate("#ifndef BITS\n#define BITS 3\n#endif", "f[0] = n << BITS;")
    compile_with_nvrtc(code, "-DBITS=3")
    with pytest.raises(AssertionError, match="BITS has changed too much: translate again"):
        compile_with_nvrtc(code, "-DBITS=35")


def test_a_macro_that_no_guard_can_stand_by_is_expanded():
    code = translate("#define M 3", "f[0] = (n << M) +\n#undef M\n1;")
    assert "// OpenCL: #define M 3\n" in code
    assert "f[0] = (n << 3) +" in code


def test_guards_of_pasting_variadic_and_recursive_macros_hold():
    defines = "#define ID(...) fabs(__VA_ARGS__)\n#define C(t, x) convert_##t(x)\n#define n (n + 1)"
    source = f"""kernel void k(global float *f, global int4 *v, int n) {{\n{defines}
        f[0] = ID(f[1]) + ID(2.0) + (1 << (n & 3)) + C(float4, v[0]).x + C(float, n);
    }}"""
    assert ".entry k" in compile_with_nvrtc(cl2cuda.translate(source).code)


@pytest.mark.slow
def test_two_guarded_files_compile_as_one_with_nvcc():
    defines = "#define T float\n#define U uint2\n#define S 2.0f\n#define B 3"
    code = translate(defines, "T a = fmax(f[0], S); U u = n << B; f[u.x] = a;")
    both = code + code[code.index("#define T") :].replace("void k(", "void other(")
    assert compile_with(["nvcc"], both, ".cu") == ""


def test_a_long_macro_is_guarded_on_several_lines():
    body = ", ".join(f'f[{k}] = sqrt(x) + sizeof("a  b, c")' for k in range(12))
    source = f"#define M(x) {body}\nkernel void k(global float *f) {{\n(M(f[20]));\n#undef M\n;}}"
    code = cl2cuda.translate(source, line_directives=True).code
    assert "(M(f[20]));\nCL_UNCHANGED(M(x), f[0] = sqrt(x)" in code
    compile_with_nvrtc(code)
    with pytest.raises(AssertionError, match="has changed: translate again"):
        compile_with_nvrtc(code.replace("f[11]", "f[12]", 1))


def test_a_macro_that_is_whole_statements_can_be_edited_like_any_code():
    source = "#define M(x) x = 2 * x\nkernel void k(global float *f) {\n%s;\n}"
    assert "CL_UNCHANGED" not in cl2cuda.translate(source % "if (*f) M(f[1])").code
    assert "CL_UNCHANGED(M(x)" in cl2cuda.translate(source % "M(f[1]); *f = M(f[2])").code


def test_the_length_of_a_member_is_fixed_only_where_a_launcher_has_it():
    program = analyse("#define N 4\nstruct s { int a[N]; };\nkernel void k(global struct s *p) {}")
    assert "CL_SAME_TYPE(N, int);" in generate(program, "cuda").code
    assert "CL_UNCHANGED(N, 4);" in generate(program, "cuda", style=Style(launchers=True)).code
