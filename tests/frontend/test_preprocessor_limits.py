"""Input that asks for too much is refused, in a process with little memory and time."""

import subprocess
import sys

import pytest

resource = pytest.importorskip("resource", reason="this system cannot cap a process")


def doubling(body, first="x"):
    lines = [f"#define M{k + 1}(x) {body.replace('M', f'M{k}')}" for k in range(40)]
    return "\n".join([f"#define M0(x) {first}", *lines, "M40(a)"])


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def slow(*values, id):
    return pytest.param(*values, id=id, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        pytest.param('#include "k.cl"', "limit of 200 levels of #include", id="includes itself"),
        pytest.param(f"#if {'(' * 100_000}", "nested deeper than", id="parentheses"),
        pytest.param(" " * (17 << 20), "larger than the limit of 16 MiB", id="large"),
        slow(doubling("M(x) M(x)"), "expansion of macro 'M40' passes", id="doubles"),
        slow(doubling("M(x x)"), "expansion of macro 'M40' passes", id="doubles its argument"),
        slow(doubling("M(x##x)"), "expansion of macro 'M40' passes", id="doubles a name"),
        slow(doubling("M(#x #x)"), "expansion of macro 'M40' passes", id="doubles a string"),
        slow(doubling("M(x) M(x)", ""), "expansion of macro 'M40' passes", id="doubles nothing"),
        slow("#define F(x) x\n" + "F(" * 300 + ")" * 300, "nested deeper", id="arguments"),
        slow(";" * 2_100_000, "limit of 2,000,000 tokens", id="tokens"),
        slow('#include "a.h"\n' * 20_001, "limit of 20,000 included files", id="includes"),
    ],
)
def test_a_clear_refusal(tmp_path, source, words):
    (tmp_path / "k.cl").write_text(source)
    (tmp_path / "a.h").write_text(";")
    command = [sys.executable, "-m", "cl2cuda", "k.cl"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("k.cl:")
    assert words in done.stderr.splitlines()[0]
