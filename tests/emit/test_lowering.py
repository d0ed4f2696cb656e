"""The shared pass leaves only expressions that C can spell."""

import pytest

from cl2cuda.emit.dialect import C
from cl2cuda.emit.printer import Printer
from cl2cuda.emit.style import Style
from cl2cuda.layout.indentation import plain
from cl2cuda.lower.expressions import lower_expressions
from cl2cuda.lower.helpers import HelperCalls
from cl2cuda.translation import analyse


def lowered(statement):
    program = analyse(f"void f(int a, int n, float4 v, float2 w) {{ {statement} }}", "-w")
    printer = Printer(program, C, None, Style())
    body = HelperCalls().lower(lower_expressions(program.functions[0].body))
    text = plain(printer.finish([printer.statement(body)]), program, line_directives=False)
    return " ".join(text.split()[1:-1])


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("a = a << n;", "a = a << (n & 31);"),
        ("a >>= 33;", "a >>= (33 & 31);"),
        ("a = a << 31 << (n & 7) * 4;", "a = a << 31 << (n & 7) * 4;"),
        ("a = a << (n & 7) * 5;", "a = a << ((n & 7) * 5 & 31);"),
        ("a = a ?: n;", "a = a ? a : n;"),
        ("v.wz.yx[0] = 1;", "v.z = 1;"),
        ("v[n] = 1;", "((cl_float *)&v)[n] = 1;"),
        ("v.zx = w;", "({ cl_float2 lanes = w; v.z = lanes.x; v.x = lanes.y; });"),
        ("v += v;", "v = cl_add_float4(v, v);"),
        ('printf("%v2hlF", w);', 'printf("%F,%F", w.x, w.y);'),
        ('a = printf("%hhd", n);', 'a = (printf("%d", (cl_char)n), 0);'),
    ],
)
def test_what_c_lacks_is_rewritten(statement, expected):
    assert lowered(statement) == expected
