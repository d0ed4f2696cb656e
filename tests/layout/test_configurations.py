"""One file for several configurations: each compiles as its own translation does, or is stopped."""

import ctypes
import random
import re
import shlex
import shutil
import subprocess

import pytest

import cl2cuda
from cl2cuda.emit.style import Style
from cl2cuda.layout import configurations, discovery
from cl2cuda.translation import analyse, configured, drafts, generate, merge
from command import cl2cuda as command
from support import compile_with_nvrtc

NOT_TRANSLATED = '#error "This case is not translated'

PRECISION = """\
#ifdef USE_DOUBLE  // slower
typedef double real;
#else
typedef float real;
#endif

kernel void k(global real *p, int n)
{
#if UNROLL
    p[1] = sqrt(p[0]);  /* twice */
#endif
    p[0] = sqrt(p[n]);
}
"""
SHIFT = "kernel void k(global W *p, int n)\n{\n    p[0] = p[1] << n;\n    p[2] = N;\n}\n"


def instructions(code, options=""):
    """The PTX under some `-D` options, or None if it does not compile."""
    try:
        ptx = compile_with_nvrtc(code, *shlex.split(options))
    except AssertionError:
        return None
    return re.sub(r"//.*|_ZZ\w+", "", ptx)


def own_instructions(source, options):
    """Those of a translation for these options alone."""
    found = instructions(generate(analyse(source, f"-w {options}"), "cuda").code)
    assert found
    return found


def merged(source, options="", *also, target="cuda"):
    def analysed(options):
        return analyse(source, options, "k.cl")

    programs = configured(analysed, options, also)
    return merge([drafts(programs, target, Style(), None, analysed)])[0]


def serves(source, code, *options):
    return all(instructions(code, each) == own_instructions(source, each) for each in options)


def test_every_branch_is_translated_by_default():
    code = cl2cuda.translate(PRECISION).code
    assert "#error" not in code
    assert PRECISION.partition("kernel")[0] in code and "sqrt(p[0]);  /* twice */" in code
    assert serves(PRECISION, code, "", "-DUSE_DOUBLE", "-DUNROLL", "-DUSE_DOUBLE -DUNROLL=1")


def test_flags_that_were_checked_in_every_combination_need_no_guard():
    source = PRECISION.replace("#if UNROLL", "#ifdef UNROLL")
    assert "static_assert" not in cl2cuda.translate(source).code


def test_named_configurations_take_their_options_as_opencl_had_them():
    also = ["-DW=long -DN=2", "-DW=char -DN=3"]
    code = cl2cuda.translate(SHIFT, options="-DW=int -DN=1", also=also).code
    assert code.count("p[2] = N;") == 1 and "#if CL_IS(W, long)" in code
    assert instructions(code) == own_instructions(SHIFT, "-DW=int -DN=1")
    assert serves(SHIFT, code, *also, "-DW=long -DN=77")
    assert instructions(code, "-DW=short -DN=1") is None


def test_the_first_configuration_does_not_leak_into_another():
    source = "kernel void k(global int *p) {\n#ifdef ONE\n*p = 1;\n#endif\np[1] = N;\n}"
    file = merged(source, "-DONE -DN=1", "-DN=2")
    assert instructions(file.code) == own_instructions(source, "-DONE -DN=1")
    assert serves(source, file.code, "-DN=2", "-DN=2 -DONE")
    assert file.defaults == ("ONE", "N")


@pytest.mark.parametrize(
    ("use", "named", "unknown"),
    [
        ("*p *= V;", ["-DV=0.5f", "-DV=0.1"], "-DV=1"),
        ("*p = V(*p, 2);", ["'-DV(a,b)=a+b'", "'-DV(a,b)=a*b'"], "'-DV(a,b)=a>>b'"),
        ("V", ["'-DV=p[0]=1;p[1]=2;'", "'-DV=p[2]=3;'"], "'-DV=p[0]=1;p[1]=3;'"),
        ("*p = V - 1;", ["-DV=FLT_MAX", "'-DV=(p[1] ? 1 : 2)'"], "-DV=p[2]"),
    ],
)
def test_values_that_no_condition_can_read_are_still_told_from_others(use, named, unknown):
    source = f"kernel void k(global float *p) {{ {use} }}"
    code = merged(source, *named).code
    assert "CL_CONFIGURATION" not in code and serves(source, code, *named)
    with pytest.raises(AssertionError, match="name them with --also"):
        compile_with_nvrtc(code, *shlex.split(unknown))


def test_a_default_does_not_leak_into_the_next_file_of_a_translation_unit():
    sources = {f"kernel void k{n}(global int *p) {{ *p = N; }}": n for n in (111, 222)}
    both = "".join(merged(source, f"-DN={n}").code for source, n in sources.items())
    assert re.findall(r"\b(?:111|222|333)\b", instructions(both)) == ["111", "222"]
    assert re.findall(r"\b(?:111|222|333)\b", instructions(both, "-DN=333")) == ["333", "333"]


def test_a_tree_ends_just_the_macros_that_another_of_its_programs_names():
    source = "#define {0} 1\nkernel void k{0}(global int *p) {{ *p = N + {0}; }}"
    programs = [analyse(source.format(name), f"-DN={n}") for name, n in (("A", 110), ("B", 221))]
    one, other = merge([drafts([program], "cuda", Style()) for program in programs])
    assert re.findall("#undef .*", one.code) == ["#undef N"]
    assert re.findall(r"\b(?:111|222)\b", instructions(one.code + other.code)) == ["111", "222"]


@pytest.mark.parametrize(
    ("default", "use", "option"),
    [
        ("W long", "*p = (W)n << n;", "-DW=int"),
        ("W int", "*p = (W)n << n;", "-DW=long"),
        ("W(x) *p = x", "W(n);", "'-DW(x)=*p = x << x'"),
    ],
)
def test_an_option_cannot_replace_a_default_unnoticed(default, use, option):
    source = f"kernel void k(global long *p, int n) {{\n#ifndef OFF\n#ifndef W\n#define {default}\n"
    code = cl2cuda.translate(f"{source}#endif\n{use}\n#endif\n}}").code
    assert instructions(code) and instructions(code, "-DOFF") and not instructions(code, option)


def test_a_constant_may_take_any_value_that_the_conditions_answer_as_a_checked_one():
    steps = "".join(f"#if N >= {n}\np[{n}] = N;\n#endif\n" for n in (512, 256))
    source = f"#ifndef N\n#define N 16\n#endif\nkernel void k(global int *p) {{\n{steps}*p = N;\n}}"
    assert serves(source, cl2cuda.translate(source).code, "-DN=32", "-DN=300", "-DN=1024")
    odd = cl2cuda.translate(source.replace("N >= 256", "N % 7 == 6").replace("512", "517")).code
    assert instructions(odd, "-DN=2") and instructions(odd, "-DN=518") is None


def test_flags_that_choose_among_the_branches_of_one_conditional_need_no_guard():
    cases = "".join(f"#elif defined OP_{n}\n*p = {n};\n" for n in range(1, 5))
    source = f"kernel void k(global int *p) {{\n#ifdef OP_0\n*p = 9;\n{cases}#endif\n}}"
    code = cl2cuda.translate(source).code
    assert "static_assert" not in code and serves(source, code, "-DOP_3", "-DOP_4 -DOP_2")


def test_a_configuration_with_no_options_is_what_no_options_give():
    file = merged(PRECISION, "-DUSE_DOUBLE", "")
    assert serves(PRECISION, file.code, "", "-DUSE_DOUBLE")


def test_an_option_may_name_a_built_in_or_a_macro():
    source = "#define as_is\nkernel void k(global D *p, global S *q) { *p = CONVERT(q[lane]); }"
    named = [
        "-DD=uchar4 -DS=float4 -DCONVERT=convert_uchar4_sat -Dlane=1",
        "-DD=float3 -DS=float3 -DCONVERT=as_is -Dlane=2",
        "-DD=int -DS=float -DCONVERT=convert_int_rte -Dlane=3",
    ]
    code = merged(source, *named).code
    assert code.count("*p = CONVERT(q[lane") == 1 and serves(source, code, *named)


@pytest.mark.slow
def test_nvcc_takes_an_option_that_has_the_name_of_a_variable_in_a_helper(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    source = "kernel void k(global float *p) { p[edge0] = smoothstep(p[0], p[1], N); }"
    code = merged(source, "-Dedge0=1 -DN=1.0f", "-Dedge0=2 -DN=2.0f").code
    (tmp_path / "k.cu").write_text(code)
    flags = ["-ptx", "-Werror", "all-warnings", "-Dedge0=2", "-DN=2.0f"]
    subprocess.run(["nvcc", *flags, "k.cu"], check=True, cwd=tmp_path)
    assert "+8]" in (tmp_path / "k.ptx").read_text()


@pytest.mark.parametrize(("options", "is_said"), [("-DT=int", 1), ("-Dx=1", 1), ("-DN=1", 0)])
def test_the_opening_comment_says_when_nvcc_cannot_take_the_options(options, is_said):
    assert merged("kernel void k() {}", options).code.count("for -include.") == is_said


@pytest.mark.slow
def test_nvcc_takes_options_that_would_break_its_headers_from_a_file(tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    source = "kernel void k(global T *p) { p[0] += p[x]; }"
    (tmp_path / "k.cu").write_text(merged(source, "-DT=float -Dx=1", "-DT=short -Dx=3").code)
    (tmp_path / "options.h").write_text("#define T short\n#define x 3\n")
    subprocess.run(["nvcc", "-ptx", "-include", "options.h", "k.cu"], check=True, cwd=tmp_path)
    assert "+6]" in (tmp_path / "k.ptx").read_text()


def test_a_combination_that_was_not_checked_is_stopped(monkeypatch):
    monkeypatch.setattr(discovery, "_MOST_COMBINATIONS", 0)
    source = "#ifdef WIDE\ntypedef long T;\n#else\ntypedef int T;\n#endif\n"
    source += "kernel void k(global T *p, int n) {\n#ifdef SHIFT\n*p <<= n;\n#endif\n}"
    code = cl2cuda.translate(source).code
    assert serves(source, code, "-DWIDE", "-DSHIFT")
    with pytest.raises(AssertionError, match="name them with --also"):
        compile_with_nvrtc(code, "-DWIDE", "-DSHIFT")
    edited = code.replace("#ifdef WIDE\n", "#define WIDE\n#ifdef WIDE\n")
    assert instructions(edited) == own_instructions(source, "-DWIDE")
    assert instructions(edited, "-DSHIFT") is None


def test_only_a_branch_that_nothing_reaches_keeps_an_error():
    source = (
        "kernel void k(global int *p) {\n#ifdef A\nnonsense;\n#elif defined B\n*p = 1;\n#endif\n}"
    )
    code = cl2cuda.translate(source).code
    assert code.count(NOT_TRANSLATED) == 1 and serves(source, code, "-DB")
    assert instructions(code, "-DA") is None


def test_discovery_is_bounded(monkeypatch):
    monkeypatch.setattr(discovery, "_MOST_TRIED", 3)
    branches = "".join(f"#ifdef F{n}\np[{n}] = 1;\n#endif\n" for n in range(5))
    code = cl2cuda.translate(f"kernel void k(global int *p) {{\n{branches}}}").code
    assert code.count(NOT_TRANSLATED) == 2


def test_a_function_of_one_configuration_keeps_clear_of_the_helpers_of_another():
    source = "#ifndef BUILT_IN\nint mad24(int a, int b, int c) { return a - b - c; }\n#endif\n"
    source += "kernel void k(global int *p) { *p = mad24(p[1], p[2], p[3]); }"
    assert serves(source, cl2cuda.translate(source, options="-w").code, "", "-DBUILT_IN")


def test_configurations_that_no_macro_tells_apart_are_numbered():
    source = "kernel void k(global float *p) { *p *= 0.1; }"
    file = merged(source, "", "-cl-single-precision-constant")
    assert [build.defines for build in file.builds] == [(), ("-DCL_CONFIGURATION=2",)]
    assert "selected by -DCL_CONFIGURATION=2" in file.code
    assert "f64" in instructions(file.code)
    assert "f64" not in instructions(file.code, "-DCL_CONFIGURATION=2")


def test_a_configuration_that_fails_its_check_gets_a_copy_and_a_warning(monkeypatch):
    digest = configurations.digest
    monkeypatch.setattr(
        configurations, "digest", lambda ts: b"" if "63" in [t.text for t in ts] else digest(ts)
    )
    file = merged(SHIFT, "-DW=int -DN=1", "-DW=long -DN=1")
    assert [found.name for found in file.diagnostics] == ["lost-layout"]
    assert file.code.count("p[2] = N;") == 2
    assert serves(SHIFT, file.code, "-DW=int -DN=1", "-DW=long -DN=1")


def test_line_directives_hold_in_every_branch(cpp):
    source = PRECISION.replace("p[0] = sqrt(p[n]);", "p[0] = sqrt(p[n]);\n    p[2] = 7;")
    code = cl2cuda.translate(source, filename="k.cl", line_directives=True).code
    code = code.replace("p[2] = 7;", "at __LINE__;")
    for flags in [], ["-DUSE_DOUBLE"], ["-DUNROLL"]:
        done = subprocess.run(["cpp", "-P", *flags], input=code, capture_output=True, text=True)
        assert "at 13;" in done.stdout


def test_a_c_file_has_each_configuration_by_its_number(tmp_path):
    file = merged("kernel void k(global int *p) { *p = N; }", "-DN=1", "-DN=2", target="c")
    (tmp_path / "k.c").write_text(file.code)
    for wanted, build in enumerate(file.builds, 1):
        library = tmp_path / f"{wanted}.so"
        flags = ["-shared", "-fPIC", "-fopenmp", *build.defines]
        subprocess.run(["cc", *flags, tmp_path / "k.c", "-o", library], check=True)
        size, found = ctypes.c_size_t(1), ctypes.c_int()
        assert ctypes.CDLL(library).k(1, ctypes.byref(size), None, None, ctypes.byref(found)) == 0
        assert found.value == wanted


def test_also_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cl").write_text(SHIFT)
    done = command('k.cl -o k.cu -DW=int -DN=1 --also "-D W=long -D N=8" --header k.h')
    assert done.status == 0 and "// Also: -DW=long -DN=8\n" in (tmp_path / "k.cu").read_text()
    assert "#if CL_IS(W, long)" in (tmp_path / "k.h").read_text()
    before = (tmp_path / "k.cu").read_text()
    failed = command('k.cl -o k.cu -DW=int -DN=1 --also "-D W=long"')
    assert failed.status == 1 and "in the configuration '-DW=long'" in failed.err
    assert command('k.cl -o k.cu -DW=int -DN=1 --also "-D \'"').status == 2
    assert (tmp_path / "k.cu").read_text() == before


# Random programs

DECLARATIONS = [
    "#ifdef A\ntypedef long U;\n#else\ntypedef int U;\n#endif",
    "#if defined(A) || V > 2\n#define U uint\n#else\n#define U char\n#endif",
    "#ifndef U\n#define U short\n#endif",
    "#if V == 1\n#define WIDE\n#endif\n#ifdef WIDE\n#define U ulong\n#else\n"
    "#define U uchar\n#endif",
]
EXTRAS = [
    "#ifndef N\n#define N 4\n#endif",
    "#ifdef B\n#undef N\n#endif\n#ifndef N\n#define N 40\n#endif",
    "#if V\n#define M 3\n#else\n#define M 33u\n#endif\n#ifndef N\n#define N (M + 1)\n#endif",
]
STEPS = [
    "#ifdef B\n#define STEP(x) x <<= n\n#else\n#define STEP(x) x += N\n#endif",
    "#define STEP(x) x = min(x, (U)N) >> n",
    "#if defined(cl_khr_fp64) && defined(B)\n#define STEP(x) x /= N\n"
    "#else\n#define STEP(x)\n#endif",
]
STATEMENTS = [
    "p[0] = p[1] << n;",
    "STEP(p[2]);",
    "p[3] = n >> N;",
    "#ifdef B\np[4] = rotate(p[4], p[0]) << n;\n#endif",
    "#if N > 8\np[5] >>= n;\n#elif !defined(A)\np[5] = N;\n#endif",
    "#if V == 3\np[6] = clz(p[6]);\n#else\np[6] = n % N;\n#endif",
]
VALUES = {"A": [None, 1], "B": [None, 1], "V": [None, 0, 1, 3, 7], "N": [None, None, 4, 9, 50]}


def try_program(seed, trials):
    """How many sets of options that nobody named were served."""
    chance = random.Random(seed)
    parts = [chance.choice(kind) for kind in (DECLARATIONS, EXTRAS, STEPS)]
    body = chance.sample(STATEMENTS, 3)
    source = "\n".join([*parts, "kernel void k(global U *p, int n) {", *body, "}"])
    values = VALUES | ({"U": [None, "long", "int"]} if "#ifndef U" in source else {})

    def drawn():
        return {
            name: value for name in values if (value := chance.choice(values[name])) is not None
        }

    def written(macros):
        return " ".join(f"-D{name}={value}" for name, value in macros.items())

    named = [drawn() for _ in range(chance.randint(1, 3))]
    file = merged(source, f"-w {written(named[0])}", *map(written, named[1:]))
    assert not file.diagnostics, (source, named)
    builds = [build for build in file.builds if build]
    for build in [*builds[: len(named)], chance.choice(builds)]:
        found = instructions(file.code, shlex.join(build.defines))
        assert found == own_instructions(source, shlex.join(build.options)), (source, named, build)
    served = 0
    for _ in range(trials):
        macros = {name: named[0][name] for name in file.defaults} | drawn()
        if found := instructions(file.code, written(macros)):
            assert found == own_instructions(source, written(macros)), (source, named, macros)
            served += 1
    return served


def test_a_random_program():
    try_program(0, 3)


@pytest.mark.slow
def test_random_programs():
    assert sum(try_program(seed, 6) for seed in range(1, 13)) >= 12
