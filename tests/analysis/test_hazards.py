import pytest

import cl2cuda

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
ID = "int i = get_local_id(0);"


def warned_lines(body, helpers=""):
    head = "kernel void k(volatile local int *t, volatile local int *u, local int *plain) {"
    unit = cl2cuda.translate(f"{helpers}{head} {ID}\n{body}\n}}")
    assert all(warning.name == "lock-step" for warning in unit.diagnostics)
    return [warning.line for warning in unit.diagnostics]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("if (i < 64) {\nt[i] += t[i + 64];\nt[i] += t[i + 32];\nt[i] += t[i + 16]; }", 4),
        ("if (i <= 63) t[i] += t[i + 64];\nif (i < 32) t[i] += t[i + 32];", 3),
        ("if (i < 64) for (int s = 64; s; s /= 2)\nt[i] += t[i + s];", 3),
        ("volatile local int *v = plain;\nif (i < 64) v[i] = 1;\nu[0] = v[i ^ 32];", 4),
        ("if (i < 64) t[i] = 1;\nmem_fence(CLK_LOCAL_MEM_FENCE);\nu[0] = t[0];", 4),
        ("switch (i) { default: if (i < 64) t[i] = 1;\nu[0] = t[0]; }", 3),
    ],
)
def test_an_exchange_between_warps_with_no_barrier_gets_one_warning(body, line):
    assert warned_lines(body) == [line]


def test_the_exchange_may_be_in_a_helper():
    steps = "if (i < 64) {\nv[i] += v[i + 64];\nv[i] += v[i + 32]; }"
    helper = f"void tail(volatile local int *v) {{ {ID} {steps}\n}}"
    assert warned_lines("tail(plain);", helper) == [3]


@pytest.mark.parametrize(
    "body",
    [
        "if (i < 32) { t[i] += t[i + 32]; t[i] += t[i + 16]; }",
        "if (i < 64) { if (i < 32) t[i] += t[i + 32]; if (i < 16) t[i] += t[i + 16]; }",
        f"if (i < 64) t[i] = 1; {BARRIER} u[0] = t[0];",
        f"for (int s = 16; s; s /= 2) {{ if (i < 64) t[i] += t[i + 64]; {BARRIER} }}",
        "if (i < 64) { t[i] = 1; t[i] += 2; }",
        "if (i < 64) { t[i] = 1; plain[0] = u[0]; }",
        "if (i < 64) t[i] = 1; else u[0] = t[0];",
        "if (i < 64) { atomic_inc(t); atomic_add(t + 1, 2); }",
    ],
)
def test_code_that_needs_no_more_lock_step_than_a_warp_has_gets_none(body):
    assert warned_lines(body) == []
