"""Imports run one way, down the table in docs/architecture.md."""

import ast
import re
import subprocess
import sys
import tomllib

import pytest

from support import ROOT

SOURCE = ROOT / "transpile"
ROWS = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
LEVELS = {
    name: level for level, row in enumerate(ROWS) for name in re.findall(r"`(\w+)(?:/|\.py)`", row)
}


def imported_layers(path):
    package = path.relative_to(SOURCE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*package[: len(package) - node.level + 1], *(node.module or "").split(".")]
            base = [part for part in base if part]
            yield from [base[0]] if base else [alias.name for alias in node.names]


@pytest.mark.parametrize("layer", LEVELS)
def test_a_layer_imports_only_those_below_it(layer):
    paths = [*SOURCE.glob(f"{layer}.py"), *SOURCE.glob(f"{layer}/**/*.py")]
    assert paths
    for path in paths:
        for other in set(imported_layers(path)) - {layer, "templates"}:
            assert LEVELS[other] > LEVELS[layer], f"{path} imports {other}"


def test_the_table_names_every_layer():
    found = {path.stem for path in SOURCE.iterdir() if path.suffix == ".py" or path.is_dir()}
    assert {name for name in found if not name.startswith("__")} == set(LEVELS)


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    for path in SOURCE.rglob("__init__.py"):
        assert ".".join(["cl2cuda", *path.relative_to(SOURCE).parts[:-1]]) in listed["packages"]


def test_translating_imports_no_array_or_device_library():
    script = """
import sys, cl2cuda
for target in ("cuda", "c"):
    cl2cuda.translate("kernel void k(global int *p) { atomic_inc(p); }", target)
print(sorted({"numpy", "cupy", "pyopencl"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
