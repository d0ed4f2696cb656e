"""With no -cl-std, a program may use OpenCL C 3.0, and still means what it meant in 1.2."""

import numpy as np
import pytest
from frontend.marked import diagnostics, in_kernel

from cl2cuda import frontend
from cl2cuda.language.types import Space
from support import run, zeros

LATER = [
    in_kernel("int *q = p; *q = 1;"),
    in_kernel("generic int *q = n ? (generic int *)p : l; *to_global(q) = 1;"),
    in_kernel("p[get_global_linear_id()] = ctz(n) + work_group_reduce_add(n);"),
    in_kernel("static int calls; calls++; work_group_barrier(CLK_LOCAL_MEM_FENCE);"),
    in_kernel("atomic_fetch_add_explicit((global atomic_int *)p, 1, memory_order_relaxed);"),
    "atomic_int count = ATOMIC_VAR_INIT(0);",
    "const int t[1] = {1}; int at(const global int *p) { return *p; } int f() { return at(t); }",
    "kernel void k(read_write image2d_t i, global int *global *pointers) {}",
]


@pytest.mark.parametrize("source", LATER)
def test_later_features_are_taken_unless_a_version_or_strictness_is_asked_for(source):
    assert diagnostics(source, "-Werror") == []
    for options in ("--strict", "-cl-std=CL1.2"):
        assert "error" in [found.severity for found in diagnostics(source, options)]


@pytest.mark.parametrize(
    "source",
    [
        in_kernel("int generic = 1, *a = &generic; private int *b = a; *p = *b;"),
        "const int t[1] = {1}; int at(constant int *p) { return *p; } int f() { return at(t); }",
        "typedef float atomic_int; atomic_int half_of(atomic_int memory_order) { return 1; }",
        "enum memory_order { memory_order_seq_cst }; _Static_assert(!memory_order_seq_cst);",
        "struct s { int atomic_flag; }; constant struct s a = {.atomic_flag = 1};",
    ],
)
def test_what_only_1_2_allows_is_still_taken(source):
    assert diagnostics(source) == []


def test_pointers_stay_private_where_that_is_enough():
    (function,) = frontend.check_source("int f(int *p) { return ctz(*p); }").functions
    assert function.parameters[0].type.target.space is Space.PRIVATE


def test_a_fault_is_reported_alone_in_a_program_that_needs_generic_pointers():
    (error,) = diagnostics(in_kernel("int *q = p;\n*q = missing;"))
    assert error.message.startswith("undeclared name 'missing'")


def test_the_programs_own_functions_win_and_state_lasts(device):
    source = """
        int launches = 5;
        uint ctz(uint x) { return 100; }
        int get_local_linear_id(void) { return 7; }
        float intel_sub_group_shuffle(float x, uint lane) { return 8; }
        int get(const int *p) { return *p; }
        kernel void k(global int *out)
        {
            int own = 3;
            out[0] = ctz(8) + get_local_linear_id() + intel_sub_group_shuffle(1, 0);
            out[1] = get(&own) + get(out) + launches++;
            out[2] = __OPENCL_C_VERSION__ + __OPENCL_VERSION__;
        }"""
    assert run(device, source, zeros(3)).tolist() == [115, 123, 240]


@pytest.mark.parametrize(
    "options", ["", "--strict", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.1"]
)
def test_a_features_macro_is_defined_only_where_the_feature_works(options):
    uses = {
        "cl_ext_float_atomics": "atomic_fetch_add((global atomic_float *)p, x);",
        "cl_khr_subgroup_ballot": "sub_group_ballot(n);",
        "cl_khr_subgroup_rotate": "sub_group_rotate(n, 1);",
        "cl_khr_subgroup_non_uniform_vote": "sub_group_elect();",
        "__opencl_c_generic_address_space": "{ int *q = p; }",
        "__opencl_c_program_scope_global_variables": "{ static global int a; }",
        "__opencl_c_work_group_collective_functions": "work_group_all(n);",
    }
    body = "".join(f"#ifdef {macro}\n{use}\n#endif\n" for macro, use in uses.items())
    assert diagnostics(in_kernel(body), options) == []


def test_version_3_1_has_its_macros(device):
    source = "kernel void k(global int *p) { *p = __OPENCL_C_VERSION__ == CL_VERSION_3_1; }"
    assert run(device, source, zeros(1, np.int32), options="-cl-std=CL3.1")[0] == 1
