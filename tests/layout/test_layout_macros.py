"""Which macros the CUDA file keeps, and what their definitions say."""

import random

import pytest
import readability

from cl2cuda.emit.style import Style
from cl2cuda.layout import restoring
from cl2cuda.translation import analyse, generate
from support import compile_with, compile_with_nvrtc


def program(defines, *lines):
    head = "kernel void k(global float *f, global float4 *v, int n) {"
    return "\n".join([defines, head, *lines, "}"])


@pytest.fixture
def checks(monkeypatch):
    """What the self-check found at each attempt; None is a pass."""
    found, check = [], restoring._check
    monkeypatch.setattr(restoring, "_check", lambda *a: found.append(check(*a)) or found[-1])
    return found


@pytest.mark.parametrize(
    ("defines", "line"),
    [
        ("#define N 4", "n = N*N;"),
        ("#  define  N\t(1 + /* two */ 2) // three", "n = N;"),
        ("#define A 1\n#define B (A + A)", "n = B;"),
        ("#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#define N 4", "n = MAX(N, MAX( n,2 ));"),
        ("#define SWAP(a, b) do { \\\n  int t = a;  \\\n  a = b; b = t; } while (0)", "SWAP(n,n);"),
        ("#define CAT(a, b) a ## b", "int CAT(x, 1) = CAT(1, 2);"),
        ("#define CAT(a, b) a##b\n#define A1 7", "n = CAT(A, 1);"),
        ("#define SHOW(x) printf(#x)", "SHOW(a + b);"),
        ("#define SAY(...) printf(__VA_ARGS__)\n#define N 4", 'SAY("%d %d", n, N);'),
        ("#define FIRST(a, b) a", "n = FIRST(1, never seen);"),
        ("#define SUM(a, b) a + b", "n = SUM(, 1);"),
        ("#define TWICE(x) (2 * (x))\n#define ALIAS TWICE", "n = ALIAS(n);"),
        ("#define NEG(x) -x\n#define APPLY(g, x) g(x)", "n = APPLY(NEG, n);"),
        ("#define BEGIN {\n#define END }", "if (n) BEGIN n++; END"),
        ("#define EACH(i) for (int i = 0; i < n; i++)", "EACH(j) f[j] = 0;"),
        ("#define TRACE(x)\n#define NOTHING", 'TRACE(printf("%d", n)); NOTHING n++;'),
        ('#define UNROLL _Pragma("unroll")', "UNROLL for (;;) break;"),
        ("#define N 1\n#undef N\n#define N 2", "n = N;"),
        ("#define UNUSED(x) ((x) + 1)", "n++;"),
    ],
)
def test_a_macro_that_needs_no_change_is_kept_as_written(restored, checks, defines, line):
    code = restored(program(defines, line))
    assert f"{defines}\n" in code
    assert f"\n{line}\n" in code
    assert checks == [None]


@pytest.mark.parametrize(
    ("define", "line", "becomes"),
    [
        ("ROOT(x) native_sqrt( x )", "f[0] = ROOT(f[1]);", "ROOT(x) sqrtf( x )"),
        ("BIG 5000000000L", "f[0] = BIG;", "BIG 5000000000LL"),
        ("WIDE long", "WIDE w = n;", "WIDE long long"),
        ("ONE (float4)(1,1,1,1)", "v[0] = ONE;", "ONE make_float4(1,1,1,1)"),
        ("SYNC barrier(CLK_LOCAL_MEM_FENCE)", "SYNC;", "SYNC __syncthreads()"),
        ("LOW(a) a.xy", "float2 p = LOW(v[0]);", "LOW(a) cl_swizzle_xy(a)"),
        ("SHL(a, b) (a << b)", "n = SHL(n, n);", "SHL(a, b) (a << (b & 31))"),
        ("AT(x) f[x + v[0].s0 > 0]", "AT(1) = 0;", "AT(x_) f[x_ + v[0].x > 0]"),
        (
            "ID get_global_id(0)",
            "f[2 * ID] = f[ID];",
            "ID ((size_t)blockIdx.x * blockDim.x + threadIdx.x)",
        ),
    ],
)
def test_a_body_is_translated_like_any_code(restored, define, line, becomes):
    code = restored(program(f"#define {define}", line))
    assert f"#define {becomes}\n" in code
    assert f"\n{line}\n" in code


def test_a_cast_for_one_use_goes_into_its_argument(restored):
    code = restored(program("#define UP(x) clamp(x, 0.0f, 1.0f)", "f[0] = UP(f[1]) + UP(n);"))
    assert "#define UP(x) clamp(x, 0.0f, 1.0f)\n" in code
    assert "f[0] = UP(f[1]) + UP((float)n);" in code


def test_a_use_that_translates_differently_is_expanded_and_keeps_its_own_macros(restored):
    defines = "#define ROOT(x) sqrt(x)\n#define N 2"
    code = restored(program(defines, "f[0] = ROOT(f[1]) + ROOT(f[2]);", "f[3] = ROOT(1.0*N);"))
    assert "f[0] = ROOT(f[1]) + ROOT(f[2]);\nf[3] = sqrt(1.0*N);" in code
    assert "CL_UNCHANGED(ROOT(x), sqrtf(x));" in code


def test_an_expanded_macro_has_the_layout_of_its_definition(restored):
    define = """#define CLEAR(d)                    \\
        if (n) /* any */ {          \\
          f[get_local_id(d)] = n-1; \\
        }"""
    code = restored(program(define, "  CLEAR(0)", "  n++;"))
    assert code.startswith("// OpenCL: #define CLEAR(d)\n//         if (n) /* any */ {\n")
    assert "\n  if (n) /* any */ {\n    f[threadIdx.x] = n-1;\n  }\n  n++;\n" in code


def test_an_argument_that_is_both_pasted_and_translated_expands_its_use(restored, checks):
    code = restored(program("#define DECLARE(T) T a_##T", "DECLARE(int); DECLARE(long);"))
    assert "DECLARE(int); long long a_long;" in code
    assert checks == [None]


@pytest.mark.parametrize("body", ["__global", "(float4)(1, 2, 3, 4)", "sqrt(2)", "a.xy", "1L"])
def test_an_unused_macro_that_is_not_cuda_becomes_a_comment(restored, body):
    assert restored(program(f"#define M {body}")).startswith(f"// OpenCL: #define M {body}\n")


def test_a_macro_that_fails_the_check_is_expanded_and_the_others_stay(restored, checks):
    defines = "#define N 4\n#define TEXT(x) #x"
    code = restored(program(defines, "printf(TEXT(a\\\n+b));", "n = N;"))
    assert 'printf("a+b");\nn = N;' in code
    assert checks == [{"TEXT"}, None]


def test_options_become_definitions(restored):
    code = restored(program("", "n = N + TWICE(2);"), ["-DN=4", "-DTWICE(x)=2*x", "-DG=__global"])
    assert "#define N 4\n#define TWICE(x) 2*x\n// OpenCL: #define G __global\n" in code
    assert "n = N + TWICE(2);" in code


def test_opencl_constants_keep_their_names(restored):
    code = restored(program("", "f[0] = M_PI_F * FLT_MAX + LONG_MAX + __LINE__;"))
    assert "f[0] = M_PI_F * FLT_MAX + LLONG_MAX + 3;" in code
    assert "#ifndef FLT_MAX\n#define FLT_MAX 0x1.fffffep127f\n#endif\n" in code
    assert "\n#define M_PI_F 3.14159265358979323846f\n" in code


def test_a_double_constant_of_the_c_library_does_not_stand_for_a_float(restored):
    code = restored(program("", "f[0] = M_PI;"), "-cl-single-precision-constant")
    assert "f[0] = 3.14159265358979323846f;" in code


HOSTILE = program(
    "#define M_PI 3\n#define EOF 1\n#define x 2\n#define global_ 1\n#define shared 4\n"
    "#define sqrtf sqrt\n#define inline\n#define a 5\n#define b 6\n#define T float2\n"
    "#define __attribute__(x)\n#define __inline__\n#define __CUDA_ARCH__ 1",
    "__local int t[shared];",
    "T p = 0; t[0] = M_PI + EOF + x + get_local_id(0) + a + b;",
    "v[0] = v[1] * sqrtf(f[t[n]]) + NAN + (f == NULL) + INT_MIN + p.s1;",
)


def test_a_macro_whose_name_cuda_needs_is_renamed_or_expanded(restored):
    code = restored(HOSTILE)
    assert "__shared__ int t[shared_];" in code
    assert "t[0] = M_PI_ + EOF_ + x_ + threadIdx.x + a + b;" in code
    assert "// OpenCL: #define sqrtf sqrt\n// OpenCL: #define inline\n" in code


def test_such_macros_compile_with_nvrtc():
    assert ".entry k" in compile_with_nvrtc(generate(analyse(HOSTILE, "-w"), "cuda").code)


@pytest.mark.slow
def test_such_macros_compile_with_nvcc_without_a_warning():
    assert compile_with(["nvcc"], generate(analyse(HOSTILE, "-w"), "cuda").code, ".cu") == ""


def test_macros_are_undefined_before_launchers(cpp):
    checked = analyse(program("#define stream 4", "n = stream + N;"), "-DN=1")
    code = generate(checked, "cuda", style=Style(launchers=True)).code
    assert "n = stream + N;" in code
    assert readability.preprocessed(code + "stream N")[-2:] == ["stream", "N"]


def test_a_redefinition_is_undefined_first(restored):
    code = restored(program("#define N 1", "n = N;", "#define N 2", "n = N;"))
    assert "n = N;\nCL_SAME_TYPE(N, int);\n#undef N\n#define N 2\nn = N;" in code


def test_pushed_macros_are_expanded(restored):
    lines = ['#pragma push_macro("N")', "#undef N", "#define N 2", "n = N;"]
    code = restored(program("#define N 1", *lines, '#pragma pop_macro("N")', "n += N;"))
    assert "\nn = 2;\n" in code
    assert "\nn += 1;\n" in code


FORMS = ["@ + @", "(@ * @)", "- @", "sqrt((@) * 1.0f)", "(n << (int)(@))", "(ulong)(@)"]
FORMS += ["(n ? @ : @)", "((float2)(@, @)).yx.s0", "(v[1] > 0 ? v[2] : (float)(@)).s0"]


def random_program(seed):
    """Macros that use one another, over operations that translate by the type of their operands."""
    rng = random.Random(seed)
    macros, notes = [], iter(range(1000))

    def gap(continued):
        newline = " \\\n " if continued else rng.choice(["\n  ", f" // {next(notes)}\n"])
        return rng.choice(["", " ", " ", " ", f"/* {next(notes)} */", newline])

    def expression(depth, parameters):
        def operand():
            return gap(parameters is not None) + expression(depth - 1, parameters)

        atoms = ["n", "f[1]", "2", "3L", "1.5f", "0.5", "get_local_id(0)", "M_PI_F", "v[0].s1"]
        if not depth or rng.random() < 0.2:
            return rng.choice([*atoms, *(parameters or ()) * 6])
        if macros and rng.random() < 0.5:
            name, count = rng.choice(macros)
            return f"{name}({','.join(operand() for _ in range(count))})" if count else name
        first, *rest = rng.choice(FORMS).split("@")
        return first + "".join(operand() + part for part in rest)

    lines = []
    for number in range(8):
        parameters = ("x", "b")[: rng.randrange(3)]
        head = f"M{number}({', '.join(parameters)})" if parameters else f"M{number}"
        lines.append(f"#define {head} {expression(2, parameters)}")
        macros.append((f"M{number}", len(parameters)))
    return program("\n".join(lines), *(f"f[0] = {expression(3, None)};" for _ in range(6)))


@pytest.mark.parametrize(
    "seed", [*range(20), *(pytest.param(n, marks=pytest.mark.slow) for n in range(20, 120))]
)
def test_random_macros_keep_their_tokens_and_comments_at_the_first_attempt(restored, checks, seed):
    source = random_program(seed)
    code = restored(source)
    assert checks == [None]
    assert all(
        code.count(f"{comment}\n" if comment[1] == "/" else comment)
        for comment in readability.comments(source)
    )


@pytest.mark.parametrize(
    ("defines", "value"),
    [
        ("#define π 3", "π"),
        ("#define SYS$SIZE 3", "SYS$SIZE"),
        ("#define NEXT(λ) (λ + 1)", "NEXT(2)"),
        ("#define π 3\n#define P π\n#define UNUSED(a$) größe", "P"),
        ("#ifndef π\n#define P 3\n#endif\n#undef π", "P"),
    ],
)
def test_names_that_nvrtc_cannot_read_are_expanded(defines, value):
    code = generate(analyse(program(defines, f"f[0] = {value};")), "cuda").code
    assert "1077936128" in compile_with_nvrtc(code)  # the bits of 3.0f
