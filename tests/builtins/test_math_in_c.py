"""The C target's math functions on their own: in a plain build, and in the vectoriser's report."""

import ctypes
import platform
import re
import shutil
import subprocess

import numpy as np
import pytest
from accuracy import coefficients, sweep
from accuracy.functions import FUNCTIONS, TYPES, functions_of
from accuracy.reference import PI, WIDE

from cl2cuda.emit.dialect import C
from cl2cuda.emit.library import Library
from cl2cuda.language.options import Options
from cl2cuda.language.types import INT, NAMED, Pointer
from support import compile_with

CALL_THE_LIBRARY = "frexp ilogb lgamma lgamma_r logb nextafter remainder remquo tgamma"


def loops(names, type_name):
    """C with a function `loop_NAME` for each name, which takes the sweep's buffers."""
    library, real = Library(C, Options()), NAMED[type_name]
    types = {"n": INT, "second": Pointer(real), "number": Pointer(INT)}
    parameters = ", ".join(
        f"{'int' if name in ('n', 'number') else library.spell(real)} *restrict {name}"
        for name in ("out", "second", "number", "x", "y", "z", "n")
    )
    lines = []
    for name in names:
        words = FUNCTIONS[name].arguments.split()
        callee = library.fn(name, *(types.get(word, real) for word in words))
        passed = ", ".join(f"{word}[i]" if len(word) == 1 else f"{word} + i" for word in words)
        store = f"{'number' if name == 'ilogb' else 'out'}[i] = {callee}({passed});"
        head = f"__attribute__((flatten)) void loop_{name}({parameters}, int count)"
        lines.append(f"{head} {{ for (int i = 0; i < count; i++) {store} }}")
    return "\n".join([library.code(), *lines, ""])


@pytest.mark.parametrize("type_name", ["float", "double"])
@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["gcc -O0", "gcc -O3", "clang -O3 -march=native -ffp-contract=off"]
)
def test_bounds_hold_in_other_builds(tmp_path, command, type_name):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")

    def launch(device, options, names, type_name, width, size, buffers):
        path = tmp_path / f"{names[0]}.so"
        build = [*command.split(), "-shared", "-fPIC", "-o", path, "-xc", "-", "-lm"]
        subprocess.run(build, input=loops(names, type_name), text=True, check=True)
        for name, *rows in zip(names, *buffers, strict=True):
            ctypes.CDLL(path)[f"loop_{name}"](*(row.ctypes for row in rows), size)

    cases = sweep.prepare_all(type_name, 4096)
    assert not sweep.failures(type_name, sweep.measure("cpu", type_name, 1, cases, launch=launch))


@pytest.mark.parametrize("type_name", ["float", "double"])
def test_the_cheaper_circular_functions_meet_the_bounds_up_to_their_limit(tmp_path, type_name):
    library, real, names = Library(C, Options()), NAMED[type_name], ("sin", "cos", "tan")
    lines = [
        f"void near_{name}({type_name} *x, int n) {{ while (n--) x[n] = "
        f"{library.use('math_trig.near', name, real)}(x[n]); }}"
        for name in names
    ]
    build = ["cc", "-O1", "-march=native", "-shared", "-fPIC", "-o", tmp_path / "near.so"]
    code = "\n".join([library.code(), *lines])
    subprocess.run([*build, "-xc", "-", "-lm"], input=code, text=True, check=True)
    axes = (np.arange(-63661, 63662) * PI / 2).astype(TYPES[type_name])  # where most cancels
    anywhere = np.random.default_rng(0).uniform(-1e5, 1e5, 100_000).astype(axes.dtype)
    x = np.concatenate([axes, np.nextafter(axes, 0), anywhere, anywhere / 1e4, -axes[axes == 0]])
    for name in names:
        got = x.copy()
        ctypes.CDLL(tmp_path / "near.so")[f"near_{name}"](got.ctypes, len(got))
        exact = FUNCTIONS[name].reference(x.astype(WIDE))
        assert sweep.errors(got, exact, x == 0, True).max() <= FUNCTIONS[name].bound


@pytest.mark.skipif(platform.machine() != "x86_64", reason="builds for AVX2")
@pytest.mark.slow
@pytest.mark.parametrize("type_name", ["float", "double"])
def test_gcc_vectorises_all_that_do_not_call_the_library(type_name):
    scalar = CALL_THE_LIBRARY.split() + ["fmod", "ldexp"] * (type_name == "double")
    names = {function.name for function in functions_of(type_name)} - set(scalar)
    code = loops(sorted(names), type_name)
    flags = "-O3 -march=haswell -fno-math-errno -fno-trapping-math -ffp-contract=off -fno-tree-pre"
    report = compile_with(["gcc", *flags.split(), "-fno-ipa-icf", "-fopt-info-vec"], code, ".c")
    numbers = re.findall(r"k\.c:(\d+):\d+: optimized: loop vectorized", report)
    lines = [code.splitlines()[int(number) - 1] for number in numbers]
    assert {re.search(r"loop_(\w+)", line)[1] for line in lines} == names


@pytest.mark.slow
def test_the_constants_are_those_that_the_script_derives():
    for path, text in coefficients.templates().items():
        assert path.read_text(encoding="utf-8") == text
