"""The library declares OpenCL's API itself. Here that is compared with Khronos's headers."""

import re
import shutil
import subprocess

import pytest

from cl2cuda.icd.install import SOURCES
from support import ROOT, compile_with

OWN = (SOURCES / "opencl.h").read_text("utf-8")
FUNCTIONS = re.findall(r"F\((\w+)|ABSENT", (SOURCES / "functions.h").read_text("utf-8"))
KHRONOS = """#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include <CL/cl_icd.h>
#include <stddef.h>
"""


def test_numbers_and_the_dispatch_table_are_khronos_s(khronos):
    numbers = re.findall(r"(CL_\w+) = (-?\w+)", OWN)
    checks = [
        f'#ifdef {name}\n_Static_assert({name} == {n}, "{name}");\n#endif' for name, n in numbers
    ]
    checks += [
        f'_Static_assert(offsetof(cl_icd_dispatch, {name}) == {8 * index}, "{name}");'
        for index, name in enumerate(FUNCTIONS)
        if name
    ]
    assert len(numbers) > 300 and FUNCTIONS[-1] == "clSetContextDestructorCallback"
    compile_with(["cc"], KHRONOS + "\n".join(checks), ".c")


def widths(text):
    """For each function, the size of its result and of each parameter, as clang lays them out."""
    heads = re.findall(r"^(?:define|declare) [\w ]*?(\S+) @(cl[A-Z]\w+)\((.*)\)", text, re.M)
    found = {}
    for result, name, parameters in heads:
        flat = re.sub(r"\w+\**( \([^()]*\)\*)", "ptr", parameters)  # pointers to functions
        kinds = [result, *(parameter.split()[0] for parameter in flat.split(", ") if parameter)]
        found[name] = [kind if kind in ("i32", "void") else "i64" for kind in kinds]
    return found


def test_each_function_takes_what_khronos_declares(khronos):
    def compiled(*arguments, source=None):
        command = ["clang", "-S", "-emit-llvm", "-w", "-o-", "-D_GNU_SOURCE", *arguments]
        return subprocess.check_output(command, input=source, text=True)

    if not shutil.which("clang"):
        pytest.skip("clang is not installed")
    names = [name for name in FUNCTIONS if name]
    theirs = widths(compiled("-xc", "-", source=f"{KHRONOS}void *all[] = {{{', '.join(names)}}};"))
    ours = {}
    for source in SOURCES.glob("*.c"):
        text = compiled(f"-I{ROOT / 'templates'}", source)
        ours |= widths("\n".join(line for line in text.splitlines() if line.startswith("define")))
    assert {name: ours[name] for name in names} == {name: theirs[name] for name in names}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_library_compiles_with_no_warning(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    flags = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    subprocess.run([compiler, *flags, f"-I{ROOT / 'templates'}", *SOURCES.glob("*.c")], check=True)
