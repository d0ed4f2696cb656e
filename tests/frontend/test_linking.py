"""Names without a definition, recursion, and constant formats of `printf`."""

import pytest
from frontend.marked import assert_reports, diagnostics

from cl2cuda import frontend
from cl2cuda.language import tree
from cl2cuda.language.walk import walk
from support import run, zeros

MISSING = "int missing(int); extern constant int table[]; int wraps(int n) { return @missing(n); }"


def test_a_definition_is_needed_only_where_a_kernel_can_reach_it(device):
    source = f"""{MISSING.replace("@", "")}
        #define DEBUG 0
        extern constant struct never unknown;
        int unused(void) {{ return table[1]; }}
        kernel void k(global int *p)
        {{
            if (DEBUG) p[0] = wraps(1); else p[0] = 7;
            p[1] = DEBUG ? missing(2) : sizeof missing(3);
            p[2] = !DEBUG || missing(4);
        }}"""
    assert run(device, source, zeros(3)).tolist() == [7, 4, 1]


@pytest.mark.parametrize("body", ["if (n) wraps(1);", "goto in; if (0) { in: wraps(1); }"])
def test_a_call_that_may_run_needs_a_definition(body):
    source = f"{MISSING} kernel void k(int n) {{ {body} }}"
    assert_reports(source, "'missing' is declared but never defined")


def test_recursion_is_an_error_only_under_strict():
    source = "int f(int); int g(int n) { return f(n); } int f(int n) { return @g(n); }"
    message = "OpenCL C has no recursion, and 'g' calls 'f' calls 'g'"
    assert_reports(source, message, severity="warning")
    assert_reports(source, message, "--strict")


@pytest.mark.parametrize(
    ("written", "formats"),
    [
        ('WIDE ? "%8d" : "%d"', [b"%8d"]),
        ('"..%d" + 2', [b"%d"]),
        ("&name[WIDE]", [b"=%d"]),
        ("table[!WIDE]", [b"%x"]),
        ('n ? "%d" : n > 1 ? "%u" : name', [b"%d", b"%u", b"n=%d"]),
    ],
)
def test_a_format_is_any_constant_string_or_a_choice_of_them(written, formats):
    source = f"""
        #define WIDE 1
        constant char name[] = "n=%d", *constant table[] = {{"%x", "%o"}};
        kernel void k(int n) {{ printf({written}, n); }}"""
    assert diagnostics(source) == []
    (kernel,) = frontend.check_source(source).kernels
    assert [node.value for node in walk(kernel.body) if isinstance(node, tree.String)] == formats
