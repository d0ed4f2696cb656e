"""Small programs in which an `@` stands before the token that a diagnostic must point at."""

import subprocess

import pytest

from cl2cuda import CompileError, frontend

PARAMETERS = "global int *p, local int *l, constant int *c, int n, float x, float4 v, int4 m"


def in_kernel(body):
    return f"kernel void k({PARAMETERS})\n{{\n{body}\n}}\n"


def diagnostics(source, options=""):
    try:
        return frontend.check_source(source, options).diagnostics
    except CompileError as error:
        return error.diagnostics


def assert_reports(marked, message, options="", severity="error"):
    """The program gets this diagnostic, at the mark, and no other."""
    before = marked[: marked.index("@")]
    place = before.count("\n") + 1, len(before) - before.rfind("\n")
    found = diagnostics(marked.replace("@", "", 1), options)
    assert [(d.severity, d.message, (d.line, d.column)) for d in found] == [
        (severity, message, place)
    ]


def cases(table):
    """Pairs from paragraphs: a program, and on the last line its message."""
    pairs = [paragraph.rpartition("\n")[::2] for paragraph in table.strip().split("\n\n")]
    return [pytest.param(source, message, id=source[:60]) for source, message in pairs]


def clang_accepts(source, options=""):
    command = ["clang", "-x", "cl", "-cl-std=CL1.2", "--target=spir64", "-fsyntax-only"]
    try:
        done = subprocess.run(
            [*command, *options.split(), "-"], input=source.encode(), capture_output=True
        )
    except FileNotFoundError:
        pytest.skip("clang is not installed")
    return done.returncode == 0
