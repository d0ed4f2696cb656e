import pytest

from cl2cuda.analysis.info import Info
from cl2cuda.language import tree
from cl2cuda.language.walk import children
from cl2cuda.translation import analyse

HELPERS = """
int same(int v) { return v; }
void put(int *to, int v) { *to = v; }
"""


def product_reaches_x(body, through=lambda expr: ()):
    head = "kernel void k(global int *p, global int *q, int n)"
    program = analyse(f"{HELPERS} {head} {{ int x = 0, y = 0; {body}; x; }}", "-w")
    (kernel,) = program.kernels
    search = Info(program).flow(kernel).search(lambda e: getattr(e, "op", "") == "*", through)
    return search(kernel.body.statements[-1].expr)


@pytest.mark.parametrize(
    "body",
    [
        "x = n * n",
        "x = y; y = x; y = n ? 1 : (short)(n * n)",
        "x = same(n * n)",
        "put(&x, n * n)",
        "p[1] = n * n; x = *(p + n)",
        "int a[2] = { 1, n * n }; x = a[y]",
        "x = ((int2)(n * n, 0)).y",
        "vstore2((int2)(n * n), 0, p); x = p[0]",
        "struct { int *to; } s = { &x }; *s.to = n * n",
        "x = ({ y = n * n; y; })",
    ],
)
def test_a_value_travels_through_variables_calls_and_memory(body):
    assert product_reaches_x(body)


@pytest.mark.parametrize(
    "body", ["y = n * n", "x = p[n * n]", "p[0] = n * n; x = q[0]", "put(&y, n * n)"]
)
def test_and_nowhere_else(body):
    assert not product_reaches_x(body)


def test_it_passes_an_operation_only_if_asked_to():
    def sums(expr):
        return children(expr) if isinstance(expr, tree.Binary | tree.Assign) else ()

    body = "y += n * n; x = y + 1"
    assert not product_reaches_x(body)
    assert product_reaches_x(body, sums)
