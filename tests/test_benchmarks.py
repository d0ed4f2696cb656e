"""The benchmarks run, check their results and report their figures. No test depends on a time."""

import importlib
import json
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from support import ROOT


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: importlib.import_module(f"benchmarks.{name}")


def run_tiny(tmp_path, *words):
    saved = tmp_path / "figures.json"
    command = [sys.executable, "-m", "benchmarks", *words, "--scale", "tiny", "--save", saved]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {(row["group"], row["name"]) for row in json.loads(saved.read_text())["rows"]}


def test_chosen_cases_run_and_are_saved(tmp_path, device):
    words = "general", "atomics", "launch", "-k", "saxpy,xor64-o*", "--on"
    ours = "cl2cuda" if device == "cpu" else "cl2cuda,.cu file"
    rows = run_tiny(tmp_path, *words, ours, "--device", device)
    assert rows == {("general", "saxpy"), ("atomics", "xor64-one"), ("launch", "saxpy")}


@pytest.mark.slow
def test_every_kernel_gives_its_reference_result(tmp_path, module, device):
    groups = "baselines", "atomics", "samples", "general", "images"
    rows = run_tiny(tmp_path, *groups, "--device", device, "--on", "cl2cuda")
    assert rows == {(case.group, case.name) for case in module("cases").CASES}


@pytest.mark.slow
def test_builds_and_translation_are_measured(tmp_path):
    groups = {"threads", "first-build", "cached-build", "translation"}
    rows = run_tiny(tmp_path, *groups, "-k", "hash", "--device", "cpu", "--on", "cl2cuda")
    assert {group for group, _ in rows} == groups


def test_a_wrong_result_gives_no_figure(module):
    workload, timing = module("workload"), module("timing")
    tiny = workload.SCALES["tiny"]
    right = module("cases.general").saxpy(tiny)
    count, _, x, y = right.step.arguments
    wrong = replace(right, step=replace(right.step, arguments=[count, np.float32(2.51), x, y]))
    cpu, settings = module("implementations").Product("cpu"), timing.Settings(tiny, "wall", 0)
    timing.measure(cpu, right, settings)
    with pytest.raises(workload.WrongResult):
        timing.measure(cpu, wrong, settings)


def test_a_crash_costs_one_figure(module):
    jobs = [module("results").Figure, sys.exit, module("results").Figure]
    figures = module("workers").supervised(module("workers").each, jobs, 60, {})
    assert [figure.error for figure in figures] == ["", "the process crashed", ""]


@pytest.fixture
def results(module):
    """cl2cuda is 8, 2 and 1/4 times as fast as the faster peer."""
    names = module("results")
    software = dict.fromkeys(["cl2cuda", "PoCL", "Intel"], "1.0")
    made = names.Results("cpu", "A <CPU>", software, "cpu", "wall", ["python -m benchmarks"])
    for name, times in {"a": (1, 8, 9), "b": (2, 5, 4), "c": (4, 1, 2)}.items():
        made.row("general", name).figures = dict(
            zip(software, map(names.Figure, times), strict=True)
        )
    return made


def test_the_summary_compares_with_the_faster_peer_case_by_case(module, results):
    assert "| 1.59 |  0.250 (c) |" in module("tables").summary(results)


def test_the_summary_tells_of_a_failed_case(module, results):
    results.row("general", "c").figures["cl2cuda"] = module("results").Figure(error="crashed")
    assert "| 4.00 | 2.00 (b), 1 failed |" in module("tables").summary(results)


def test_publishing_replaces_the_tables_and_draws_losses_too(module, results, tmp_path):
    page = tmp_path / "performance.md"
    page.write_bytes((ROOT / "docs/performance.md").read_bytes())
    results.save(tmp_path / "cpu.json")
    for _ in range(2):
        module("__main__").publish(module("results").load([tmp_path / "cpu.json"]), tmp_path)
    assert page.read_text(encoding="utf-8").count("0.250 (c)") == 1
    bars = [item.get("class") for item in ElementTree.parse(tmp_path / "speed.svg").iter()]
    assert (bars.count("faster"), bars.count("slower")) == (2, 1)
