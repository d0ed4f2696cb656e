"""What a kernel reads and writes decides what is copied, and what may be reordered."""

import pytest

from cl2cuda.analysis.info import Info
from cl2cuda.translation import analyse


def uses(body, before=""):
    source = f"{before} kernel void k(global int *a, global int *b, int n) {{ {body} }}"
    parameters = Info(analyse(source)).signatures["k"].parameters[:2]
    return tuple("r" * p.reads + "w" * p.writes + "a" * p.atomic for p in parameters)


@pytest.mark.parametrize(
    ("body", "before", "wanted"),
    [
        ("a[0] = b[0];", "", ("w", "r")),
        ("a[b[0]]++;", "", ("rw", "r")),
        ("global int *p = &a[1]; n = sizeof *b;", "", ("", "")),
        ("atomic_inc(b);", "", ("", "rwa")),
        ("*(n ? a : b + 1) = 0;", "", ("w", "w")),
        ("*second(a, b) = 0;", "global int *second(global int *x, global int *y) { return y; }",
         ("", "w")),
        ("struct { global int *p; } s = { a }; *s.p = *b;", "", ("w", "r")),
        ("*(global int *)((size_t)b + 4) = 0;", "", ("", "w")),
        ("global int *p = a, **to = &p; *to = b; *p = 0;", "", ("w", "w")),
        ("n = vload2(0, a).x; ((global int4 *)b)->xy = 0;", "", ("r", "w")),
    ],
)  # fmt: skip
def test_reads_and_writes_follow_pointers(body, before, wanted):
    assert uses(body, before) == wanted
