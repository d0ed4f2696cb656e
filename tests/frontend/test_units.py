"""Separate compilation, headers in memory, and large programs checked on demand."""

import pytest

import cl2cuda
from cl2cuda import CompileError
from cl2cuda.frontend import Source, check_source, link_sources, pruning
from cl2cuda.runtime.modules import Modules
from cl2cuda.toolchain.recipe import Recipe
from support import zeros

SHARED = """
typedef struct box { int w, h; global struct box *next; } box;
box grown(box b, int by);
int area(const box *b);
inline int twice(int x) { return 2 * x; }
constant sampler_t nearest = CLK_FILTER_NEAREST;
extern constant box unit;
extern constant int table[];
kernel void fill(global int *p, int n);
"""
MAIN = """
struct own { char c; };
static int helper(void) { return sizeof(struct own) * N; }
constant int *constant second = table + 1;
kernel void k(global int *p)
{
    box b = grown(unit, twice(*second));
    p[0] = area(&b) + helper();
    fill(p + 1, table[0]);
}
"""
LIBRARY = """
struct own { long l; };
static int helper(void) { return sizeof(struct own) * N; }
constant box unit = {1, 2};
constant int table[] = {5, 3};
box grown(box b, int by) { b.w += by; b.h += twice(by); return b; }
int area(const box *b) { return b->w * b->h; }
kernel void fill(global int *p, int n) { p[0] = n + helper(); }
"""


def linked(*texts, **how):
    return link_sources([Source(text, "", f"{k}.cl") for k, text in enumerate(texts)], **how)


def faults(*texts, **how):
    with pytest.raises(CompileError) as caught:
        linked(*texts, **how)
    return [(fault.file, fault.column, fault.message) for fault in caught.value.diagnostics]


def test_units_share_external_names_and_nothing_else(device):
    units = Recipe(SHARED + MAIN, "-DN=1000", None), Recipe(SHARED + LIBRARY, "-DN=10", None)
    program = cl2cuda.Program(Modules(Recipe("", "", None, units=units), device, False))
    assert sorted(program.kernels) == ["fill", "k"]
    out = zeros(2)
    program.k(1, None, out)
    cl2cuda.synchronize()
    assert out.tolist() == [(1 + 6) * (2 + 12) + 1000, 5 + 80]


def test_an_option_that_loosens_results_needs_every_unit():
    fast, plain = Source("", "-cl-fast-relaxed-math"), Source("", "-cl-mad-enable")
    options = link_sources([plain, fast]).options
    assert options.mad_enable and not options.unsafe_math


CALLER = "int f(int); kernel void k(global int *p) { *p = f(1); }"
CLASH = "is declared with another type than it is defined with"


@pytest.mark.parametrize(
    ("texts", "fault"),
    [
        ([CALLER, "static int f(int x) { return x; }"], ("0.cl", 49, "'f' is declared but never")),
        ([CALLER, "int g(); int f(int x) { return g(); }"], ("1.cl", 32, "'g' is declared but")),
        ([CALLER, "int f(float x) { return x; }"], ("0.cl", 5, f"'f' {CLASH}")),
        (["extern constant int a;", "constant float a = 1;"], ("0.cl", 21, f"'a' {CLASH}")),
        (
            [
                "struct s { int a; }; void f(struct s);",
                "struct s { long a; }; void f(struct s x) {}",
            ],
            ("0.cl", 27, f"'f' {CLASH}"),
        ),
        (["kernel void k() {}", "kernel void k() {}"], ("1.cl", 13, "'k' is defined twice")),
        (["#define A 1", "constant int a = A;"], ("1.cl", 18, "undeclared name 'A'")),
    ],
)
def test_a_fault_of_linking_is_placed(texts, fault):
    ((file, column, message),) = faults(*texts)
    assert (file, column) == fault[:2] and message.startswith(fault[2])


def test_a_unit_alone_may_lack_definitions():
    assert check_source(CALLER, partial=True).diagnostics == []


def test_headers_in_memory_include_one_another():
    files = {
        "/<headers>/dir/a.h": b'#include "../b.h"\n#include "./c.h"',
        "/<headers>/b.h": b"#define B 2",
        "/<headers>/dir/c.h": b"#define C 3",
    }
    source = '#include "dir/a.h"\n_Static_assert(B * C == 6, "");'
    assert check_source(source, "-I /<headers>", files=files).diagnostics == []


LARGE = """
int broken(void);
int broken(void) { _Pragma("OPENCL EXTENSION cl_khr_fp16 : enable") _Pragma("unroll") oops }
struct __attribute__((packed)) { char c; } constant one = {1}, two = {2};
struct pair { int a; } pair_of(int a) { return (struct pair){a}; }
static int __attribute__((noinline)) leaf(void) __attribute__((const)) { return two.c; }
int middle(void) { struct pair p = {leaf()}; half h = p.a; return h; }
"""


def test_on_demand_a_large_program_keeps_what_kernels_reach(monkeypatch):
    kernel = "int middle(void); kernel void k(global int *p) { *p = middle(); }"
    assert faults(LARGE, kernel, on_demand=True)
    monkeypatch.setattr(pruning, "LARGE", 100)
    program = linked(LARGE, kernel, on_demand=True)
    assert program.diagnostics == []
    assert {function.name for function in program.functions} == {"pair_of", "leaf", "middle", "k"}
    assert faults(LARGE, "int broken(void); kernel void k() { broken(); }", on_demand=True)
