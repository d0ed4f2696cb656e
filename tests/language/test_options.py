"""Build options: how they are read, and that each does what it says."""

import numpy as np
import pytest

import cl2cuda
from cl2cuda.language.option_parser import as_flags, parse_options, split_options
from cl2cuda.language.options import Options
from cl2cuda.translation import analyse, generate
from support import compile_with_nvrtc, run, zeros

UNSAFE = {"unsafe_math": True, "no_signed_zeros": True, "mad_enable": True}
MEANINGS = {
    "-DA -D B=2 -DC= -U A": {"macros": (("A", "1"), ("B", "2"), ("C", ""), ("A", None))},
    "-D 'F(a, b)=a + b' -DS=\\\"=\\\"": {"macros": (("F(a, b)", "a + b"), ("S", '"="'))},
    "-Ia -I 'b c'": {"include_dirs": ("a", "b c")},
    "-cl-std=CL1.0": {"version": 100, "version_given": True},
    "-cl-std=cl1.1": {"version": 110, "version_given": True},
    "-cl-std=CL2.0": {"version": 200, "version_given": True, "uniform_work_group_size": False},
    "-cl-uniform-work-group-size -cl-std=CL3.0": {"version": 300, "version_given": True},
    "-cl-std=CL1.2": {"version_given": True},
    "-cl-std=CL3.1": {"version": 310, "version_given": True, "uniform_work_group_size": False},
    "-cl-single-precision-constant": {"single_precision_constant": True},
    "-cl-denorms-are-zero": {"denorms_are_zero": True},
    "-cl-fp32-correctly-rounded-divide-sqrt": {"correctly_rounded_divide_sqrt": True},
    "-cl-opt-disable": {"optimize": False},
    "-cl-mad-enable": {"mad_enable": True},
    "-cl-no-signed-zeros": {"no_signed_zeros": True},
    "-cl-finite-math-only": {"finite_math": True},
    "-cl-unsafe-math-optimizations": UNSAFE,
    "-cl-fast-relaxed-math": {"fast_relaxed_math": True, "finite_math": True, **UNSAFE},
    "-cl-kernel-arg-info -cl-strict-aliasing -cl-no-subgroup-ifp -g": {},
    "-cl-nv-maxrregcount=40": {"max_registers": 40},
    "-cl-nv-opt-level 0": {"optimize": False},
    "-w -Werror": {"no_warnings": True, "warnings_as_errors": True},
    "-Wno-format": {"silenced": frozenset({"format"})},
    "--strict --plain --atomics cas": {"strict": True, "plain": True, "atomics": "cas"},
}


@pytest.mark.parametrize(("text", "fields"), MEANINGS.items())
def test_an_option_is_read_and_written_back(text, fields):
    assert parse_options(text) == (Options(**fields), [])
    assert parse_options(as_flags(Options(**fields))) == (Options(**fields), [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"-I a\b -I..\new\table", ["-I", r"a\b", r"-I..\new\table"]),
        (r"-I \\host\share\kernels", ["-I", r"\\host\share\kernels"]),
        (r'-I "C:\Program Files\x" -w', ["-I", r"C:\Program Files\x", "-w"]),
        (r'-I"C:\a b\" -I "D:\c\"', [r"-IC:\a b/", "-I", r"D:\c/"]),
        (r"-I kernels\ -DX", ["-I", "kernels/", "-DX"]),
        ("-I kernels\\", ["-I", "kernels\\"]),
        (r"-I my\ kernels", ["-I", "my kernels"]),
        (r"""-DS=\"a\n\" "-DT=\"b c\"" -DC=\'x\'""", [r'-DS="a\n"', '-DT="b c"', "-DC='x'"]),
    ],
)
def test_a_backslash_escapes_only_a_quote_or_a_space(text, words):
    assert split_options(text) == words


def test_the_items_of_a_list_are_taken_whole():
    options, _ = parse_options(["-I", "it's here", '-DS="a b"', "", "-w -Werror"])
    assert (options.include_dirs, options.macros) == (("it's here",), (("S", '"a b"'),))
    assert options.no_warnings and options.warnings_as_errors


@pytest.mark.parametrize("option", ["-cl-nv-verbose", "-cl-nv-arch sm_20", "-cl-intel-no-spill"])
def test_another_vendors_option_is_ignored_with_a_warning(option):
    options, (warning,) = parse_options(option)
    assert (options, warning.severity, warning.name) == (Options(), "warning", "ignored-option")
    assert parse_options(f"{option} -w")[1] == []
    with pytest.raises(cl2cuda.CompileError):
        parse_options(f"{option} -Werror")


@pytest.mark.parametrize(
    ("options", "column", "message"),
    [
        ("-w -cl-mad-enabled", 4, "'-cl-mad-enabled'; did you mean '-cl-mad-enable'?"),
        ("-cl-std=CL2.2", 1, "-cl-std=CL2.2 is not supported; there are CL1.0, CL1.1, CL1.2"),
        ("-w -I", 4, "option '-I' needs a value"),
        ("-D 1x=2", 4, "-D takes NAME or NAME=VALUE, not '1x=2'"),
        ("-UA=1", 1, "-U takes a macro's name, not 'A=1'"),
        ("-cl-nv-maxrregcount=many", 1, "takes a number of registers, not 'many'"),
        ("-DA='1", 1, "cannot split the options into words: no closing quotation"),
        ([1], 1, "options must be a string or a list of strings"),
    ],
)  # fmt: skip
def test_a_wrong_option_is_an_error_at_its_column(options, column, message):
    with pytest.raises(cl2cuda.CompileError) as caught:
        cl2cuda.translate("", options=options)
    (error,) = caught.value.diagnostics
    assert (error.file, error.line, error.column) == ("<command line>", 1, column)
    assert message in error.message


@pytest.mark.parametrize(
    ("options", "value", "has", "lacks"),
    [
        ("", "p[1] / p[2]", "div.full.f32", ".ftz"),
        ("-cl-fp32-correctly-rounded-divide-sqrt", "p[1] / p[2]", "div.rn.f32", "div.full"),
        ("-cl-fp32-correctly-rounded-divide-sqrt", "sqrt(p[1])", "sqrt.rn.f32", "approx"),
        ("-cl-denorms-are-zero", "p[1] * p[2]", "mul.ftz.f32", "mul.f32"),
        ("-cl-mad-enable", "p[1] * p[2] + p[3]", "fma.rn.f32", "mul."),
        ("-cl-opt-disable", "p[1] * p[2] + p[3]", "mul.rn.f32", "fma"),
        ("-cl-fast-relaxed-math", "sin(p[1])", "sin.approx.ftz.f32", "bra"),
        ("", "p[1] * 0.1", "mul.f64", "mul.f32"),
        ("-cl-single-precision-constant", "p[1] * 0.1", "mul.f32", "f64"),
    ],
)
def test_an_option_shows_in_the_gpus_instructions(options, value, has, lacks):
    program = analyse(f"kernel void k(global float *p) {{ p[0] = {value}; }}", options)
    generated = generate(program, "cuda")
    ptx = compile_with_nvrtc(generated.code, *generated.flags)
    assert has in ptx
    assert lacks not in ptx


@pytest.mark.parametrize(
    ("options", "value"),
    [("", 0.1), ("-cl-single-precision-constant", float(np.float32(0.1)))],
)
def test_the_precision_of_a_constant(device, options, value):
    source = "kernel void k(global double *p) { p[0] = 0.1; }"
    assert run(device, source, zeros(1, np.float64), options=options)[0] == value


def test_division_and_roots_are_correctly_rounded_on_request(device):
    source = """kernel void k(global float2 *p) {
        size_t i = get_global_id(0);
        p[i] = (float2)(p[i].x / p[i].y, sqrt(p[i].x));
    }"""
    pairs = np.random.default_rng(1).uniform(0.1, 1000, (4096, 2)).astype(np.float32)
    wanted = np.stack([pairs[:, 0] / pairs[:, 1], np.sqrt(pairs[:, 0])], axis=1)
    found = run(device, source, pairs, size=4096, options="-cl-fp32-correctly-rounded-divide-sqrt")
    np.testing.assert_array_equal(found, wanted)
