"""Beside a value above INT_MAX, an enumerator is cast only where C++ would compute otherwise."""

import pytest

import cl2cuda
from support import compile_with_nvrtc

ENUM = "enum { LOW = 1, MASK = 0xFF, BOTH = LOW | 2, TOP = 0x80000000 };"


def translated(line):
    head = "int twice(int n) { return 2 * n; }\nkernel void k(global int *p, int n, uint u)"
    code = cl2cuda.translate(f"{ENUM}\n{head}\n{{\n    {line}\n}}\n").code
    compile_with_nvrtc(code)
    assert ENUM.replace("enum", "enum : unsigned int") in code
    return code


@pytest.mark.parametrize(
    "line",
    [
        "switch (n & MASK) { case LOW: case BOTH + 1: *p = 1; }",
        "if (n == LOW || (n & MASK) != BOTH) *p = LOW;",
        "if (n & (LOW | BOTH)) *p |= MASK;",
        "p[LOW] = twice(n ? LOW : BOTH);",
        "int a[2] = { LOW, BOTH }, b = n & MASK; *p = a[n] + b;",
        "*p = (u & MASK) + (n >> LOW) + (short)MASK + 0.5f * BOTH;",
    ],
)
def test_no_cast_where_only_the_value_counts(line):
    assert f"    {line}\n" in translated(line)


@pytest.mark.parametrize(
    ("opencl", "cuda"),
    [
        ("*p = n < LOW;", "*p = n < (int)LOW;"),
        ("*p /= BOTH;", "*p /= (int)BOTH;"),
        ("*p = (n & MASK) / -2;", "*p = (n & (int)MASK) / -2;"),
        ("*p = (LOW ?: n) < 0;", "*p = ((int)LOW ? (int)LOW : n) < 0;"),
        ("*p = max(n, LOW);", "*p = max(n, (int)LOW);"),
        ("switch (n & MASK) { case -1: *p = 1; }", "switch (n & (int)MASK) { case -1: *p = 1; }"),
    ],
)
def test_a_cast_where_unsigned_would_differ(opencl, cuda):
    assert f"    {cuda}\n" in translated(opencl)
