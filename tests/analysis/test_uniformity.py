"""A value that is wrongly called uniform would be computed once for a whole group."""

import pytest

from cl2cuda.analysis.uniformity import Uniformity
from cl2cuda.translation import analyse


def is_uniform(body, scope="work_group"):
    """Whether `x` is the same for all work-items after the body."""
    program = analyse(
        f"""
    int own(void) {{ return get_local_id(0); }}
    int twice(int v) {{ return 2 * v; }}
    kernel void k(global int *p, int n) {{ int id = get_local_id(0), x = 0; {body}; x; }}""",
        "-w",
    )
    block = program.kernels[0].body
    return Uniformity(block, scope=scope).is_uniform(block.statements[-1].expr)


@pytest.mark.parametrize(
    "body",
    [
        "x = p[n] + get_group_id(0) + twice(n)",
        "if (n > 3) x = 1",
        "for (int k = 0; k < n; k++) { if (id == k) p[k] = 0; x += k; }",
        "if (id > n) return; x = n",
        "switch (n) { case 1: x = 2; break; default: x = 3; }",
    ],
)
def test_uniform(body):
    assert is_uniform(body)


@pytest.mark.parametrize(
    "body",
    [
        "x = p[id]",
        "x = own()",
        "x = atomic_inc(p)",
        "x = *(volatile global int *)p",
        "if (id) x = 1",
        "id && x++",
        "while (x < id) x++",
        "for (int k = 0; k < n; k++) { x++; if (k == id) break; }",
        "for (int k = 0; k < n; k++) { if (k == id) continue; x++; }",
        "for (int k = 0, y = 0; k < n; k++) { x = y; y = id; }",
        "if (id) goto end; x = 1; end:",
        "again: x++; if (x < id) goto again",
        "switch (id) { case 1: x = 2; }",
        "int *to = &x; *to = id",
    ],
)
def test_varying(body):
    assert not is_uniform(body)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("x = get_sub_group_id()", True),
        ("while (sub_group_any(id > x)) x++", True),
        ("x = sub_group_broadcast(id, n)", True),
        ("x = sub_group_broadcast(n, id)", False),
        ("x = sub_group_scan_inclusive_add(n)", False),
        ("if (id) x = sub_group_reduce_add(n)", False),
    ],
)
def test_more_is_uniform_in_a_sub_group(body, wanted):
    assert (is_uniform(body, "sub_group"), is_uniform(body)) == (wanted, False)
