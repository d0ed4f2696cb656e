import pytest

import cl2cuda

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def warned_lines(body, helpers=""):
    head = "kernel void k(volatile local int *t, volatile local int *u, local int *plain, int i) {"
    unit = cl2cuda.translate(f"{helpers}{head}\n{body}\n}}", options="-cl-std=CL3.0")
    assert all(warning.name == "lock-step" for warning in unit.diagnostics)
    return [warning.line for warning in unit.diagnostics]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("if (i < 32) {\nt[i] += t[i + 32];\nt[i] += t[i + 16];\n}", 4),
        ("for (int s = 16; s; s /= 2)\nt[i] += t[i + s];", 3),
        ("volatile local int *v = plain;\nv[i] = 1;\ni = v[i ^ 1];", 4),
        ("t[i] = 1;\nmem_fence(CLK_LOCAL_MEM_FENCE);\ni = t[0];", 4),
        ("switch (i) { default: t[i] = 1;\ni = t[0]; }", 3),
        (f"if (i) {{ {BARRIER} t[i] = 1;\ni = t[0]; }}", 3),
    ],
)
def test_an_exchange_with_no_barrier_gets_one_warning(body, line):
    assert warned_lines(body) == [line]


def test_the_exchange_may_be_in_a_helper():
    helper = "void tail(volatile local int *v, int i) {\nv[i] += v[i + 2];\nv[i] += v[i + 1];\n}"
    assert warned_lines("tail(plain, i);", helper) == [3]


@pytest.mark.parametrize(
    "body",
    [
        f"t[i] = 1; {BARRIER} i = t[0];",
        f"for (int s = 16; s; s /= 2) {{ if (i < s) t[i] += t[i + s]; {BARRIER} }}",
        "t[i] = 1; sub_group_barrier(CLK_LOCAL_MEM_FENCE); i = t[0];",
        "t[i] = 1; t[i] += 2;",
        "t[i] = 1; i = u[0];",
        "if (get_group_id(0)) t[i] = 1; else i = t[0];",
        "atomic_inc(t); atomic_add(t + 1, 2);",
    ],
)
def test_code_that_does_not_rely_on_lock_step_gets_none(body):
    assert warned_lines(body) == []


def test_a_built_program_has_the_warning():
    source = "kernel void k(volatile local int *t, int i) { t[i] = 1; i = t[0]; }"
    assert [d.name for d in cl2cuda.build(source, device="cpu").diagnostics] == ["lock-step"]
