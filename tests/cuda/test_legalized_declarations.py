"""Declarations that C has and C++ lacks. Each case gives `*out` a value, with `n` = 1."""

import pytest

import cl2cuda
from support import compile_with, compile_with_nvrtc, run, zeros

TABLE = "constant int table[2][2] = { { 1, 2 }, { 3, 4 } }; constant int *constant m = "
LIST = "typedef struct { char count; int items[]; } list;"
CASES = {
    "one past a row": (TABLE + "table[0] + 2;", "m[-n]", 2),
    "a cast": (TABLE + "(constant int *)table;", "m[n + 2]", 4),
    "before its array": (TABLE + "*table - 1;", "m[n] + 10 * table[n][n] + sizeof table", 57),
    "after its array": (TABLE + "&table[3][0];", "m[-3 * n] + (m - table[1])", 8),
    "moved after a cast": (TABLE + "(constant int *)((constant char *)table + 8);", "m[n]", 4),
    "null from a product that wraps": (TABLE + "2 * INT_MIN;", "!m", 1),
    "into a string": ('constant char *constant m = "abcd" + 2;', "m[n]", 100),
    "into a table of addresses": (
        """constant int a = 5, b = 6; constant int *constant all[] = { &a, &b };
        constant int *constant *constant m = all - 1;""",
        "*m[n + 1] + 10 * *all[0]",
        56,
    ),
    "a union's second member": (
        """constant int a[] = { 5, 6 };
        constant struct { char c; union { int i; constant int *p; } u; float f; }
            s = { 7, { .p = a + 1 }, 2.0f }, *constant m = &s;""",
        "*m->u.p + 10 * s.c + 100 * (int)s.f",
        276,
    ),
    "a value that needs what comes between": (
        "extern constant int late[]; constant int *constant m = late; enum { N = 3 };"
        "constant int late[] = { 1, N };",
        "m[n]",
        3,
    ),
    "declared before its type is complete": (
        "extern constant struct s x; struct s { int a, b; }; constant struct s x = {3, 4};",
        "x.b",
        4,
    ),
    "a flexible array": (
        LIST + "constant int words[] = { 2, 5, 7 };",
        "((constant list *)words)->items[n] + 10 * sizeof(list) + 100 * __alignof__(list)",
        447,
    ),
    "a flexible array of an unnamed type": (
        """struct shape { int n; struct {} none; union { int x; long y; } points[]; };
        constant long words[] = { 2, 5, 7 };""",
        "((constant struct shape *)words)->points[n].x + 10 * sizeof(struct shape)",
        87,
    ),
    "its address and its size": (
        LIST + "constant int words[] = { 2, 5, 7 };",
        "(*&((constant list *)words)->items)[0] + 10 * sizeof ((list *)0)->items[0]",
        45,
    ),
    "an empty array between members": (
        "constant struct { char a; long gap[0]; char b; } s = { 1, .b = 2 };",
        "s.b + 10 * sizeof s + 1000 * (&s.b - &s.a)",
        8162,
    ),
    "the size of what C++ cannot compute": (
        "",
        "sizeof *(global short *)((global void *)out + 2) + sizeof out[get_global_id(0)]",
        6,
    ),
    "a function that nothing reaches": (
        "int absent(int); extern constant int far[]; int unused(void) { return absent(*far); }",
        "n",
        1,
    ),
    "recursion": (
        """int odd(int n); __attribute__((always_inline)) int even(int n) {
            return n ? 2 * odd(n - 1) + get_global_id(0) : 1; }
        int odd(int n) { return n ? even(n - 1) / 2 + 1 : 0; }""",
        "even(100 * n)",
        100,
    ),
}


def source_of(name):
    before, value, _ = CASES[name]
    return f"{before}\nkernel void k(global int *out, int n) {{ *out = {value}; }}"


@pytest.mark.parametrize("name", CASES)
def test_nvrtc_takes_it(name):
    assert ".entry k(" in compile_with_nvrtc(cl2cuda.translate(source_of(name)).code)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_nvcc_takes_it(name):
    assert "error" not in compile_with(["nvcc"], cl2cuda.translate(source_of(name)).code, ".cu")


@pytest.mark.parametrize("name", CASES)
def test_it_gives_the_value(device, name):
    assert run(device, source_of(name), zeros(1), 1, options="-w")[0] == CASES[name][2]


def test_an_address_that_leaves_a_string_is_refused():
    with pytest.raises(cl2cuda.CompileError, match=r":1:29: error: CUDA cannot initialise"):
        cl2cuda.translate('constant char *constant m = "abcd" - 1;')


def test_a_ring_of_addresses_is_refused():
    ring = """struct node { int v; constant struct node *next; }; extern constant struct node b;
    constant struct node a = { 1, &b }, b = { 2, &a };"""
    with pytest.raises(cl2cuda.CompileError, match=r":2:\d+: error: .* back to it"):
        cl2cuda.translate(ring)


def test_a_variable_that_is_used_before_its_type_is_complete_is_refused():
    source = """extern constant struct s x; constant void *first(void) { return &x; }
    struct s { int n; }; constant struct s x = { 3 };"""
    with pytest.raises(cl2cuda.CompileError, match=r":1:66: error: .* to be complete"):
        cl2cuda.translate(source)
