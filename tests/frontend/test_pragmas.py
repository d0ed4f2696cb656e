"""`#pragma OPENCL EXTENSION`, row by row of its table, and the other pragmas."""

import pytest

from cl2cuda import CompileError, frontend
from cl2cuda.frontend.preprocess.pragmas import Pragmas
from cl2cuda.frontend.preprocess.preprocessor import preprocess
from cl2cuda.language import tree
from cl2cuda.language.diagnostics import Reporter
from cl2cuda.language.options import Options
from cl2cuda.language.walk import walk

EXTENDED = "cl_khr_int64_extended_atomics"
USE = "kernel void k(global long *p) { atom_min(p, 1L); }"
NAMES = [
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_select_fprounding_mode",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    EXTENDED,
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
]
SHARING = ["CL_KHR_gl_sharing", "cl_khr_gl_sharing", "CL_APPLE_gl_sharing", "cl_apple_gl_sharing"]


def pragma(name, behaviour):
    return f"#pragma OPENCL EXTENSION {name} : {behaviour}"


def diagnostics(*lines, options=""):
    try:
        return frontend.check_source("\n".join(lines), options).diagnostics
    except CompileError as error:
        return error.diagnostics


def found(*lines, options=""):
    return [(d.severity, d.line) for d in diagnostics(*lines, options=options)]


@pytest.mark.parametrize(
    ("lines", "default", "strict"),
    [
        ([pragma("cl_acme_x", "require")], "error", "error"),
        ([pragma("all", "require")], "error", "error"),
        ([pragma("cl_acme_x", "enable")], "warning", "error"),
        ([pragma("all", "enable")], "warning", "error"),
        ([pragma("cl_acme_x", "disable")], "warning", "warning"),
        ([pragma(EXTENDED, "enable"), pragma(EXTENDED, "disable"), USE], "error", "error"),
        ([pragma(EXTENDED, "enable"), pragma("all", "disable"), USE], "error", "error"),
        ([USE], "warning", "error"),
        ([pragma(EXTENDED, "enable"), USE.replace("atom_", "atomic_")], "warning", "error"),
    ],
)
def test_the_table(lines, default, strict):
    assert found(*lines) == [(default, len(lines))]
    assert found(*lines, options="--strict") == [(strict, len(lines))]


@pytest.mark.parametrize("behaviour", ["enable", "require", "disable"])
def test_every_name_is_accepted_without_a_warning(behaviour):
    assert found(*(pragma(name, behaviour) for name in NAMES + SHARING), options="--strict") == []


def test_each_extension_of_the_language_has_its_macro_whatever_the_pragmas_say():
    tests = [f"#ifndef {name}\n#error {name}\n#endif" for name in NAMES]
    assert found(pragma("all", "disable"), *tests) == []


@pytest.mark.parametrize(
    "before",
    [
        [pragma(EXTENDED, "require")],
        [pragma("all", "disable"), pragma(EXTENDED, "enable")],
        [pragma(EXTENDED, "disable"), pragma(EXTENDED, "enable")],
        [f'#define ON _Pragma("OPENCL EXTENSION {EXTENDED} : enable")', "ON"],
        [f"# pragma\tOPENCL /**/ EXTENSION \\\n {EXTENDED}:enable// why"],
        [pragma(EXTENDED, "enable"), "#if 0", pragma(EXTENDED, "disable"), "#endif"],
    ],
)
def test_the_last_directive_before_a_use_decides(before):
    assert found(*before, USE, pragma(EXTENDED, "disable"), options="--strict") == []


def test_a_later_pragma_does_not_reach_back():
    assert found(USE, pragma(EXTENDED, "enable")) == [("warning", 1)]


def test_a_missing_pragma_gets_one_warning_with_the_line_to_add():
    (warning,) = diagnostics(USE, USE.replace("k(", "other("))
    assert warning.message.endswith(f"add '{pragma(EXTENDED, 'enable')}'")


def test_a_use_after_disable_points_at_the_pragma():
    (error,) = diagnostics("", pragma("all", "disable"), USE)
    assert [(note.line, note.message) for note in error.notes] == [(2, "it was disabled here")]


@pytest.mark.parametrize(
    ("body", "core", "earlier"),
    [("double d = 1;", "CL1.2", "CL1.1"), ("atom_add(p, 1);", "CL1.1", "CL1.0")],
)
def test_what_is_core_needs_no_pragma(body, core, earlier):
    source = f"kernel void k(global int *p) {{ {body} }}"
    assert found(source, options=f"--strict -cl-std={core}") == []
    assert found(source, options=f"--strict -cl-std={earlier}") == [("error", 1)]


@pytest.mark.parametrize(
    ("line", "name", "words"),
    [
        (pragma("cl_khr_fp46", "enable"), "unknown-extension", "did you mean 'cl_khr_fp"),
        (pragma("cl_khr_fp16", "enabled"), "ignored-pragma", "enable|disable|require"),
        (pragma("cl_khr_fp16", "enable;"), "extra-tokens", "extra text"),
        ("#pragma OPENCL EXTENTION a : enable", "unknown-pragma", "did you mean 'EXTENSION'?"),
        ("#pragma OPENCL FP_CONTRACT MAYBE", "ignored-pragma", "ON|OFF|DEFAULT"),
        ("#pragma pack(3)", "ignored-pragma", "1|2|4|8|16"),
        ("#pragma pack(pop)", "ignored-pragma", "no pack to pop"),
        ("#pragma unroll", "ignored-pragma", "no loop follows"),
    ],
)
def test_a_mistaken_pragma_gets_a_warning(line, name, words):
    (warning,) = diagnostics(line)
    assert (warning.severity, warning.name) == ("warning", name)
    assert words in warning.message


def nodes(source, kind):
    program = frontend.check_source(source, "-w")
    return [node for item in program.items for node in walk(item) if isinstance(node, kind)]


def test_floating_point_pragmas_hold_to_the_end_of_their_braces():
    source = """#pragma OPENCL SELECT_ROUNDING_MODE rtz
    kernel void k(float x) {
        x * x;
        {
            #pragma OPENCL FP_CONTRACT OFF
            #pragma OPENCL SELECT_ROUNDING_MODE rtp
            x * x;
        }
        x * x;
    }"""
    modes = [(node.mode.rounding, node.mode.contract) for node in nodes(source, tree.Binary)]
    assert modes == [("rtz", "default"), ("rtp", "off"), ("rtz", "default")]


def test_the_rounding_macro_follows_the_pragma():
    source = """#define NAME(mode) in_##mode
    #define CURRENT(mode) NAME(mode)
    void CURRENT(__ROUNDING_MODE__)() {
        #pragma OPENCL SELECT_ROUNDING_MODE rtn
        int CURRENT(__ROUNDING_MODE__);
    }"""
    assert [node.symbol.name for node in nodes(source, tree.Declarator)] == ["in_rte", "in_rtn"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("unroll", 0),
        ("unroll 4", 4),
        ("unroll (N * 2)", 6),
        ("nounroll", 1),
        ("clang loop unroll_count(N)", 3),
        ("unroll n", None),
    ],
)
def test_an_unroll_pragma_reaches_its_loop(text, count):
    source = f"#define N 3\nkernel void k(int n) {{\n#pragma {text}\nwhile (n) for (;;); }}"
    assert [loop.unroll for loop in nodes(source, tree.Loop)] == [count, None]


def test_pack_pragmas_nest():
    steps = ["2", "push", "N", "push, a, 8", "push, 1", "pop, a", "pop", ""]
    source = "#define N 4\n;" + "".join(f"\n#pragma pack({step})\n;" for step in steps)
    reporter = Reporter(Options())
    tokens = preprocess(source, None, Options(), reporter).tokens
    pragmas = Pragmas(tokens, reporter)
    packs = [pragmas.pack(index) for index, token in enumerate(tokens) if token.text == ";"]
    assert (packs, reporter.diagnostics) == ([None, 2, 2, 4, 8, 1, 4, 2, None], [])
