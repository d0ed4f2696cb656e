"""A fixed set of random kernels, the cases that once failed, and proof that faults are caught."""

from pathlib import Path

import pytest

from cl2cuda.emit.library import Library
from differential.fragments import UINT, Code, fill, line
from differential.kernels import Case, generate, load
from differential.reduction import reduce
from differential.running import OPTIONS, Saved, run_every_variant, run_ours, verdict

HERE = Path(__file__).parent
PEERS = Saved(HERE / "checksums.json")
SEEDS = [
    *range(2),
    *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40)),
]


def expected(case):
    (checksum,) = PEERS.run("", [case])
    assert not checksum.startswith("error"), "save the checksums again: see docs/testing.md"
    return checksum


@pytest.mark.parametrize("seed", SEEDS)
def test_random_kernels_agree_with_opencl(device, seed):
    case = generate(seed)
    assert [run_ours(device, options, case) for options in OPTIONS] == [expected(case)] * 2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_every_variant_agrees_with_opencl(device, seed):
    case = generate(seed)
    assert run_every_variant(device, "", case) == expected(case)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(HERE.glob("cases/*.cl")), ids=lambda path: path.stem)
def test_cases_that_once_failed_stay_right(device, path):
    case, checksum = load(path.read_text(encoding="utf-8"))
    assert [run_ours(device, options, case) for options in OPTIONS] == [checksum] * 2


def test_a_fault_planted_in_the_target_is_caught(device, monkeypatch, tmp_path):
    """`popcount` counts leading zeros instead, in this target's own templates."""
    right = Library.render
    swap = ("__popc", "__clz") if device == "cuda" else ("__builtin_popcount", "__builtin_clz")

    def wrong(self, file, macro, *arguments):
        text = right(self, file, macro, *arguments)
        return text and text.replace(*swap)

    monkeypatch.setattr(Library, "render", wrong)
    monkeypatch.setenv("CL2CUDA_CACHE_DIR", str(tmp_path))
    cases = (case for case in map(generate, range(40)) if "popcount" in case.source)
    assert any(run_ours(device, "", case) != expected(case) for case in cases)


def test_ours_are_judged_by_the_majority_of_the_peers():
    ours, plain = ("cpu", ""), ("cpu", "-cl-opt-disable")
    peers = {("opencl:A", ""): "2", ("opencl:B", ""): "1", ("opencl:B", "-cl-opt-disable"): "1"}
    assert verdict({ours: "1", plain: "1"} | peers)[1] == []
    assert verdict({ours: "3", plain: "error: crashed"} | peers)[1] == [ours, plain]
    assert verdict({ours: "3", plain: "3", ("opencl:A", ""): "1"})[1] == [ours, plain]


def test_reduction_keeps_only_what_the_fault_needs():
    fault = fill("rotate($, $)", Code(["first_name"], UINT), Code(["b"], UINT), type=UINT)
    total = fill("($ + $)", Code(["other_name"], UINT), fault, type=UINT)
    case = Case("k", [1], [1], [0], Code([line("f();"), line("x = $;", total), line("g();")]))
    reduce(case, lambda: "rotate" in case.source, 60)
    assert case.source == "x = rotate((uint)(1), b);\n"
