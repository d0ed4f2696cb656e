"""The types, conversions and overloads that the checker puts in the tree."""

import math

import pytest
from frontend.marked import clang_accepts, in_kernel

from cl2cuda import frontend
from cl2cuda.language import tree
from cl2cuda.language.folding import fold
from cl2cuda.language.types import Scalar
from cl2cuda.language.walk import walk

LOCALS = """
    char b; uchar ub; uint u; long g; double d; char4 b4; float3 t; bool yes; int a[3][2];
    enum { ONE = 1 } positive; enum { MINUS = -1 } negative;
"""
TYPES = {
    "2147483647": "int",
    "2147483648": "long",
    "0x80000000": "uint",
    "0x100000000": "long",
    "0xffffffffffffffff": "ulong",
    "1lu": "ulong",
    "1.0": "double",
    "0x1p0f": "float",
    "'a'": "int",
    "true": "bool",
    "b + ub": "int",
    "-ub": "int",
    "n + u": "uint",
    "u + g": "long",
    "g + x": "float",
    "x * d": "double",
    "b << g": "int",
    "b += d": "char",
    "yes ? b : b": "int",
    "b4 + b": "char4",
    "b4 << n": "char4",
    "v < x": "int4",
    "!b4": "char4",
    "(double2)d == d": "long2",
    "m ? x : n": "float4",
    "t.hi": "float2",
    "v.s012.odd.y": "float",
    "p - p": "long",
    "sizeof b": "ulong",
    "ONE": "int",
    "positive + 0": "uint",
    "negative + 0": "int",
    "abs(b)": "uchar",
    "min(b + 1, n)": "int",
    "pow(x, 2)": "float",
    "pow(v, x)": "float4",
    "max(v, 0)": "float4",
    "fabs(d)": "double",
    "isnan(d)": "int",
    "upsample(b, ub)": "short",
    "vload3(0, c)": "int3",
    "atomic_add((global uint *)p, 1)": "uint",
    "_Generic(x, int: b, float: u, default: d)": "uint",
}


def expression(text, options=""):
    program = frontend.check_source(in_kernel(f"{LOCALS}\n{text};"), options)
    return program.kernels[0].body.statements[-1].expr


def initializer(declaration):
    return (
        frontend.check_source(in_kernel(declaration)).kernels[0].body.statements[-1].declarators[0]
    )


def contents(item):
    """An initialiser as nested dictionaries by position."""
    if isinstance(item, tree.InitList):
        return dict(zip(item.positions, map(contents, item.items), strict=True))
    return item.value if isinstance(item, tree.String) else fold(item)


@pytest.mark.parametrize(("text", "name"), TYPES.items())
def test_an_expression_has_its_specified_type(text, name):
    assert expression(text).type.name == name


def test_clang_gives_the_same_types():
    checks = [f'_Static_assert(_Generic(({e}), {t}: 1), "");' for e, t in TYPES.items()]
    assert clang_accepts(in_kernel(LOCALS + "\n".join(checks)))


@pytest.mark.parametrize(
    ("text", "options", "described"),
    [
        ("&a[1]", "", "int (*)[2]"),
        ("a[1]", "", "int *"),
        ("&p[1]", "", "__global int *"),
        ('"text"', "", "__constant char *"),
        ("n ? p : NULL", "", "__global int *"),
        ("n ? (global const int *)p : (global void *)p", "", "__global const void *"),
        ("to_local((const float *)l)", "-cl-std=CL2.0", "__local const float *"),
        ("1.0", "-cl-single-precision-constant", "float"),
    ],
)
def test_types_keep_their_qualifiers_and_address_spaces(text, options, described):
    assert str(expression(text, options).type) == described


@pytest.mark.parametrize(
    ("before", "name"),
    [
        ("", "float"),
        ("#pragma OPENCL EXTENSION cl_khr_fp64 : enable", "double"),
        ("typedef double real;", "double"),
    ],
)
def test_before_1_2_a_literal_is_double_only_in_a_program_that_asks_for_double(before, name):
    program = frontend.check_source(f"{before}\nvoid f() {{ 0.1; }}", "-cl-std=CL1.1")
    assert program.functions[0].body.statements[0].expr.type.name == name


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("017", 15),
        ("0b101", 5),
        ("'\\377'", -1),
        ("'ab'", 0x6162),
        ("0x1.8p1f", 3.0),
        ("1e39f", math.inf),
        ("1e-99999999999f", 0.0),
        ("1.00000005960464477539062500001f", 1 + 2**-23),  # through `double` it would be 1
        ("INFINITY", math.inf),
        ("sizeof(float3)", 16),
        ('sizeof "a\\0" "b\\u00e9"', 6),
        ("vec_step(t)", 4),
        ("_Alignof(long4)", 32),
        ("__builtin_offsetof(struct { char a; short b[3]; }, b[2])", 6),
        ("(int2)true", (-1, -1)),
        ("(float2)(1, 2).yx / 2", (1.0, 0.5)),
    ],
)
def test_a_constant_has_its_value(text, value):
    assert fold(expression(text)) == value


def test_every_conversion_is_a_cast():
    casts = [node for node in walk(expression("v = b * x + ub")) if isinstance(node, tree.Cast)]
    assert [(cast.operand.type.name, cast.type.name) for cast in casts] == [
        ("float", "float4"),
        ("char", "float"),
        ("uchar", "float"),
    ]


def test_a_compound_assignment_computes_in_the_common_type():
    node = expression("b /= u")
    assert (node.operation.name, node.value.type.name, node.type.name) == ("uint", "uint", "char")


@pytest.mark.parametrize(
    ("declaration", "described", "expected"),
    [
        ("int a[][2] = {1, 2, 3};", "int[2][2]", {0: {0: 1, 1: 2}, 1: {0: 3}}),
        ("int a[] = {[4] = 1, 2, [1] = 3, [4] = 7};", "int[6]", {1: 3, 4: 7, 5: 2}),
        ("int a[4] = {[1 ... 2] = 5, 6};", "int[4]", {1: 5, 2: 5, 3: 6}),
        ("int a[2][2] = {{1, 2}, [0][1] = 5, 6};", "int[2][2]", {0: {0: 1, 1: 5}, 1: {0: 6}}),
        ("int2 a[2] = {1, {2, 3}};", "int2[2]", {0: (1, 1), 1: {0: 2, 1: 3}}),
        ("int4 a = {(int2)(1, 2), 3, 4};", "int4", (1, 2, 3, 4)),
        ('char a[][3] = {"ab", {"c"}};', "char[2][3]", {0: b"ab", 1: b"c"}),
        ('uchar a[] = "ab";', "uchar[3]", b"ab"),
        ("char a = {300};", "char", 44),
        ("union u { int i; float f; } a = {.i = 1, .f = 2};", "union u", {1: 2.0}),
        (
            "struct s { int i; union { char c; int j; }; int k; } a = {.j = 1, 2};",
            "struct s",
            {1: {1: 1}, 2: 2},
        ),
    ],
)
def test_designators_and_left_out_braces_are_resolved(declaration, described, expected):
    declarator = initializer(declaration)
    assert str(declarator.symbol.type) == described
    assert contents(declarator.initializer) == expected


def test_redeclarations_share_one_symbol():
    source = """
        extern constant int table[];
        int get(int);
        int first() { return get(0); }
        int get(int i) { extern constant int table[]; return table[i]; }
        constant int table[] = {1, 2, 3};
    """
    program = frontend.check_source(source)
    first, get = program.functions
    assert first.body.statements[0].value.function is get
    used = get.body.statements[1].value.base.symbol
    assert used is program.items[-1].declarators[0].symbol
    assert used.type.length == 3


def test_a_function_of_the_program_joins_the_built_ins_of_its_name():
    source = """
        float sin(float);
        int mix(int a, int b) { return a ^ b; }
        float cos(float x) { return 1; }
        void f(float x) { sin(x); mix(1, 2); mix(x, x, x); cos(x); cos((float2)x); }
    """
    calls = [s.expr for s in frontend.check_source(source).functions[-1].body.statements]
    assert [isinstance(call, tree.Call) for call in calls] == [False, True, False, True, False]


def test_a_struct_defined_in_an_expression_is_declared_before_its_statement():
    body = (
        frontend.check_source(in_kernel("n = sizeof(struct s { int a; }); struct s b;"))
        .kernels[0]
        .body
    )
    hoisted, _, later = body.statements
    assert hoisted.definition.record is later.base.record


def test_an_enum_widens_to_hold_its_values():
    source = """
        enum a { A = 0x80000000 };
        enum b { B = -1, C = 1L << 40 };
        enum __attribute__((packed)) c { D };
    """
    types = [item.base for item in frontend.check_source(source).items]
    assert [t.name for t in types if isinstance(t, Scalar)] == ["uint", "long", "uchar"]


def test_floating_point_pragmas_hold_to_the_end_of_their_block():
    body = """
        #pragma OPENCL EXTENSION cl_khr_select_fprounding_mode : enable
        x + x;
        {
            #pragma OPENCL SELECT_ROUNDING_MODE rtz
            #pragma OPENCL FP_CONTRACT OFF
            x * x;
        }
        x - x;
    """
    nodes = walk(frontend.check_source(in_kernel(body)).kernels[0].body)
    modes = [(n.mode.rounding, n.mode.contract) for n in nodes if isinstance(n, tree.Binary)]
    assert modes == [("rte", "default"), ("rtz", "off"), ("rte", "default")]


def test_constants_that_leave_only_their_value_are_listed():
    program = frontend.check_source(
        "constant int a[9] = {[2 + 1] = 7}, b __attribute__((aligned(8))) = 1;"
    )
    spelt = ["".join(t.text for t in program.tokens[slice(*e.span)]) for e in program.folded]
    assert spelt == ["2+1", "8"]


def test_a_kernel_keeps_the_hints_of_its_prototype():
    source = "kernel __attribute__((vec_type_hint(float4))) void k(void); kernel void k(void) {}"
    (kernel,) = frontend.check_source(source).kernels
    assert str(kernel.type_hint) == "float4"
