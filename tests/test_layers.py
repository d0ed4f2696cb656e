"""Imports run one way: down the table in docs/architecture.md, and never in a circle.

Imports under `TYPE_CHECKING` and inside functions count like any other.
"""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache

import pytest

from support import ROOT

SOURCE = ROOT / "transpile"
ROWS = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
LEVELS = {
    name: level for level, row in enumerate(ROWS) for name in re.findall(r"`(\w+)(?:/|\.py)`", row)
}
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(SOURCE.rglob("*.py"))
}
RECURSIVE = "frontend.check"  # statements hold expressions, which hold types, which hold both


@cache
def imports_of(module):
    """The modules of ours that its import statements name."""
    path, found = MODULES[module], set()
    package = path.relative_to(SOURCE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*package[: len(package) - node.level + 1], *filter(None, [node.module])]
            for alias in node.names:
                inner = ".".join([*base, alias.name])
                found.add(inner if inner in MODULES else ".".join(base) or "__init__")
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert not re.match(r"(import|from) cl2cuda\b", ast.unparse(node)), "make it relative"
    return sorted(found & MODULES.keys())


def shortest_circle(start, edges):
    """The path from `start` back to itself, or None."""
    paths, seen = [[start]], set()
    for path in paths:
        for following in edges(path[-1]):
            if following == start:
                return [*path, start]
            if following not in seen:
                seen.add(following)
                paths.append([*path, following])
    return None


def circles(nodes, edges):
    found = filter(None, (shortest_circle(node, edges) for node in nodes))
    return "\n".join({frozenset(path): " -> ".join(path) for path in found}.values())


def test_a_layer_imports_only_those_below_it():
    def level(module):
        return LEVELS.get(module.split(".")[0], -1)  # the package's own files are on top

    upward = [
        f"{module} imports {other}"
        for module in MODULES
        for other in imports_of(module)
        if level(module) >= max(level(other), 0) and module.split(".")[0] != other.split(".")[0]
    ]
    assert not upward


def test_no_modules_import_each_other_outside_the_checker():
    def edges(module):
        inside = module.startswith(RECURSIVE)
        return [one for one in imports_of(module) if not (inside and one.startswith(RECURSIVE))]

    assert not (found := circles(MODULES, edges)), found


def test_no_folders_of_one_layer_import_each_other():
    def folder(module):
        return MODULES[module].parent.relative_to(SOURCE).as_posix()

    inner = [module for module in MODULES if "/" in folder(module)]

    def edges(name):
        named = (
            other for module in inner if folder(module) == name for other in imports_of(module)
        )
        return sorted({folder(other) for other in named} - {name})

    assert not (found := circles(sorted(set(map(folder, inner))), edges)), found


def test_the_table_names_every_layer():
    found = {module.split(".")[0] for module in MODULES}
    assert found - {"__init__", "__main__"} == set(LEVELS)


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    for path in SOURCE.rglob("__init__.py"):
        assert ".".join(["cl2cuda", *path.relative_to(SOURCE).parts[:-1]]) in listed["packages"]


@pytest.mark.parametrize("target", ["cuda", "c"])
def test_translating_imports_no_array_or_device_library(target):
    script = f"""
import sys, cl2cuda
cl2cuda.translate("kernel void k(global int *p) {{ atomic_inc(p); }}", "{target}")
print(sorted({{"numpy", "cupy", "pyopencl"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
