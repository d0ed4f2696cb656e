import pytest
from frontend.marked import assert_reports, cases, diagnostics, in_kernel

from cl2cuda import frontend
from cl2cuda.language import tree
from cl2cuda.language.walk import walk

IN_A_KERNEL = """
n = 1 @2;
expected ';' before '2'

n = @1
n = 2;
expected ';' after '1'

n = (1 + 2@;
expected ')' before ';'

n = 1 + @;
expected an expression before ';'

p[1@;
expected ']' before ';'

int local @= 1;
expected a name before '='

v.@(x) = 0;
expected a name before '('

if @n) n = 0;
expected '(' before 'n'

do n++; @until (n);
expected 'while' before 'until'

n = 1 @` 2;
stray '`' in the program

int (@^twice)(int);
blocks ('^') are not supported

int @inner(void) { return 1; }
a function cannot be defined inside another
"""


@pytest.mark.parametrize(("body", "message"), cases(IN_A_KERNEL))
def test_a_syntax_error_says_what_was_expected(body, message):
    assert_reports(in_kernel(body), message)


def test_the_end_of_a_truncated_file_is_reported_once():
    assert_reports("kernel void k() { if (1) { int a = 1@;", "expected '}' at the end of the input")


def test_parsing_goes_on_after_each_faulty_statement_and_function():
    source = "void f( {\n}\nvoid g() {\nint a = ;\na = 1;\nb = 2;\nfor (;;) { a = (; }\n}\n"
    assert sorted(d.line for d in diagnostics(source)) == [1, 4, 6, 7]


def test_a_typedef_is_a_type_only_in_its_scope():
    source = """
        typedef int t;
        int product(int t, int u) { return t * u; }
        int pointer(int u) { t *p = &u; { int t = 2; u = (t) * *p; } return (t) * p; }
    """
    assert diagnostics(source) == []


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("(int2)(n, n)", [tree.VectorLiteral, tree.Name, tree.Name]),
        ("(int2)((n, n))", [tree.VectorLiteral, tree.Paren, tree.Comma, tree.Name, tree.Name]),
        ("(int2)(n, n).y", [tree.Swizzle, tree.VectorLiteral, tree.Name, tree.Name]),
        ("(int2)(n)[n]", [tree.Index, tree.VectorLiteral, tree.Name, tree.Name]),
        ("(int2)m.y", [tree.Cast, tree.Swizzle, tree.Name]),
        ("(int)(m).y", [tree.Cast, tree.Swizzle, tree.Paren, tree.Name]),
        ("(int2){n, n}.y", [tree.Swizzle, tree.CompoundLiteral, tree.InitList, *[tree.Name] * 2]),
    ],
)
def test_vector_literals_are_told_from_casts(text, shape):
    (statement,) = frontend.check_source(in_kernel(f"{text};")).kernels[0].body.statements
    assert [type(node) for node in walk(statement.expr)] == shape


def test_every_node_spans_its_own_tokens():
    program = frontend.check_source(in_kernel("p[n++] = min(m.x, 1) ? (int2)(n).y : -n * (n, 2);"))
    nodes = walk(program.kernels[0].body.statements[0].expr)
    assert ["".join(t.text for t in program.tokens[slice(*node.span)]) for node in nodes] == [
        "p[n++]=min(m.x,1)?(int2)(n).y:-n*(n,2)",
        *("p[n++]", "p", "n++", "n"),
        "min(m.x,1)?(int2)(n).y:-n*(n,2)",
        *("min(m.x,1)", "m.x", "m", "1"),
        *("(int2)(n).y", "(int2)(n)", "n"),
        *("-n*(n,2)", "-n", "n", "(n,2)", "n,2", "n", "2"),
    ]


def test_unroll_hints_reach_their_loops():
    body = """
        #pragma unroll
        for (;;) ;
        if (n)
            #pragma unroll 4
            while (n) n--;
        __attribute__((opencl_unroll_hint(2 * 4))) do n++; while (n);
        for (;;) ;
    """
    loops = walk(frontend.check_source(in_kernel(body)).kernels[0].body)
    assert [loop.unroll for loop in loops if isinstance(loop, tree.Loop)] == [0, 4, 8, None]
