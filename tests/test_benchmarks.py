"""The benchmarks run and check their results. No test depends on a time."""

import importlib
from dataclasses import replace

import pytest

from support import ROOT


@pytest.fixture
def atomics(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return importlib.import_module("benchmarks.atomics")


@pytest.mark.slow
def test_every_atomic_case_gives_its_reference_result(atomics, capsys):
    atomics.main(["cpu", "--items", "65536", "--warm-up", "0"])
    rows = capsys.readouterr().out.splitlines()[2:-1]
    assert tuple(row.split()[0] for row in rows) == atomics.CASES


def test_a_wrong_result_gives_no_figure(atomics):
    runner, case = atomics.FromPython("cpu"), atomics.case_of("xor64-one", 1024)
    program = runner.build(atomics.SOURCE, atomics.options_of("xor64-one"))
    assert atomics.best_times([atomics.Trial(runner, program, case, 0)])[0] > 0
    wrong = atomics.Trial(runner, program, replace(case, expected=case.expected + 1), 0)
    with pytest.raises(SystemExit, match="wrong result"):
        atomics.best_times([wrong])


@pytest.mark.slow
def test_every_kind_of_launch_is_counted(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT)
    importlib.import_module("benchmarks.launches").main(["cpu"])
    assert "in a graph" in capsys.readouterr().out  # it exits if the kernel miscounts
