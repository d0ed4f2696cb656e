"""Past a limit there is a clear refusal, and below it generated code works."""

import re
import subprocess
import sys
import threading

import pytest

import cl2cuda
from cl2cuda import frontend
from support import compile_with_nvrtc, run, zeros

resource = pytest.importorskip("resource", reason="this system cannot cap a process")


def kernel(body, before=""):
    return f"{before}\nkernel void k(global int *p, int n)\n{{\n{body}\n}}\n"


def calls(count):
    chain = (f"void f{i + 1}() {{ f{i}(); }}" for i in range(count))
    return "\n".join(["void f0() {}", *chain])


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


TOO_MUCH = {
    "parentheses": (kernel("(" * 100_000), "brackets are nested more than 256 deep"),
    "array": (kernel("int a[1L << 40];"), "more than the limit of 2,147,483,647"),
    "designator": (kernel("", "constant char a[] = {[1 << 30] = 1};"), "1,048,576 values"),
}
SLOWLY_TOO_MUCH = {
    "struct": (kernel("struct { char a[1 << 30], b[1 << 30]; } s;"), "takes 2,147,483,648 bytes"),
    "ranges": (kernel("char a[999][9999] = {[0 ... 998][0 ... 9998] = 1};"), "1,048,576 values"),
    "gaps": (kernel("char a[2][999999] = {[0][999998] = 1, [1][999998] = 1};"), "1,048,576 values"),
    "branches": (kernel("if (n) " * 300 + ";"), "statements are nested more than 256 deep"),
    "else ifs": (kernel("if (n) ; else " * 5000 + ";"), "chained more than 4,096 deep"),
    "negations": (kernel("!" * 100_000 + "n;"), "chained more than 4,096 deep"),
    "sum": (kernel("n + " * 20_000 + "n;"), "chains more than 16,384 operators"),
    "commas": (kernel("n, " * 20_000 + "n;"), "chains more than 16,384 operators"),
    "calls": (calls(5000), "calls are chained more than 4,096 deep"),
    "pointers": (kernel(f"int {'*' * 100_000}q;"), "more than 256 pointers and arrays"),
    "number": (kernel("1" * 100_000 + ";"), "limit of 2,000 characters"),
    "errors": (kernel("n = ;\n" * 1000), "stopping after 50 errors"),
}


@pytest.mark.parametrize(
    "name", [*TOO_MUCH, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOWLY_TOO_MUCH)]
)
def test_too_much_is_refused_with_little_memory_and_time(tmp_path, name):
    source, words = (TOO_MUCH | SLOWLY_TOO_MUCH)[name]
    (tmp_path / "k.cl").write_text(source)
    command = [sys.executable, "-m", "cl2cuda", "k.cl"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.match(r"k\.cl:\d+:\d+: error: ", done.stderr)
    assert words in done.stderr


GENERATED = {
    "else ifs": (
        kernel("\nelse ".join(f"if (n == {i}) p[0] = {i * i};" for i in range(2000))),
        1999**2,
    ),
    "sum": (
        kernel(f"p[0] = {' + '.join(f'(n ^ {i})' for i in range(10_000))};"),
        sum(1999 ^ i for i in range(10_000)),
    ),
    "table": (
        kernel(
            "p[0] = t[n * 50];", f"constant int t[] = {{{str([*range(0, 300_000, 3)])[1:-1]}}};"
        ),
        1999 * 50 * 3,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GENERATED)
def test_large_generated_code_runs(device, name):
    source, expected = GENERATED[name]
    assert run(device, source, zeros(1), 1999)[0] == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", GENERATED)
def test_large_generated_code_compiles_as_a_cuda_file(name):
    assert ".entry k(" in compile_with_nvrtc(cl2cuda.translate(GENERATED[name][0]).code)


def test_a_deep_program_checks_in_a_thread_and_leaves_the_interpreter_as_it_was():
    before, found = sys.getrecursionlimit(), []
    source = kernel("n = " + "n + " * 5000 + "1;")
    thread = threading.Thread(
        target=lambda: found.append(frontend.check_source(source).kernels[0].name)
    )
    thread.start()
    thread.join()
    assert (found, sys.getrecursionlimit()) == (["k"], before)
