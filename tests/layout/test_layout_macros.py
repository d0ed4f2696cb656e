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
        ("SIZE(x) abs( x )", "f[0] = SIZE(n);", "SIZE(x) cl_abs( x )"),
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
    defines = "#define UP(x) fmax(x, 0)\n#define N 2"
    code = restored(program(defines, "f[0] = UP(f[1]) + UP(f[2]);", "f[3] = UP(1.0*N);"))
    assert "f[0] = UP(f[1]) + UP(f[2]);\nf[3] = fmax(1.0*N, (double)0);" in code
    assert "CL_UNCHANGED(UP(x), fmax(x, (float)0));" in code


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
    assert "// OpenCL: #define inline\n" in code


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


def test_a_use_that_comes_to_nothing_stays_in_another_macro(restored):
    defines = "#define as_is\n#define CHECK(x, y)\n#define CONVERT as_is\n"
    defines += "#define STORE(i) CHECK(i, (n + 1)); f[i] = CONVERT(n)"
    code = restored(program(defines, "STORE(2); n = CONVERT(n);"))
    assert defines in code and "STORE(2); n = CONVERT(n);" in code
